-- A query reads today's partitions, whatever its snapshot.
array(
    select relid::oid
    from pg_catalog.pg_partition_tree({table}::oid)
    where pg_catalog.pg_relation_filenode(relid) is not null
    order by 1
) = {partitions}::oid[]
