-- Some rows. Each element of the last array holds the ids of one table and sync group, with commas between them.
select table_name collate "C", unnest(string_to_array(ids, ',')::uuid[]) as cq_id, sync_group
from unnest({tables}::text[], {groups}::text[], {ids}::text[]) as listed (table_name, sync_group, ids)
