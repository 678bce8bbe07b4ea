-- Deletes the edges that a changed or vanished row no longer gives.
with removed as (
    delete from aws_resource_relationships e
    using awsrel_staged_resources r
    where (e.source_cq_id, e.source_table, e._cq_sync_group_id) = (r.cq_id, r.table_name, r.sync_group)
        and not exists (
            select from awsrel_staged_edges s where (s._cq_id, s._cq_sync_group_id) = (e._cq_id, e._cq_sync_group_id)
        )
    returning e.*
)
insert into awsrel_removed_edges table removed
