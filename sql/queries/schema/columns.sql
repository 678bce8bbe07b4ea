-- The columns of a composite type, each as its name and type.
select format('%%I %%s', attname, format_type(atttypid, null))
from pg_attribute
where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped
order by attnum
