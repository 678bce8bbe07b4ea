-- Lists the stored rows that have gone: those given by id, and all those of some tables and sync groups.
insert into awsrel_gone_rows
select table_name, unnest(string_to_array(ids, ',')::uuid[]), sync_group
from unnest({tables}::text[], {groups}::text[], {ids}::text[]) as listed (table_name, sync_group, ids)
union all
select table_name, cq_id, sync_group
from awsrel_resources
where cardinality({emptied_tables}::text[]) > 0
    and table_name = any({emptied_tables}::text[]) and sync_group = any({emptied_groups}::text[])
    and (table_name, sync_group) in (select * from unnest({emptied_tables}::text[], {emptied_groups}::text[]))
    and cq_id between {first_id} and {last_id}
