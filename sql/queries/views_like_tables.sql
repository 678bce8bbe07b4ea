-- The views, materialized views and foreign tables of a schema that are named aws_* and have a _cq_id.
select c.relname
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attname = '_cq_id'
where n.nspname = %s and c.relkind in ('v', 'm', 'f') and not c.relispartition and starts_with(c.relname, 'aws_')
order by 1
