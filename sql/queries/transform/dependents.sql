-- What would stop PostgreSQL from dropping some tables and columns. A NULL column stands for its whole table.
with going as (
    select d.classid, d.objid, d.objsubid, d.deptype, d.refobjid, coalesce(a.attnum, 0) as attnum
    from unnest(%(tables)s::oid[], %(columns)s::name[]) as dropped (relation, name)
    left join pg_catalog.pg_attribute a on (a.attrelid, a.attname) = (dropped.relation, dropped.name)
    join pg_catalog.pg_depend d on (d.refclassid, d.refobjid) = ('pg_catalog.pg_class'::regclass, dropped.relation)
    where dropped.name is null or d.refobjsubid = a.attnum
)
select distinct
    regexp_replace(pg_catalog.pg_describe_object(classid, objid, objsubid), '^rule _RETURN on ', '')
        || ' depends on '
        || pg_catalog.pg_describe_object('pg_catalog.pg_class'::regclass, refobjid, attnum)
from going
-- An object with an automatic or internal dependency, such as an index, is dropped along with what it depends on.
where deptype = 'n' and (classid, objid) not in (select classid, objid from going where deptype in ('a', 'i'))
order by 1
