-- The columns of some tables. A column is in use if a user's view, index, grant, comment or the like refers to it.
select
    a.attrelid,
    a.attname,
    pg_catalog.format_type(a.atttypid, a.atttypmod),
    a.attnotnull,
    a.attacl is not null
        or pg_catalog.col_description(a.attrelid, a.attnum) is not null
        or exists (
            select
            from pg_catalog.pg_depend d
            left join pg_catalog.pg_constraint own
                on (d.classid, d.objid) = (own.tableoid, own.oid) and own.contype in ('p', 'n')
            where (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_catalog.pg_class'::regclass, a.attrelid, a.attnum)
                and own.oid is null
        ) as is_in_use,
    k.conname as key_name,
    array_position(k.conkey, a.attnum) as key_position
from pg_catalog.pg_attribute a
left join pg_catalog.pg_constraint k on k.conrelid = a.attrelid and k.contype = 'p'
where a.attrelid = any(%(tables)s::oid[]) and a.attnum > 0 and not a.attisdropped
order by a.attrelid, a.attnum
