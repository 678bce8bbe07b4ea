-- What changed. History holds edges; a link is one resource's reference to another in one field, whatever their ids.

-- A link that was added or removed, or a resource that was created or deleted, which has no field or target.
create type awsrel_change as (
    change text,
    holder awsrel_node,
    source_table text,
    source_column text,
    target awsrel_node,
    dangles boolean  -- the link went with its target, though the holder still names that
);

-- The resources created and deleted after a run, or since a sync group.
create function awsrel_changed_resources(after_run bigint, since_group text) returns setof awsrel_change
language plpgsql stable set plan_cache_mode = force_custom_plan as $$
#variable_conflict use_column
declare
    -- Release 0.1.0 noted no arrivals.
    known_after constant bigint := case
        when after_run is not null then greatest(after_run, (select first_pass - 1 from awsrel_derivation))
    end;
begin
    return query
    with moved as (
        select table_name, cq_id, 1 as delta from awsrel_arrived_rows where run_id > known_after
        union all
        select table_name, cq_id, -1 from awsrel_departed_rows
        where run_id > known_after and exists (select from awsrel_derivation)
        union all
        select table_name, cq_id, -1 from awsrel_rows(since_group) where since_group is not null
        union all
        select table_name, cq_id, 1
        from awsrel_rows(null)
        where since_group is not null
            and coalesce(account_id, '') in (select account_id from awsrel_groups where sync_group = since_group)
    ), changed as materialized (
        select (array_agg(owner order by owner.rank, owner.cq_id))[1] as node, sum(delta) as delta
        from (
            select table_name collate "default", cq_id, sum(delta) as delta
            from moved
            where table_name collate "default" in (select table_name from awsrel_table_facts where role = 'resource')
            group by 1, 2
            having sum(delta) <> 0
        ) r
        cross join awsrel_owner(r.table_name, r.cq_id, null, null, true) owner
        group by owner.lasting_key
        having sum(delta) <> 0
    )
    select case when delta > 0 then 'created' else 'deleted' end, node, null::text, null::text, null::awsrel_node, false
    from changed
    -- Several rows can list one resource. It changes only with the first or last of them.
    where greatest(delta, 0) >= (
        select count(*) from awsrel_own_rows(node, null) own, awsrel_row(own.table_name, own.cq_id, null, false)
    );
end
$$;

-- The links added and removed after a run, or since a sync group.
create function awsrel_changed_fields(after_run bigint, since_group text)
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

-- The same, telling a reference that outlived its target from one that was removed.
create function awsrel_changed_links(after_run bigint, since_group text) returns setof awsrel_change
language plpgsql stable as $$
#variable_conflict use_column
begin
    return query
    with changed as materialized (
        select row_number() over () as id, * from awsrel_changed_fields(after_run, since_group)
    ), lost as materialized (
        select c.id, (c.holder).lasting_key as key, c.source_column, awsrel_loose_name(spelling) as name
        from changed c
        cross join awsrel_row((c.target).table_name, (c.target).cq_id, null, true) r
        cross join unnest(r.aliases || r.arn || r.identifier) spelling
        where c.change = 'removed' and (c.target).missing
    ), outlived as materialized (
        -- The reference is still there. It now gives no edge, or one to a row that it could only guess at.
        select l.id, null::bigint as guess
        from awsrel_graph_gaps(null) g
        cross join awsrel_owner(g.source_table, g.source_cq_id, null, null) owner
        join lost l on (l.key, l.source_column, l.name)
            = (owner.lasting_key, g.source_column, awsrel_loose_name(g.target_name))
        where exists (select from lost) and awsrel_loose_name(g.target_name) in (select name from lost) is true
        union all
        select l.id, c.id
        from changed c
        join lost l
            on (l.key, l.source_column, l.name)
                = ((c.holder).lasting_key, c.source_column, awsrel_loose_name((c.target).identifier))
        where c.change = 'added' and (c.target).missing and (c.target).name is null
    )
    select change, holder, source_table, source_column, target, id in (select id from outlived) is true
    from changed
    where id in (select guess from outlived where guess is not null) is not true;
end
$$;

-- The lasting keys of the resource that someone typed, which may have been deleted.
create function awsrel_keys_ever(typed text, in_account text, in_region text, in_table text) returns text[]
language plpgsql stable as $$
declare
    tables constant text[] := awsrel_tables_named(in_table);
    words constant text := awsrel_unquoted(typed);
    departed constant text[] := array(
        select distinct owner.lasting_key
        from awsrel_departed_rows d, awsrel_owner(d.table_name collate "default", d.cq_id, null, null, true) owner
        where (words in (d.own_arn, d.identifier, d.cq_id::text) or words collate "C" = any(d.aliases))
            and (tables is null or d.table_name collate "default" = any(tables))
            and awsrel_is_in(d.account_id, d.region, d.own_arn, in_account, in_region)
    );
begin
    if departed <> '{}' then
        return departed || array(select lasting_key from awsrel_matches(typed, in_account, in_region, in_table, null));
    end if;
    return array(select lasting_key from unnest(awsrel_resolve(typed, in_account, in_region, in_table, null)));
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

