-- How to drop and make again the indexes of the two large tables.
select
    case when i.indisprimary then format('alter table %s drop constraint %I', i.indrelid::regclass, c.relname)
         else format('drop index %s', i.indexrelid::regclass) end,
    pg_get_indexdef(i.indexrelid) || case when i.indisprimary then
        format('; alter table %s add primary key using index %I', i.indrelid::regclass, c.relname) else '' end
from pg_index i
join pg_class c on c.oid = i.indexrelid
where i.indrelid in ('aws_resource_relationships'::regclass, 'awsrel_resources'::regclass)
    and c.relname <> 'awsrel_edges_by_group'  -- usually empty, and building it would read the whole table
order by i.indexrelid
