-- The user's views that have the names of ours: how to set each aside, and how to let its readers read ours.
select
    c.relname,
    format('alter table %%I rename to %%I', c.relname, c.relname || %(suffix)s::text),
    array_to_string(array(
        select format(
            'grant select on %%I to %%s', c.relname, case when grantee = 0 then 'public' else grantee::regrole::text end
        )
        from aclexplode(coalesce(c.relacl, acldefault('r', c.relowner)))
        where privilege_type = 'SELECT'
    ), '; ')
from pg_class c
join pg_namespace n on n.oid = c.relnamespace
where n.nspname = current_schema and c.relname = any(%(names)s) and c.relkind in ('v', 'm')
