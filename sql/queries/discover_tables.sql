-- Every table of a schema that has a _cq_id, as the transaction's snapshot sees it.
-- information_schema would hide the tables that we may not read. A partitioned table stands for its partitions.
select
    t.oid,
    t.relname,
    columns.names,
    columns.types,
    array(
        select a.attname::text
        from pg_catalog.pg_index i
        cross join unnest(i.indkey) with ordinality as k (attnum, position)
        join pg_catalog.pg_attribute a on (a.attrelid, a.attnum) = (t.oid, k.attnum)
        where i.indrelid = t.oid and i.indisprimary and k.position <= i.indnkeyatts
        order by k.position
    ) as primary_key,
    t.relkind = 'p' as partitioned,
    files.relations,
    files.nodes,
    files.bytes,
    files.toasted,
    -- A table dropped since the snapshot has no privileges. Reading it is what shows that it has gone.
    pg_catalog.has_schema_privilege(t.relnamespace, 'usage')
        and pg_catalog.has_table_privilege(t.oid, 'select') is not false
        and not pg_catalog.row_security_active(t.oid) as readable,
    t.relnatts as columns_ever
from pg_catalog.pg_class t
join pg_catalog.pg_namespace n on n.oid = t.relnamespace
cross join lateral (
    select array_agg(a.attname::text order by a.attnum) as names,
           array_agg(pg_catalog.format_type(a.atttypid, a.atttypmod) order by a.attnum) as types
    from pg_catalog.pg_attribute a
    where a.attrelid = t.oid and a.attnum > 0 and not a.attisdropped
) columns
cross join lateral (
    -- pg_partition_tree() would lock the partitions until the transaction ends.
    with recursive tree (oid) as (
        select t.oid
        union all
        select inhrelid from pg_catalog.pg_inherits join tree on inhparent = tree.oid
        where t.relkind = 'p' and not inhdetachpending  -- no query of the table reads a half-detached partition
    )
    select coalesce(array_agg(c.oid order by c.oid), array[]::oid[]) as relations,
           coalesce(array_agg(c.relfilenode order by c.oid), array[]::oid[]) as nodes,
           -- The size is today's, so 0 proves a table empty only if its file is still the snapshot's.
           coalesce(sum(
               case when size.heap > 0 then size.heap + size.toast
                    when pg_catalog.pg_relation_filenode(c.oid) = c.relfilenode then 0
                    else 1 end
           ), 0)::bigint as bytes,
           coalesce(bool_or(size.toast > 0), false) as toasted
    from tree
    join pg_catalog.pg_class c using (oid)
    cross join lateral (
        select pg_catalog.pg_relation_size(c.oid) as heap,
               coalesce(pg_catalog.pg_relation_size(nullif(c.reltoastrelid, 0)), 0) as toast
        offset 0
    ) size
    where c.relkind = 'r'
) files
where n.nspname = %(schema)s
    and t.relkind in ('r', 'p')
    and not t.relispartition
    and t.relname <> 'aws_resource_relationships'
    and t.relname !~ '^awsrel_'
    and '_cq_id' = any(columns.names)
order by t.relname collate "C"
