-- Everything in a schema that takes up a table's name.
select
    c.relname,
    c.oid,
    c.relkind in ('r', 'p') as is_table,
    pg_catalog.pg_has_role(c.relowner, 'usage') as is_owned,
    c.relrowsecurity or exists (select from pg_catalog.pg_policy p where p.polrelid = c.oid) as has_policies,
    c.relacl is not null
        or exists (select from pg_catalog.pg_attribute a where a.attrelid = c.oid and a.attacl is not null) as has_grants
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where n.nspname = %(schema)s
