-- The edges of the rows that changed or vanished.
select e.ctid as place, e.*
from awsrel_staged_resources r
join aws_resource_relationships e
    on (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (r.cq_id, r.table_name, r.sync_group)
