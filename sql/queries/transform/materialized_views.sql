-- The materialized views built on some tables, through any number of views, each after those that it reads.
with recursive dependent (oid, path) as (
    select oid, array[oid] from unnest(%(tables)s::oid[]) as oid
    union
    select r.ev_class, dependent.path || r.ev_class
    from dependent
    join pg_catalog.pg_depend d on (d.refclassid, d.refobjid) = ('pg_catalog.pg_class'::regclass, dependent.oid)
    join pg_catalog.pg_rewrite r on (r.tableoid, r.oid) = (d.classid, d.objid)
    where r.ev_class <> all(dependent.path)
)
select n.nspname, c.relname, c.relispopulated, pg_catalog.pg_has_role(c.relowner, 'usage') as owned
from dependent
join pg_catalog.pg_class c using (oid)
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where c.relkind = 'm'
group by c.oid, n.nspname
order by max(cardinality(dependent.path)), c.oid
