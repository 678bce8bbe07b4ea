-- Calls a resource that has only an id by the name of a row that leads to it, as a key is called by its alias.
-- A row that another shard holds is left to that shard, which comes here after this one.
with wanted as materialized (
    select r.cq_id, r.table_name, r.sync_group, r.name as old_name, coalesce((
        select min(lender.name collate "C")
        from aws_resource_relationships e
        cross join lateral (
            select l.name from awsrel_resources l
            where (l.cq_id, l.table_name, l.sync_group) = (e.source_cq_id, e.source_table, e._cq_sync_group_id)
            offset 0
        ) lender
        where (e.target_cq_id, e.target_table, e._cq_sync_group_id) = (r.cq_id, r.table_name, r.sync_group)
            and e.source_table = %(lender)s and e.source_column = %(field)s
    ), r.aliases[1]) as name
    from awsrel_resources r
    where r.table_name = %(borrower)s and r.sync_group = any(%(groups)s)
        and right(r.own_arn, length(r.aliases[1])) = r.aliases[1]
), free as (
    select w.*
    from wanted w
    join awsrel_resources r using (cq_id, table_name, sync_group)
    where w.name <> w.old_name
    for update of r skip locked
)
update awsrel_resources r
set name = free.name
from free
where (r.cq_id, r.table_name, r.sync_group) = (free.cq_id, free.table_name, free.sync_group)
