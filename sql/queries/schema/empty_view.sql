-- How to make a view depend on nothing while it keeps its columns, grants and dependants, and how to put it back.
select
    format('%%s select %%s where false', start, (
        select string_agg(
            format('null::%%s%%s as %%I', format_type(atttypid, atttypmod), ' collate ' || nullif(attcollation, 0)::regcollation, attname),
            ', ' order by attnum
        )
        from pg_attribute
        where attrelid = c.oid and attnum > 0
    )),
    format('%%s %%s', start, pg_get_viewdef(c.oid))
from pg_class c,
     format('create or replace view %%s%%s as', c.oid::regclass, ' with (' || array_to_string(c.reloptions, ', ') || ')') start
where c.oid = %s::regclass
