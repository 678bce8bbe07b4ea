-- Until autovacuum gets round to it, queries would be planned for the tables as they were.
set local default_statistics_target = 20;
analyze (skip_locked)
    aws_resource_relationships (
        _cq_id, _cq_sync_group_id, source_table, source_cq_id, target_table, target_cq_id, relationship_type
    ),
    awsrel_resources (table_name, cq_id, sync_group, own_arn, aliases, parent_cq_id);
set local default_statistics_target = 10
