-- Calls a resource that has only an id by the name of a row that leads to it, as a key is called by its alias.
-- A row that another shard holds is left to that shard, which comes here after this one.
with lent as materialized (
    select e.target_cq_id as cq_id, l.sync_group, min(l.name collate "C") as name
    from awsrel_resources l
    cross join lateral (
        select e.target_cq_id
        from aws_resource_relationships e
        where (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (l.cq_id, l.table_name, l.sync_group)
            and e.target_table = %(borrower)s and e.source_column = %(field)s
        offset 0
    ) e
    where l.table_name = %(lender)s and l.sync_group = any(%(groups)s)
    group by 1, 2
), borrowers as materialized (
    select *
    from awsrel_resources
    where table_name = %(borrower)s and sync_group = any(%(groups)s) and right(own_arn, length(aliases[1])) = aliases[1]
), wanted as materialized (
    -- A full join is never a nested loop, however few rows the planner expects of a new sync group.
    select cq_id, b.table_name, sync_group, b.name as old_name, coalesce(lent.name, b.aliases[1]) as name
    from borrowers b full join lent using (cq_id, sync_group)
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
