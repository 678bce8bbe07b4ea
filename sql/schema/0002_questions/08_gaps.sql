-- The references that joined nothing: why, for `coverage`, and which of them lead to something gone, for `dangling`.

-- A gap does not say which source name and account it is from, but its example row does.
create function awsrel_graph_gaps(picked text) returns setof awsrel_gaps stable
begin atomic
    select *
    from awsrel_gaps g
    where exists (
        select from awsrel_rows(picked) r
        where (r.cq_id, r.table_name, r.sync_group) = (g.example_cq_id, g.source_table, g.sync_group)
        offset 0
    );
end;

create function awsrel_causes(picked text) returns table (gap awsrel_gaps, cause text, absent_tables text[])
language plpgsql stable set search_path from current as $$
declare
    places constant jsonb := awsrel_places(array(select distinct unnest(target_tables) from awsrel_gaps), picked);
    synced constant text[] := array(select table_name from awsrel_tables where readable);
begin
    return query
    select g,
           case
               when g.reason = 'unknown_shape' then 'unknown_arn_shape'
               when g.reason <> 'no_row' then g.reason
               when target.absent is not null or g.target_tables = '{}' then 'table_not_synced'
               when target.is_listing or not target.has_rows then 'account_or_region_not_synced'
               when g.target_account_id is null or target.is_shared or g.source_column like any(holder.shared_fields)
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
               bool_or(f.shared) as is_shared,
               bool_or(f.role = 'listing') as is_listing
        from unnest(g.target_tables) name
        left join lateral (select * from awsrel_table_facts f where f.table_name = name offset 0) f on true
        where f.secondary is not true or name = g.target_tables[1]
    ) target;
end
$$;

