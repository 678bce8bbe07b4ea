-- Finds out what the planner has to be told of some rows: their groups, and how many they are.
analyze awsrel_staged_edges (_cq_id, _cq_sync_group_id), {rows} (cq_id, table_name, sync_group);

select array(select distinct sync_group from {rows}), count(*) from {rows}
