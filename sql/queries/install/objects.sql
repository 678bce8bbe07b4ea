-- A schema's objects that have one of some names: the kind, the name and, for a trigger, its table.
with wanted as not materialized (
    select oid as namespace, %(names)s::name[] as names from pg_catalog.pg_namespace where nspname = %(schema)s
)
select case relkind when 'r' then 'table' when 'v' then 'view' when 'i' then 'index' when 'c' then 'type' end,
       relname::text, ''
from wanted join pg_catalog.pg_class on relnamespace = namespace and relname = any(names)
union all
select 'function', proname::text, ''
from wanted join pg_catalog.pg_proc on pronamespace = namespace and proname = any(names)
union all
select 'trigger', tgname::text, relname::text
from wanted
join pg_catalog.pg_class c on relnamespace = namespace and relname = any(names)
join pg_catalog.pg_trigger on tgrelid = c.oid and tgname = any(names)
