-- Notes some rows as changed, and finds out what the planner has to be told of them: their groups, and how many they are.
insert into awsrel_changed_rows select table_name, cq_id, sync_group from {rows};

set local default_statistics_target = 10;
analyze awsrel_staged_edges (_cq_id, _cq_sync_group_id), {rows} (cq_id, table_name, sync_group);

select array(select distinct sync_group from {rows}), count(*) from {rows}
