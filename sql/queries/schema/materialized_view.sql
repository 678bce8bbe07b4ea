-- How to make a materialized view again, without its rows or grants, and whether it had rows.
select
    array[
        format(
            'create materialized view %%s%%s%%s as %%s with no data',
            c.oid::regclass,
            ' with (' || array_to_string(c.reloptions, ', ') || ')',
            (select ' tablespace ' || quote_ident(spcname) from pg_tablespace where oid = c.reltablespace),
            rtrim(pg_get_viewdef(c.oid), ';')
        ),
        format('alter materialized view %%s owner to %%s', c.oid::regclass, c.relowner::regrole),
        format('comment on materialized view %%s is %%L', c.oid::regclass, obj_description(c.oid, 'pg_class'))
    ] || array(
        select format('comment on column %%s.%%I is %%L', c.oid::regclass, attname, col_description(c.oid, attnum))
        from pg_attribute
        where attrelid = c.oid and col_description(c.oid, attnum) is not null
    ) || array(
        select pg_get_indexdef(indexrelid) from pg_index where indrelid = c.oid
    ),
    c.relispopulated
from pg_class c
where c.oid = %s::regclass
