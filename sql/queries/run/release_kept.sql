-- A kept table that has appeared is an ordinary one once every shard and sync group has replaced its old edges.
delete from awsrel_kept_tables k
where table_name = any({tables}::text[])
    and not exists (
        select from aws_resource_relationships e
        where e.source_table = k.table_name
            and not exists (
                select from awsrel_resources r
                where (r.cq_id, r.table_name, r.sync_group) = (e.source_cq_id, e.source_table, e._cq_sync_group_id)
            )
    )
