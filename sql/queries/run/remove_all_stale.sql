-- Deletes every edge in the run's scope that it did not produce, whoever wrote it.
with removed as (
    delete from aws_resource_relationships e
    where coalesce(e.source_cq_id, e._cq_id) between {first_id} and {last_id}
        and ({group}::text is null or e._cq_sync_group_id = {group})
        and not exists (
            select from awsrel_staged_edges s where (s._cq_id, s._cq_sync_group_id) = (e._cq_id, e._cq_sync_group_id)
        )
    returning e.*
)
insert into awsrel_removed_edges table removed
