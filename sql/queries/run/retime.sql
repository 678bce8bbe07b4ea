-- Moves edges to their table's latest sync time, but for those of rows that an older sync left behind.
update aws_resource_relationships e
set _cq_sync_time = latest.sync_time
from (
    select *
    from unnest({tables}::text[], {groups}::text[], {sources}::text[], {times}::timestamp[])
        as l (table_name, sync_group, source_name, sync_time)
    -- If all the groups are new, the edges are not even read.
    where (select true from awsrel_resources r where (r.table_name, r.sync_group) = (l.table_name, l.sync_group) limit 1)
) latest
where (e.source_table, e._cq_sync_group_id, coalesce(e._cq_source_name, ''))
        = (latest.table_name, latest.sync_group, coalesce(latest.source_name, ''))
    and e._cq_sync_time is distinct from latest.sync_time
    and e.source_cq_id between {first_id} and {last_id}
    and not exists (
        select from awsrel_resources r
        where r.pinned and (r.cq_id, r.table_name, r.sync_group) = (e.source_cq_id, e.source_table, e._cq_sync_group_id)
    )
