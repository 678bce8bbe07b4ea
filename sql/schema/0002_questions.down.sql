-- No CASCADE: a user's view on one of these stops the downgrade rather than vanishing with it.
drop function awsrel_rows, awsrel_targets, awsrel_all_edges, awsrel_edges, awsrel_arn_account, awsrel_arn_region,
    awsrel_meaning, awsrel_row, awsrel_owner, awsrel_twins, awsrel_members, awsrel_require, awsrel_plain, awsrel_some,
    awsrel_graph_readings, awsrel_is_whole, awsrel_begin, awsrel_require_place, awsrel_note_cut, awsrel_places,
    awsrel_has_rows, awsrel_link_rank, awsrel_step, awsrel_next, awsrel_max_depth, awsrel_walk, awsrel_spellings,
    awsrel_is_in, awsrel_matches, awsrel_near, awsrel_listing, awsrel_resolve, awsrel_find, awsrel_show, awsrel_impact,
    awsrel_weight, awsrel_start_side, awsrel_route, awsrel_path, awsrel_graph_gaps, awsrel_causes, awsrel_coverage,
    awsrel_loose_ends, awsrel_dangling, awsrel_tables_of, awsrel_unused_kinds, awsrel_idle, awsrel_doubts,
    awsrel_unused, awsrel_changed_links, awsrel_run_before, awsrel_diff, awsrel_rows_in, awsrel_graph,
    awsrel_arn_key, awsrel_split_accounts, awsrel_blind_spots, awsrel_require_graph, awsrel_may_be_in;
drop type awsrel_node, awsrel_edge, awsrel_member, awsrel_link, awsrel_hop, awsrel_side;
drop table awsrel_settings, awsrel_table_facts, awsrel_kinds, awsrel_readings, awsrel_history, awsrel_edge_changes,
    awsrel_departed_rows, awsrel_noted_groups;
