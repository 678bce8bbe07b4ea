-- Everything in a schema that takes up a table's name.
select c.relname, c.oid, c.relkind in ('r', 'p') as is_table, pg_catalog.pg_has_role(c.relowner, 'usage') as owned
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where n.nspname = %(schema)s