-- The options that differ between a run and any later one.
create function awsrel_settings_changed(base awsrel_history) returns text[] stable
return array(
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

create function awsrel_diff_body(
    since text default null, sync_group text default null, resources boolean default false, resource text default null,
    in_account text default null, in_region text default null, in_table text default null
)
returns table (
    change text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text, source_table text,
    source_column text, target_table text, target_cq_id uuid, target_identifier text, target_name text,
    since_run bigint, settings_changed boolean, truncated boolean, resource_change text,
    target_change text, dangles boolean, certain boolean, target_account_id text, target_region text
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    first_run constant bigint := (
        select max(run_id) from awsrel_history where pass_id = (select min(pass_id) from awsrel_history)
    );
    asked bigint;
    tables text[];
    keys text[];
    base awsrel_history;
    after_run bigint;
    lives awsrel_change[];
    changes awsrel_change[];
    differences text[];
    is_cut boolean;
    has_doubts constant boolean := awsrel_in_doubt(null, null, null, null);
begin
    in_account := awsrel_account_id(in_account);
    perform awsrel_require_graph(picked), awsrel_begin(null),
            awsrel_require(since is null or picked is null, 'Give --since or --sync-group, not both.');
    if not exists (
        select from awsrel_departed_rows d where awsrel_is_in(d.account_id, d.region, null, in_account, in_region)
    ) then
        perform awsrel_require_place(in_account, in_region, null);
    end if;
    tables := awsrel_tables_named(in_table);
    keys := case when resource is not null then awsrel_keys_ever(resource, in_account, in_region, in_table) end;
    asked := case when since is not null then awsrel_run_before(since) end;
    is_cut := coalesce(asked < first_run, false);
    if is_cut then
        perform awsrel_note_cut(format('history starts after run %s', first_run));
    end if;
    if resources and picked is null then
        perform awsrel_require(
            exists (select from awsrel_derivation), 'No run has noted which resources it saw. Run `awsrel-pg run`.'
        );
    end if;

    -- With random ids every run replaces every row, so only working it out shows whether one changed anything.
    for base in
        select distinct on (h.run_id) h.*
        from (
            select greatest(asked, first_run) where asked is not null
            union all
            select r.run_id from awsrel_readings r where r.sync_group = picked
            union all
            select pass_id - 1 from awsrel_history
            where asked is null and picked is null and run_id > first_run and (change_count > 0 or resources)
        ) starts (run_id)
        cross join lateral (
            select * from awsrel_history h where h.run_id <= greatest(starts.run_id, first_run)
            order by h.run_id desc limit 1
        ) h
        order by h.run_id desc
    loop
        after_run := case when picked is null then base.run_id end;
        lives := array(select c from awsrel_changed_resources(after_run, picked) c);
        changes := case when resources then lives else array(select c from awsrel_changed_links(after_run, picked) c) end;
        continue when changes = '{}' and asked is null and picked is null;

        differences := awsrel_settings_changed(base);
        if resources and exists (
            select from awsrel_history h, awsrel_derivation d where h.run_id > after_run and h.run_id < d.first_pass
        ) then
            is_cut := true;
            perform awsrel_note_cut(format(
                'resources are noted from run %s on', (select first_pass from awsrel_derivation)
            ));
        end if;
        return query
        with lived as materialized (
            select (l.holder).lasting_key as key, l.change from unnest(lives) l
        )
        select c.change, (c.holder).table_name, (c.holder).cq_id, (c.holder).identifier, (c.holder).name,
               (c.holder).account_id, (c.holder).region, c.source_table, c.source_column, (c.target).table_name,
               (c.target).cq_id, (c.target).identifier, (c.target).name, after_run, differences <> '{}', is_cut,
               own.change, far.change, c.dangles,
               not (has_doubts and c.change in ('removed', 'deleted') and (
                   awsrel_in_doubt(coalesce(c.source_table, (c.holder).table_name),
                                   (c.holder).account_id, (c.holder).region, null)
                   or (c.target).missing is true
                       and awsrel_in_doubt((c.target).table_name, (c.target).account_id, (c.target).region, null)
               )),
               (c.target).account_id, (c.target).region
        from unnest(changes) c
        left join lived own on own.key = (c.holder).lasting_key
        left join lived far on far.key = (c.target).lasting_key
        where exists (
            select from unnest(array[c.holder, c.target]) side
            where side.key is not null and case
                when keys is not null then side.lasting_key = any(keys)
                else (tables is null or side.table_name = any(tables))
                    and awsrel_is_in(side.account_id, side.region, null, in_account, in_region)
            end
        )
        order by (c.holder).table_name collate "C", (c.holder).lasting_key collate "C", c.source_table, c.source_column,
                 c.change desc, (c.target).lasting_key collate "C";
        if picked is null then
            raise notice 'Compared with run %, of %.', base.run_id, awsrel_utc(base.finished_at)
                || coalesce(', whose rows were synced at ' || awsrel_utc(base.synced_at), '');
        end if;
        if not resources and lives <> '{}' and num_nonnulls(resource, in_account, in_region, in_table) = 0 then
            raise notice 'Resources created: %. Deleted: %. --resources lists them.',
                (select count(*) from unnest(lives) l where l.change = 'created'),
                (select count(*) from unnest(lives) l where l.change = 'deleted');
        end if;
        if differences <> '{}' then
            raise notice 'The settings changed in between (%), so some of these changes may not be AWS''s.',
                awsrel_some(differences);
        end if;
        return;
    end loop;
    raise notice 'No % has changed since history starts, after run %.',
        case when resources then 'resource' else 'link' end, first_run;
end
$$;

comment on function awsrel_diff_body is 'The links that were added and removed, or the resources created and deleted.';
