-- The objects in the current schema that are named as ours are, oldest first. A user may have made some of them.
with relations as (
    select oid, relkind, relname
    from pg_class
    where relnamespace = (select oid from pg_namespace where nspname = current_schema)
        and (relname like 'awsrel\_%' or relname like 'aws\_resource\_%')
        and relname not like 'awsrel\_transform\_%'  -- transform keeps these by itself
)
select kind, name, definition, comment
from (
    select oid, case relkind when 'r' then 'table' when 'v' then 'view' when 'i' then 'index' else 'type' end,
           quote_ident(relname),
           case when relkind = 'i' then pg_get_indexdef(oid, 0, true) end,
           case when relkind = 'v' then obj_description(oid, 'pg_class') end
    from relations r
    where relkind in ('r', 'v', 'i', 'c')
        and not exists (select from pg_index where indexrelid = r.oid and indisprimary)
    union all
    select oid, 'type', quote_ident(typname), null, null
    from pg_type
    where typnamespace = (select oid from pg_namespace where nspname = current_schema)
        and typname like 'awsrel\_%' and typtype in ('e', 'd')
    union all
    select oid, 'function', oid::regprocedure::text, null, null
    from pg_proc
    where pronamespace = (select oid from pg_namespace where nspname = current_schema) and proname like 'awsrel\_%'
    union all
    select t.oid, 'trigger', format('%I on %I', t.tgname, r.relname), null, null
    from pg_trigger t
    join relations r on r.oid = t.tgrelid
    where t.tgname like 'awsrel\_%'
) objects (oid, kind, name, definition, comment)
order by oid
