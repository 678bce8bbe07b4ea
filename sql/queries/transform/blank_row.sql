-- A meaningless value for each column of a table that must have one.
select
    a.attname,
    case t.typcategory
        when 'A' then '{}'
        when 'D' then '2000-01-01 00:00'
        when 'I' then '0.0.0.0'
        when 'R' then case t.typtype when 'm' then '{}' else 'empty' end
        when 'E' then (select min(enumlabel::text) from pg_catalog.pg_enum where enumtypid = t.oid)
        else case t.typname when 'uuid' then repeat('0', 32) when 'macaddr' then repeat('0', 12) else '0' end
    end
from pg_catalog.pg_attribute a
join pg_catalog.pg_type t on t.oid = a.atttypid
where a.attrelid = %(table)s::regclass and a.attnum > 0 and not a.attisdropped and a.attnotnull and a.attgenerated = ''
