-- Gives a new sync time to all the edges of some tables, sync groups and source names.
update aws_resource_relationships e
set _cq_sync_time = synced.sync_time
from unnest({tables}::text[], {groups}::text[], {sources}::text[], {times}::timestamp[])
    as synced (table_name, sync_group, source_name, sync_time)
where (e.source_table, e._cq_sync_group_id, coalesce(e._cq_source_name, ''))
        = (synced.table_name, synced.sync_group, coalesce(synced.source_name, ''))
    and e._cq_sync_time is distinct from synced.sync_time
    and e.source_cq_id between {first_id} and {last_id}
    and ('' = any({groups}::text[]) or e._cq_sync_group_id = any({groups}::text[]))
