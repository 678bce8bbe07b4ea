-- No CASCADE: a user's view on one of ours stops the downgrade rather than vanishing with it.
drop view aws_resource_adjacency, awsrel_current_ends, aws_resource_relationships_undirected, awsrel_edge_ends,
    awsrel_gaps;
drop table aws_resource_relationships, awsrel_resources, awsrel_tables, awsrel_groups, awsrel_row_gaps, awsrel_slots,
    awsrel_runs, awsrel_edits;
drop function awsrel_note_edit;
