-- Gives the edges of some rows their row's sync time. Each element of the last array is an array literal of ids.
with synced as materialized (
    select table_name, sync_group, sync_time, unnest(ids::uuid[]) as cq_id
    from unnest({tables}::text[], {groups}::text[], {times}::timestamp[], {ids}::text[])
        as listed (table_name, sync_group, sync_time, ids)
)
update aws_resource_relationships e
set _cq_sync_time = synced.sync_time
from synced
where (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (synced.cq_id, synced.table_name, synced.sync_group)
    and e._cq_sync_time is distinct from synced.sync_time
    and (not {by_index} or e.source_cq_id = any(array(select cq_id from synced)))
