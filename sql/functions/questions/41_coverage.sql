-- The references that joined nothing, and why.

create function awsrel_graph_gaps(picked text) returns setof awsrel_row_gaps stable
begin atomic
    select *
    from awsrel_row_gaps g
    where exists (
        select from awsrel_rows(picked) r
        where (r.cq_id, r.table_name, r.sync_group) = (g.source_cq_id, g.source_table, g.sync_group)
        offset 0
    );
end;

-- Where a table that has no rows was synced all the same, as its sync summary shows. It is shaped like awsrel_places.
create function awsrel_emptied_places(picked text) returns jsonb stable
return (
    select coalesce(jsonb_object_agg(concat_ws(' ', name, place), true), '{}')
    from (
        select distinct name, place
        from awsrel_row_gaps g
        cross join unnest(g.target_tables) name
        cross join concat_ws(' ', g.target_account_id, g.target_region) place
        where picked is null and exists (select from awsrel_sources where clean_tables <> '{}')
    ) wanted
    where exists (select from awsrel_sources s where place = any(s.places) and name = any(s.clean_tables))
);

create function awsrel_causes(picked text) returns table (gap awsrel_row_gaps, cause text, absent_tables text[])
language plpgsql stable as $$
declare
    tables constant text[] := array(select distinct unnest(target_tables) from awsrel_row_gaps);
    places constant jsonb := awsrel_places(tables, picked) || awsrel_emptied_places(picked);
    has_doubts constant boolean := awsrel_in_doubt(null, null, null, picked);
    synced constant text[] := array(select table_name from awsrel_tables where readable);
    split constant text[] := awsrel_split_accounts();
begin
    return query
    select g,
           case
               when g.reason = 'unknown_shape' then 'unknown_arn_shape'
               when g.reason <> 'no_row' then g.reason
               when target.absent is not null or g.target_tables = '{}' then 'table_not_synced'
               when has_doubts and exists (
                   select from unnest(g.target_tables) name
                   where awsrel_in_doubt(name, g.target_account_id, g.target_region, picked)
               ) then 'sync_partial'
               when not target.has_rows then 'account_or_region_not_synced'
               when g.target_account_id is null or target.is_shared or g.source_column like any(holder.shared_fields)
                   or not g.has_edge and g.target_account_id = any(split)
                   then 'gone_or_foreign'
               else 'target_gone'
           end,
           case when g.reason = 'no_row' then coalesce(target.absent, '{}') else '{}' end
    from awsrel_graph_gaps(picked) g
    left join awsrel_table_facts holder on holder.table_name = g.source_table
    cross join lateral (
        -- A name can be in any of several tables, and is gone only if all of them were looked in.
        select array_agg(name) filter (where name <> all(synced)) as absent,
               bool_and(awsrel_has_rows(places, name, g.target_account_id, g.target_region)) as has_rows,
               bool_or(f.shared) as is_shared
        from unnest(g.target_tables) name
        left join lateral (select * from awsrel_table_facts f where f.table_name = name offset 0) f on true
        where f.secondary is not true or name = g.target_tables[1]
    ) target;
end
$$;

-- Everything that the last run could not link, by cause, target and field, each with an example row.
create function awsrel_coverage_body(sync_group text default null)
returns table (
    cause text, reference_count bigint, target_tables text[], target_account_id text, target_region text,
    arn_shape text, "table" text, source_column text, cq_id uuid, identifier text, tables_to_add text[],
    detail text
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
begin
    perform awsrel_begin(picked);
    return query
    with grouped as (
        select c.cause, count(*) as reference_count, (c.gap).target_tables,
               case when c.cause = 'account_or_region_not_synced' then (c.gap).target_account_id end as account_id,
               case when c.cause = 'account_or_region_not_synced' then (c.gap).target_region end as region,
               (c.gap).arn_shape, (c.gap).source_table, (c.gap).source_column,
               min((c.gap).source_cq_id::text collate "C")::uuid as example, c.absent_tables
        from awsrel_causes(picked) c
        group by 1, 3, 4, 5, 6, 7, 8, 10
        union all
        -- A run notes no gap for an account or a region, since nearly every row could have one.
        select case when is_synced then 'account_or_region_not_synced' else 'table_not_synced' end, reference_count,
               array[target_table], null, null, null, source_table, source_column, example,
               case when is_synced then '{}' else array[target_table] end
        from (
            select target_table, source_table, source_column, count(*) as reference_count,
                   min(source_cq_id::text collate "C")::uuid as example,
                   target_table in (select table_name from awsrel_tables where readable) as is_synced
            from awsrel_all_edges(picked)
            where relationship_type in ('account_reference', 'region_reference')
                and (target_table, target_cq_id) in (
                    select r.table_name collate "default", r.cq_id from awsrel_targets(picked) r
                    where r.table_name in ('aws_account_information', 'aws_regions')
                ) is not true
            group by 1, 2, 3
        ) containers
    ), unread (cause, table_name, source_column, row_count) as (
        select 'table_unreadable', t.table_name, null, null::bigint from awsrel_tables t where not t.readable
        union
        select 'table_is_a_copy', t.table_name, null, null from awsrel_tables t where t.is_copy
        union
        select 'table_skipped', skipped, null, null
        from awsrel_graph_readings(picked) r, unnest(r.skipped_tables) skipped
        union
        select 'columns_skipped', null, unnest(r.skipped_columns), null from awsrel_graph_readings(picked) r
        union
        select 'type_skipped', null, unnest(r.skipped_types), null from awsrel_graph_readings(picked) r
        union
        select 'rows_without_id', key, null, sum(rows)::bigint
        from (
            -- Every shard counts the whole table.
            select key, max(value::bigint) as rows
            from awsrel_graph_readings(picked) r, jsonb_each_text(r.rows_without_id)
            group by r.sync_group, key
        ) counts
        group by key
    )
    select g.cause, g.reference_count, g.target_tables, g.account_id, g.region, g.arn_shape, g.source_table,
           g.source_column, g.example, owner.identifier, g.absent_tables, null
    from grouped g, awsrel_owner(g.source_table, g.example, null, picked) owner
    union all
    select u.cause, u.row_count, '{}', null, null, null, u.table_name, u.source_column, null, null, '{}', null
    from unread u
    union all
    select 'rows_in_doubt', null, array_remove(array[d.table_name], null), d.account_id, d.region, null, d.table_name,
           null, null, null, '{}', d.message
    from awsrel_sync_doubts(picked) d
    union all
    select 'row_not_understood', count(*), '{}', null, null, null, u.row_table collate "default", null,
           min(u.row_id::text)::uuid, null, '{}', 'for ' || u.analysis
    from (select awsrel_now(picked) as moment offset 0) present, awsrel_unread_rows(present.moment) u
    group by u.row_table, u.analysis
    order by 1, 2 desc, 3, 4, 5, 6, 7, 8;

    if awsrel_may_read_details() then
        return query
        select 'malformed_policy', 1::bigint, '{}'::text[], null, null, null, p.row_table, null, p.row_id, p.holder,
               '{}'::text[], concat_ws(': ', p.policy, p.problem)
        from awsrel_malformed_policies(picked) p
        order by p.row_table, p.holder, p.policy;
    end if;
end
$$;

comment on function awsrel_coverage_body is 'What the last run could not link, and why.';
