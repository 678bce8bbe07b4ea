-- No CASCADE: a user's view on one of ours stops the downgrade rather than vanishing with it.
drop table awsrel_resources, awsrel_tables, awsrel_groups, awsrel_row_gaps, awsrel_slots, awsrel_runs, awsrel_edits,
    awsrel_group_states, awsrel_kept_tables;
drop index awsrel_edges_by_source, awsrel_edges_by_target, awsrel_edges_by_group;

-- An adopted table, whose key we did not name, stays.
do $$
begin
    if exists (
        select from pg_constraint where (conrelid, conname) = ('aws_resource_relationships'::regclass, 'awsrel_edges_pkey')
    ) then
        drop table aws_resource_relationships;
    end if;
end
$$;
