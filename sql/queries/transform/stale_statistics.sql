-- Whether a relation has statistics that the ANALYZE just run has left alone, as it does when it finds no row.
select c.reltuples <= 0 and exists (
    select from pg_catalog.pg_stats s where (s.schemaname, s.tablename) = (%(schema)s, %(name)s)
)
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where (n.nspname, c.relname) = (%(schema)s, %(name)s)
