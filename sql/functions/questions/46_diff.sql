-- What changed. History holds edges; a link is one resource's reference to another in one field, whatever their ids.

-- The links added and removed after a run, or since a sync group.
create function awsrel_changed_links(after_run bigint, since_group text)
returns table (change text, holder awsrel_node, source_table text, source_column text, target awsrel_node)
language plpgsql stable set plan_cache_mode = force_custom_plan as $$
#variable_conflict use_column
begin
    return query
    with edges as (
        select source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier, delta
        from awsrel_edge_changes
        where run_id > after_run
        union all
        select source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier, -1
        from awsrel_edges(since_group)
        where since_group is not null
        union all
        select source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier, 1
        from awsrel_edges(null)
        where since_group is not null
            and coalesce(source_account_id, '') in (select account_id from awsrel_groups where sync_group = since_group)
    ), named as materialized (
        select h as holder, e.source_table, e.source_column, t as target, e.delta
        from (
            select source_table, source_cq_id, source_column, target_table, target_cq_id, target_identifier,
                   sum(delta) as delta
            from edges
            group by 1, 2, 3, 4, 5, 6
            having sum(delta) <> 0
        ) e
        cross join awsrel_owner(e.source_table, e.source_cq_id, null, null, true) h
        cross join awsrel_owner(e.target_table, e.target_cq_id, e.target_identifier, null, true) t
        where h.lasting_key <> t.lasting_key
            and not h.is_record and not t.is_record
    ), changed as materialized (
        select (holder).lasting_key as holder_key, source_table, source_column, (target).lasting_key as target_key,
               sum(delta) as delta,
               (array_agg(holder order by (holder).rank, (holder).cq_id))[1] as holder,
               (array_agg(target order by (target).rank, (target).cq_id))[1] as target
        from named
        group by 1, 2, 3, 4
        having sum(delta) <> 0
    ), holders as materialized (
        select array_agg(holder) as nodes, jsonb_object_agg((holder).key, (holder).lasting_key) as lasting_keys
        from (
            select distinct holder from named where (holder).lasting_key in (select holder_key from changed) is true
        ) h
    ), counted as (
        -- Several rows can give one link, as a function's versions do. It changes only with the first or last of them.
        select max(delta) as delta, count(*) - count(delta) as edges_now, source_table, source_column,
               (array_agg(holder order by delta))[1] as holder, (array_agg(target order by delta))[1] as target
        from (
            table changed
            union all
            select h.lasting_keys ->> s.from_key, s.source_table, s.source_column, (s.node).lasting_key,
                   null, null, null
            from holders h, awsrel_step(h.nodes, '{}', '{uses, used_by, mutual, mention}', null, null) s
        ) links
        group by holder_key, source_table, source_column, target_key
    )
    select case when delta > 0 then 'added' else 'removed' end, holder, source_table, source_column, target
    from counted
    where edges_now <= greatest(delta, 0) and delta is not null;
end
$$;

-- The last run that `since` leaves out. It is a run's id, a time, or a time ago such as '2 days'.
create function awsrel_run_before(since text) returns bigint
language plpgsql stable as $$
declare
    moment timestamptz;
    newest constant bigint := (select max(id) from awsrel_runs);
begin
    if since ~ '^\s*\d+\s*$' then
        perform awsrel_require(since::numeric <= newest, format(
            'There is no run %s; the last is %s. Write a date as 2024-03-01.', btrim(since), newest
        ));
        return since::bigint;
    end if;
    begin
        -- Only DateStyle would say which month 01/02/2024 is in.
        moment := case
            when since ~* '^(\s*[\d.]+\s*[a-z]+)+(\s+ago)?\s*$'
                then now() - regexp_replace(since, 'ago\s*$', '', 'i')::interval
            when since !~ '^\s*\d\d?[-/.]' then since::timestamptz
        end;
    exception when data_exception then
        moment := null;
    end;
    perform awsrel_require(moment is not null, format(
        '"%s" is neither a run nor a time. Write a run''s id, a time such as 2024-03-01T06:00Z, or "2 days".',
        awsrel_plain(left(since, 100))
    ));
    return (select coalesce(max(run_id), 0) from awsrel_history where finished_at <= moment);
end
$$;

create function awsrel_diff_body(since text default null, sync_group text default null)
returns table (
    change text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text, source_table text,
    source_column text, target_table text, target_cq_id uuid, target_identifier text, target_name text,
    since_run bigint, settings_changed boolean, truncated boolean
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    first_run constant bigint := (
        select max(run_id) from awsrel_history where pass_id = (select min(pass_id) from awsrel_history)
    );
    asked bigint;
    base awsrel_history;
    differences text[];
    is_cut boolean;
begin
    perform awsrel_require_graph(picked), awsrel_begin(null),
            awsrel_require(since is null or picked is null, 'Give --since or --sync-group, not both.');
    asked := case when since is not null then awsrel_run_before(since) end;
    is_cut := coalesce(asked < first_run, false);
    if is_cut then
        perform awsrel_note_cut(format('history starts after run %s', first_run));
    end if;

    -- With random ids every run replaces every edge, so only working it out shows whether one changed any link.
    for base in
        select distinct on (h.run_id) h.*
        from (
            select greatest(asked, first_run) where asked is not null
            union all
            select r.run_id from awsrel_readings r where r.sync_group = picked
            union all
            select pass_id - 1 from awsrel_history where asked is null and picked is null and change_count > 0
        ) starts (run_id)
        cross join lateral (
            select * from awsrel_history h where h.run_id <= greatest(starts.run_id, first_run)
            order by h.run_id desc limit 1
        ) h
        order by h.run_id desc
    loop
        differences := array(
            select distinct '--' || replace(s.key, '_', '-')
            from awsrel_history later, jsonb_each(later.settings) s
            where later.run_id > base.run_id and s.key not in ('shard', 'sync_group', 'jobs', 'full', 'rules')
                and s.value is distinct from base.settings -> s.key
            union
            select 'the rules or the version of awsrel-pg'
            from awsrel_history later
            where later.run_id > base.run_id and later.code <> base.code
            order by 1
        );
        return query
        select c.change, (c.holder).table_name, (c.holder).cq_id, (c.holder).identifier, (c.holder).name,
               (c.holder).account_id, (c.holder).region, c.source_table, c.source_column, (c.target).table_name,
               (c.target).cq_id, (c.target).identifier, (c.target).name, case when picked is null then base.run_id end,
               differences <> '{}', is_cut
        from awsrel_changed_links(case when picked is null then base.run_id end, picked) c
        order by (c.holder).table_name collate "C", (c.holder).lasting_key collate "C", c.source_table, c.source_column,
                 c.change desc, (c.target).lasting_key collate "C";
        continue when not found and asked is null and picked is null;
        if picked is null then
            raise notice 'Compared with run %, of %.', base.run_id,
                to_char(base.finished_at at time zone 'UTC', 'YYYY-MM-DD HH24:MI "UTC"');
        end if;
        if differences <> '{}' then
            raise notice 'The settings changed in between (%), so some of these changes may not be AWS''s.',
                awsrel_some(differences);
        end if;
        return;
    end loop;
    raise notice 'No link has changed since history starts, after run %.', first_run;
end
$$;

comment on function awsrel_diff_body is 'The links that were added and removed.';
