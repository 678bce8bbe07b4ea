-- A scan reports the rows that have gone from the tables and groups it read, unless it is a full one. These are the rest.
-- Returns the groups that have staged rows, so that the planner can be told of them.
insert into awsrel_staged_resources (table_name, cq_id, sync_group)
select table_name, cq_id, sync_group
from awsrel_resources r
where cq_id between {first_id} and {last_id}
    and ({group}::text is null or sync_group = {group})
    and sync_group <> all({settled}::text[])
    and ({full} or (table_name, sync_group) not in (select * from unnest({tables}::text[], {groups}::text[])))
    and not exists (
        select from awsrel_staged_resources s
        where (s.cq_id, s.table_name, s.sync_group) = (r.cq_id, r.table_name, r.sync_group)
    );

insert into awsrel_changed_rows select table_name, cq_id, sync_group from awsrel_staged_resources
union all select table_name, cq_id, sync_group from awsrel_new_resources;

set local default_statistics_target = 10;
analyze awsrel_staged_edges (_cq_id, _cq_sync_group_id),
    awsrel_staged_resources (cq_id, table_name, sync_group, digest);

select array(select distinct sync_group from awsrel_staged_resources)
