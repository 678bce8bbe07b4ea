-- Stages the rows that have gone: those that were listed, and those that a scan of all of a table's group did not meet.
insert into awsrel_changed_rows select table_name, cq_id, sync_group from awsrel_staged_resources;

with gone as (
    select table_name, unnest(ids::uuid[]) as cq_id, sync_group
    from unnest({gone_tables}::text[], {gone_groups}::text[], {gone_ids}::text[]) as listed (table_name, sync_group, ids)
    union all
    select table_name, cq_id, sync_group
    from awsrel_resources r
    where ({full} or cardinality({whole_tables}::text[]) > 0)
        and cq_id between {first_id} and {last_id}
        and ({group}::text is null or sync_group = {group})
        and ({full} or (
            table_name = any({whole_tables}::text[]) and sync_group = any({whole_groups}::text[])
            and (table_name, sync_group) in (select * from unnest({whole_tables}::text[], {whole_groups}::text[]))
        ))
        and not exists (
            select from awsrel_changed_rows met
            where (met.cq_id, met.table_name, met.sync_group) = (r.cq_id, r.table_name, r.sync_group)
        )
), staged as (
    insert into awsrel_staged_resources (table_name, cq_id, sync_group) table gone
)
insert into awsrel_changed_rows table gone;

set local default_statistics_target = 10;
analyze awsrel_staged_edges (_cq_id, _cq_sync_group_id), awsrel_staged_resources (cq_id, table_name, sync_group, digest);

-- The planner is told of these.
select array(select distinct sync_group from awsrel_staged_resources), count(*) from awsrel_staged_resources
