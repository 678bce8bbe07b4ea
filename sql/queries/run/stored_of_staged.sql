-- The edges of the rows that changed or vanished. A new row has none, and its id can have many in other groups.
select e.ctid as place, e.*
from (
    select *
    from awsrel_staged_resources s
    where exists (
        select from awsrel_resources r
        where (r.cq_id, r.table_name, r.sync_group) = (s.cq_id, s.table_name, s.sync_group)
        offset 0
    )
    offset 0
) r
join aws_resource_relationships e
    on (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (r.cq_id, r.table_name, r.sync_group)
