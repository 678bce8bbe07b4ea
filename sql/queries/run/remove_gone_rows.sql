-- Deletes the rows that have gone, with their edges and gaps.
with removed as (
    delete from aws_resource_relationships e
    using awsrel_gone_rows g
    where (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (g.cq_id, g.table_name, g.sync_group)
        and e._cq_sync_group_id = any({groups}::text[])
        and (not {by_index} or e.source_cq_id = any(array(select cq_id from awsrel_gone_rows)))
    returning e.*
)
insert into awsrel_removed_edges table removed;

with removed as (
    delete from awsrel_resources r
    using awsrel_gone_rows g
    where (r.cq_id, r.table_name, r.sync_group) = (g.cq_id, g.table_name, g.sync_group)
        and r.sync_group = any({groups}::text[])
        and (not {by_index} or r.cq_id = any(array(select cq_id from awsrel_gone_rows)))
    returning r.*
)
insert into awsrel_replaced_resources table removed;

delete from awsrel_row_gaps r
using awsrel_gone_rows g
where (r.source_cq_id, r.source_table, r.sync_group) = (g.cq_id, g.table_name, g.sync_group)
