-- The edges of the rows that changed.
select e.ctid as tuple_id, e.*
from aws_resource_relationships e
join awsrel_staged_resources r
    on (r.cq_id, r.table_name, r.sync_group) = (e.source_cq_id, e.source_table, e._cq_sync_group_id)
where e._cq_sync_group_id = any({groups}::text[])
    and (not {by_index} or e.source_cq_id = any(array(select cq_id from awsrel_staged_resources)))
