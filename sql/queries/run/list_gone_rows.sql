-- Lists the stored rows that have gone: those given by id, and all those of some tables and sync groups.
insert into awsrel_gone_rows
{by_id}
union all
select table_name, cq_id, sync_group
from awsrel_resources
where cardinality({whole_tables}::text[]) > 0
    and table_name = any({whole_tables}::text[]) and sync_group = any({whole_groups}::text[])
    and (table_name, sync_group) in (select * from unnest({whole_tables}::text[], {whole_groups}::text[]))
    and cq_id between {first_id} and {last_id}
