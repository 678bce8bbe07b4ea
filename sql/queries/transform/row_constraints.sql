-- The checks and foreign keys of a table.
select conname, pg_catalog.pg_get_constraintdef(oid)
from pg_catalog.pg_constraint
where conrelid = %(table)s::regclass and contype in ('c', 'f')
