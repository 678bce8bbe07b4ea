-- Inserts the edges that are new.
with added as (
    insert into aws_resource_relationships (
        _cq_id, _cq_sync_group_id, _cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier,
        target_table, target_cq_id, source_column, relationship_type, target_identifier, source_account_id,
        source_region
    )
    select *
    from awsrel_staged_edges s
    where not exists (
        select from aws_resource_relationships e where (s._cq_id, s._cq_sync_group_id) = (e._cq_id, e._cq_sync_group_id)
    )
    returning *
)
insert into awsrel_added_edges table added
