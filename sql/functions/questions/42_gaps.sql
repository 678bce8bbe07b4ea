-- The references that joined nothing: why, for `coverage`, and which of them lead to something gone, for `dangling`.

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

create function awsrel_causes(picked text) returns table (gap awsrel_row_gaps, cause text, absent_tables text[])
language plpgsql stable as $$
declare
    places constant jsonb := awsrel_places(
        array(select distinct unnest(target_tables) from awsrel_row_gaps), picked
    );
    synced constant text[] := array(select table_name from awsrel_tables where readable);
    split constant text[] := awsrel_split_accounts();
begin
    return query
    select g,
           case
               when g.reason = 'unknown_shape' then 'unknown_arn_shape'
               when g.reason <> 'no_row' then g.reason
               when target.absent is not null or g.target_tables = '{}' then 'table_not_synced'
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
    arn_shape text, "table" text, source_column text, cq_id uuid, identifier text, tables_to_add text[]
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
           g.source_column, g.example, owner.identifier, g.absent_tables
    from grouped g, awsrel_owner(g.source_table, g.example, null, picked) owner
    union all
    select u.cause, u.row_count, '{}', null, null, null, u.table_name, u.source_column, null, null, '{}' from unread u
    order by 1, 2 desc, 3, 4, 5, 6, 7, 8;
end
$$;

comment on function awsrel_coverage_body is 'What the last run could not link, and why.';

-- Each resource's references to something that has no row, by target.
create function awsrel_loose_ends(picked text)
returns table (
    holder awsrel_node, why awsrel_link, fields text[], target_table text, target_identifier text, cause text
)
language sql stable as $$
    with fields as (
        select (gap).sync_group, (gap).source_table, (gap).source_cq_id, (gap).source_column, (gap).target_tables,
               (gap).has_edge, array_agg(distinct cause) as causes,
               jsonb_object_agg(concat((gap).target_account_id, ' ', (gap).target_region), cause) as cause_by_place
        from (
            select gap, case when cause like '%not\_synced' then 'not_synced' else cause end as cause
            from awsrel_causes(picked)
        ) causes
        where (gap).reason = 'no_row'
            and (gap).target_tables[1] in (select table_name from awsrel_table_facts where role = 'listing') is not true
        group by 1, 2, 3, 4, 5, 6
    ), ends as (
        select owner as holder, e.target_identifier,
               coalesce(e.target_table, array_to_string(f.target_tables, ' or ')) as target_table,
               row('outgoing', f.source_table, f.source_column, awsrel_meaning(facts, f.source_column))::awsrel_link
                   as link,
               -- A list can hold targets in several places, and only an ARN says which is where.
               coalesce(
                   case when cardinality(f.causes) = 1 then f.causes[1] end,
                   case when e.target_identifier like 'arn:%' then f.cause_by_place ->> concat(
                       awsrel_arn_account(e.target_identifier), ' ', awsrel_arn_region(e.target_identifier)
                   ) end,
                   case when not f.has_edge and 'target_gone' = any(f.causes) then 'target_gone' end,
                   'gone_or_foreign'
               ) as cause
        from fields f
        join awsrel_table_facts facts on facts.table_name = f.source_table and facts.role in ('resource', 'part')
        cross join awsrel_owner(f.source_table, f.source_cq_id, null, picked) owner
        left join lateral (
            select e.target_table, e.target_identifier
            from awsrel_edges(picked) e
            where f.has_edge
                and (e.source_cq_id, e.source_table, e.sync_group, e.source_column, e.target_table)
                    = (f.source_cq_id, f.source_table, f.sync_group, f.source_column, f.target_tables[1])
                and not exists (select from awsrel_row(e.target_table, e.target_cq_id, picked, false))
            offset 0
        ) e on true
        where not f.has_edge or e.target_table is not null
    )
    select (array_agg(holder order by (holder).rank, (holder).cq_id))[1],
           (array_agg(link order by awsrel_link_rank(link) collate "C"))[1],
           array_agg(distinct (link).source_table || '.' || (link).source_column collate "C") collate "default",
           target_table, target_identifier, cause
    from ends
    group by (holder).key, target_table, target_identifier, cause
    order by min((holder).table_name collate "C"), (holder).key collate "C", target_table, target_identifier, cause;
$$;

-- References to things that are gone. A name that matched nothing is never stored, so it has no target_identifier.
create function awsrel_dangling_body(
    in_account text default null, in_region text default null, sync_group text default null,
    include_uncertain boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, source_table text,
    source_column text, meaning text, fields text[], target_table text, target_identifier text, certain boolean
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    line record;
    uncertain bigint := 0;
    not_synced bigint := 0;
begin
    perform awsrel_begin(picked), awsrel_require_place(in_account, in_region, picked);
    for line in select * from awsrel_loose_ends(picked) loop
        continue when not awsrel_is_in((line.holder).account_id, (line.holder).region, null, in_account, in_region);
        if line.cause = 'not_synced' then
            not_synced := not_synced + 1;
        elsif line.cause = 'gone_or_foreign' and include_uncertain is not true then
            uncertain := uncertain + 1;
        else
            return query
            select (line.holder).table_name, (line.holder).cq_id, (line.holder).identifier, (line.holder).name,
                   (line.holder).account_id, (line.holder).region, (line.why).source_table, (line.why).source_column,
                   (line.why).meaning, line.fields, line.target_table, line.target_identifier,
                   line.cause = 'target_gone';
        end if;
    end loop;
    if uncertain > 0 then
        raise notice 'Left out % whose target may be another account''s; --include-uncertain lists them.', uncertain;
    end if;
    if not_synced > 0 then
        raise notice 'Could not check % whose target''s table has no rows from its account and region; see coverage.',
            not_synced;
    end if;
end
$$;

comment on function awsrel_dangling_body is 'The references to things that are gone.';
