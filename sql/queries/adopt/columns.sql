-- The columns of the table to adopt. None if it is a view, or is partitioned.
select a.attname::text, a.atttypid::regtype::text, a.attnotnull
from pg_class c
join pg_attribute a on a.attrelid = c.oid
where c.oid = 'aws_resource_relationships'::regclass and c.relkind = 'r' and a.attnum > 0 and not a.attisdropped
order by a.attnum
