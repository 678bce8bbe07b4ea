-- Records the edges that entered or left the current graph. They do so when the run adds or removes them,
-- and when their whole sync group is superseded or becomes the newest again.
-- Adding up is slow, and needed only where one edge may both enter and leave.
with written as not materialized (
    select *, 1 as delta from awsrel_added_edges
    union all
    select *, -1 from awsrel_removed_edges
    union all
    select *, 1
    from aws_resource_relationships
    where {filled} and source_cq_id between {first_id} and {last_id}
        and ({group}::text is null or _cq_sync_group_id = {group})
), moved as not materialized (
    select *
    from written e
    where not exists (
        select from awsrel_noted_groups g
        where (g.sync_group, g.source_name, g.account_id)
            = (e._cq_sync_group_id, coalesce(e._cq_source_name, ''), coalesce(e.source_account_id, ''))
    )
    union all
    select e.*, g.delta
    from aws_resource_relationships e
    join awsrel_turned_groups g
        on (g.sync_group, g.source_name, g.account_id)
            = (e._cq_sync_group_id, coalesce(e._cq_source_name, ''), coalesce(e.source_account_id, ''))
    where e._cq_sync_group_id = any({turned}::text[])
), counted as not materialized (
    select delta, source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier
    from moved
    where relationship_type not in ('account_reference', 'region_reference')
        and row(source_table, source_cq_id, source_column, target_table, target_cq_id) is not null
        and source_table not in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
        and (relationship_type <> 'parent_reference'
            or source_table not in (select table_name from awsrel_table_facts where role = 'part'))
), recorded as (
    insert into awsrel_edge_changes
    select {run}, * from counted where not {may_repeat}
    union all
    select {run}, sum(delta), source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier
    from counted
    where {may_repeat}
    group by source_cq_id, target_cq_id, source_table, source_column, target_table, target_identifier
    having sum(delta) <> 0
    returning 1
)
update awsrel_history set change_count = (select count(*) from recorded) where run_id = {run}
