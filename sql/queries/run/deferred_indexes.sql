-- How to drop the indexes of some tables, and how to make them again.
select
    case when i.indisprimary then format('alter table %%s drop constraint %%I', i.indrelid::regclass, c.relname)
         else format('drop index %%s', i.indexrelid::regclass) end,
    pg_get_indexdef(i.indexrelid) || case when i.indisprimary then
        format('; alter table %%s add primary key using index %%I', i.indrelid::regclass, c.relname) else '' end
from pg_index i
join pg_class c on c.oid = i.indexrelid
where i.indrelid = any(%s::regclass[])
    -- These are usually empty, and building one would read its whole table.
    and c.relname !~ '_by_group$|_removed$'
order by i.indexrelid