-- Everything that the last run could not link, by cause, target and field, each with an example row.
create function awsrel_coverage(sync_group text default null)
returns table (
    cause text, reference_count bigint, target_tables text[], target_account_id text, target_region text, arn_shape text,
    "table" text, source_column text, cq_id uuid, identifier text, tables_to_add text[]
)
language plpgsql stable set search_path from current set jit = off set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
begin
    perform awsrel_begin(picked);
    return query
    with grouped as (
        select c.cause, sum((c.gap).reference_count)::bigint as reference_count, (c.gap).target_tables,
               case when c.cause = 'account_or_region_not_synced' then (c.gap).target_account_id end as account_id,
               case when c.cause = 'account_or_region_not_synced' then (c.gap).target_region end as region,
               (c.gap).arn_shape, (c.gap).source_table, (c.gap).source_column,
               min((c.gap).example_cq_id::text collate "C")::uuid as example, c.absent_tables
        from awsrel_causes(picked) c
        group by 1, 3, 4, 5, 6, 7, 8, 10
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

-- References to things that are gone. A name that matched nothing is never stored, so it has no target_identifier.
create function awsrel_dangling(
    in_account text default null, in_region text default null, sync_group text default null,
    include_uncertain boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, source_table text,
    source_column text, meaning text, fields text[], target_table text, target_identifier text, reference_count bigint,
    certain boolean
)
language plpgsql stable set search_path from current set jit = off set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    wanted constant text[] := array['target_gone'] || case when include_uncertain then array['gone_or_foreign'] end;
    gaps awsrel_gaps[];
    certain_ids bigint[];
    verdicts jsonb;
    others record;
begin
    perform awsrel_begin(picked), awsrel_require_place(in_account, in_region, picked);
    with causes as materialized (
        select c.gap, c.cause
        from awsrel_causes(picked) c
        where (c.gap).reason = 'no_row'
            and array[(c.gap).source_table, (c.gap).target_tables[1]]
                && array(select table_name from awsrel_table_facts where role in ('record', 'listing')) is not true
    ), by_field as (
        -- Both with and without the target's place, which an edge does not always show.
        select field || coalesce(place, '') as key,
               case when bool_and(cause = 'target_gone') then 'target_gone'
                    when bool_or(cause in ('target_gone', 'gone_or_foreign')) then 'gone_or_foreign'
                    else 'not_synced' end as verdict
        from causes
        cross join lateral (
            select array[(gap).sync_group, (gap).source_table, (gap).source_column, (gap).target_tables[1]]::text as field,
                   array[(gap).target_account_id, (gap).target_region]::text as place
        ) k
        where (gap).has_edge
        group by grouping sets ((field, place), (field))
    )
    select (select jsonb_object_agg(key, verdict) from by_field) as verdicts,
           array_agg(gap) filter (where cause = any(wanted) and not (gap).has_edge) as gaps,
           array_agg((gap).id) filter (where cause = 'target_gone') as certain_ids,
           sum((gap).reference_count) filter (where cause = 'gone_or_foreign') as uncertain,
           sum((gap).reference_count) filter (where cause like '%not\_synced') as not_synced
    into others
    from causes;
    verdicts := others.verdicts;
    gaps := others.gaps;
    certain_ids := others.certain_ids;

    return query
    with unjoined as materialized (
        select * from awsrel_edges(picked) e
        where not exists (
            select from awsrel_targets(picked) r where (r.cq_id, r.table_name) = (e.target_cq_id, e.target_table)
        )
    ), found as (
        select e.source_table, e.source_cq_id, e.source_column, e.target_table, e.target_identifier,
               1::bigint as reference_count, verdict = 'target_gone' as certain
        from unjoined e
        cross join lateral (
            select array[e.sync_group, e.source_table, e.source_column, e.target_table]::text as field,
                   case when e.target_identifier like 'arn:%'
                            then array[awsrel_arn_account(e.target_identifier), awsrel_arn_region(e.target_identifier)]
                        when e.relationship_type <> 'arn_reference' then array[e.source_account_id, e.source_region]
                   end::text as place
        ) k
        cross join coalesce(verdicts ->> (field || place), verdicts ->> field) verdict
        where verdict = any(wanted)
        union all
        select g.source_table, g.example_cq_id, g.source_column, array_to_string(g.target_tables, ' or '), null,
               g.reference_count, g.id in (select unnest(certain_ids)) is true
        from unnest(gaps) g
    ), lines as (
        select (array_agg(owner order by owner.rank, owner.cq_id))[1] as node, f.target_table, f.target_identifier,
               (array_agg(link order by awsrel_link_rank(link) collate "C"))[1] as why,
               array_agg(distinct f.source_table || '.' || f.source_column collate "C") as fields,
               sum(f.reference_count)::bigint as reference_count, bool_and(f.certain) as certain
        from found f
        cross join awsrel_owner(f.source_table, f.source_cq_id, null, picked) owner
        cross join lateral (
            select row('outgoing', f.source_table, f.source_column, awsrel_meaning(t, f.source_column))::awsrel_link as link
            from awsrel_table_facts t
            where t.table_name = f.source_table
            offset 0
        ) reason
        where awsrel_is_in(owner.account_id, owner.region, null, in_account, in_region)
        group by owner.key, f.target_table, f.target_identifier
    )
    select (l.node).table_name, (l.node).cq_id, (l.node).identifier, (l.node).name, (l.node).account_id, (l.node).region,
           (l.why).source_table, (l.why).source_column, (l.why).meaning, l.fields collate "default", l.target_table,
           l.target_identifier, l.reference_count, l.certain
    from lines l
    order by (l.node).table_name collate "C", (l.node).key collate "C", l.target_table, l.target_identifier;

    if exists (select from unnest(gaps) g where g.reference_count > 1) then
        raise notice 'Names that matched nothing are only counted, so a line without a target shows one holder of those it counts.';
    end if;
    if others.uncertain > 0 and include_uncertain is not true then
        raise notice 'Left out % references whose target is either gone or another account''s; --include-uncertain lists them.',
            others.uncertain;
    end if;
    if others.not_synced > 0 then
        raise notice '% references lead to tables, accounts or regions with no rows, and could not be checked; see coverage.',
            others.not_synced;
    end if;
end
$$;
