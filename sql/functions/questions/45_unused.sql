-- What nothing uses. People delete what this lists, so every doubt leaves a kind out or is a reason not to verify a row.

create function awsrel_unused_body(
    kinds text[] default null, in_account text default null, in_region text default null, sync_group text default null,
    include_left_out boolean default false, trust_empty boolean default false, ignore_tags text[] default null,
    idle_days integer default 90, rows_changed boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, kind text, verified boolean,
    empty_tables text[], unread_tables text[], mentions bigint, doubts text[], unused_since timestamptz,
    size_bytes bigint, created_at timestamptz, last_used_at timestamptz, tags jsonb, used_only_by text[]
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    synced_at constant timestamptz := coalesce(awsrel_synced_at_body(picked), now());
    times constant jsonb := awsrel_sync_times(picked);
    blind_spots text[];
    ignored uuid[];
    unread jsonb;
    places jsonb;
    status record;
    idle awsrel_idle[];
    tags_by_id jsonb;
    not_synced text[] := '{}';
    users_not_synced text[] := '{}';
    caveats text[] := '{}';
begin
    in_account := awsrel_account_id(in_account);
    perform awsrel_begin(picked), awsrel_require_place(in_account, in_region, picked),
            awsrel_require(idle_days between 1 and 36500, 'The idle days must be from 1 to 36,500.');
    kinds := awsrel_kinds_named(kinds);
    ignored := array(select t.cq_id from unnest(ignore_tags) tag, awsrel_tagged_rows(array[tag], picked) t);
    blind_spots := array(select awsrel_blind_spots(picked)) || array_remove(array[
        case when rows_changed then 'the synced rows have changed since the last run' end,
        case when not awsrel_has_facts(picked) then 'no run has followed the upgrade' end
    ], null);
    if rows_changed then
        raise notice 'Nothing is verified, because the synced rows have changed since the last run. '
            'Run `awsrel-pg run`.';
    end if;
    unread := (
        select jsonb_object_agg(kind, found)
        from (select u.kind, jsonb_agg(u) as found from awsrel_unread_uses(picked) u group by u.kind) by_kind
    );

    for status in
        select k as facts, s.* from awsrel_unused_kinds_body(picked) s join awsrel_kinds k using (kind)
        where kinds is null or kind = any(kinds)
        order by kind
    loop
        if status."table" = any(status.absent_tables) then
            perform awsrel_require(kinds is null, format('Cannot check %s: %s.', status.kind, status.reason));
            not_synced := not_synced || status.kind;
            continue;
        elsif not status.listed and include_left_out is not true then
            perform awsrel_require(kinds is null, format(
                'Cannot check %s: %s. `awsrel-pg tables --kind %1$s` lists the tables to sync, '
                    'and --include-left-out lists the kind unverified.', status.kind, status.reason
            ));
            if status.absent_tables <> '{}' then
                users_not_synced := users_not_synced || status.kind;
            else
                raise notice 'Left out %: %.', status.kind, status.reason;
            end if;
            continue;
        end if;

        idle := array(
            select i
            from awsrel_idle(status.facts, array(
                select c
                from unnest(awsrel_candidates(
                    status.facts, in_account, in_region, synced_at - make_interval(days => idle_days), picked
                )) c
                where c.cq_id in (select unnest(ignored)) is not true
            ), picked) i
            -- Its last use may be in a child row, and is as old as the sync that wrote it, which may not be the newest.
            where (i.last_used_at + make_interval(days => idle_days) > coalesce(
                awsrel_sync_time(times, status."table", (i.node).account_id, (i.node).region), synced_at
            )) is not true
        );
        continue when idle = '{}';
        tags_by_id := awsrel_tags_of(status."table", array(select (node).cq_id from unnest(idle)), picked);
        caveats := caveats || (status.facts).caveat;
        if places is null and trust_empty is not true then
            places := awsrel_places(
                array(select unnest(awsrel_tables_of(k)) from awsrel_kinds k where kinds is null or k.kind = any(kinds))
                    || array(select distinct unnest(u.shown_here_by) from awsrel_usage u where u.shown_here_by <> '{}'),
                picked
            );
        end if;

        return query
        with recursive by_place as materialized (
            select p.account_id, p.region, p.shown_by, p.shown_here_by, d.*,
                   array(
                       select unnest(status.absent_tables || status.skipped_tables)
                       union
                       select u.table_name
                       from jsonb_to_recordset(unread -> status.kind) u (table_name text, account_id text)
                       where (u.account_id = p.account_id) is not false
                       union
                       select * from awsrel_unread_tables(p.shown_by, p.account_id, picked)
                       order by 1
                   ) as unread_tables
            from (select distinct (node).account_id, (node).region, shown_by, shown_here_by from unnest(idle)) p
            cross join awsrel_place_doubts(
                status.facts, places, p.account_id, p.region, trust_empty is true, picked, p.shown_by, p.shown_here_by
            ) d
        ), unfollowed as materialized (
            -- A reference that has a resource's name, but the wrong region or case.
            select awsrel_loose_name(g.target_name) as name, g.target_account_id, min(g.source_table) as source_table
            from awsrel_graph_gaps(picked) g
            where g.reason = 'no_row' and status."table" = any(g.target_tables)
            group by 1, 2
        ), judged as materialized (
            select i.*, p.empty_tables, p.unread_tables, former.unused_since,
                   blind_spots || p.partial || i.doubts || array_remove(array[
                       case when status.reason !~ '^(not synced|skipped)' then split_part(status.reason, ';', 1) end,
                       case when (status.facts).signs_skipped then '--skip-columns hid a column that could show a use' end,
                       case when former.is_recent then 'it was in use one sync ago' end,
                       case when (status.facts).needs_last_use
                                and i.created_at + make_interval(days => idle_days) > coalesce(
                                    awsrel_sync_time(times, status."table", (i.node).account_id, (i.node).region),
                                    synced_at
                                )
                            then format('it is less than %s days old', idle_days) end,
                       case when exists (select from unnest(i.keys || (i.node).identifier) k
                                         where awsrel_is_named_in_policy(k))
                            then 'a policy names it' end,
                       'a reference in ' || loose.source_table || ' that led to no row has its name',
                       outdated.doubt,
                       'no rows there in ' || awsrel_some(nullif(p.empty_tables, '{}')),
                       'not synced or not fully read: ' || awsrel_some(nullif(p.unread_tables, '{}'))
                   ], null) as all_doubts
            from unnest(idle) i
            join by_place p on (coalesce(p.account_id, ''), coalesce(p.region, ''))
                = (coalesce((i.node).account_id, ''), coalesce((i.node).region, ''))
                and (p.shown_by, p.shown_here_by) is not distinct from (i.shown_by, i.shown_here_by)
            left join unfollowed loose on (loose.name, loose.target_account_id)
                = (awsrel_loose_name((i.node).identifier), (i.node).account_id)
            left join awsrel_outdated_doubts(status.facts, idle, times) outdated on outdated.key = (i.node).key
            cross join awsrel_former_use(i.node, i.keys, picked) former
        ), shaky (key) as (
            select (node).key from judged where all_doubts <> '{}'
            union
            select (j.node).key from shaky s join (select node, unnest(kin) as kin from judged) j on j.kin = s.key
        ), identifiers as materialized (
            select jsonb_object_agg((node).key, (node).identifier) as by_key from judged
        )
        select (j.node).table_name, (j.node).cq_id, (j.node).identifier, (j.node).name, (j.node).account_id,
               (j.node).region, status.kind, not is_shaky, j.empty_tables, j.unread_tables, j.mentions,
               case when is_shaky and j.all_doubts = '{}' then '{what uses it is not verified}' else j.all_doubts end,
               date_trunc('second', j.unused_since), j.size_bytes, j.created_at, j.last_used_at,
               tags_by_id -> (j.node).cq_id::text,
               array(select (select by_key from identifiers) ->> key from unnest(j.kin) key order by 1)
        from judged j
        cross join lateral (select (j.node).key in (select key from shaky) is true as is_shaky) s
        order by (j.node).account_id, (j.node).region, (j.node).name collate "C", (j.node).key collate "C";
    end loop;

    if users_not_synced <> '{}' then
        raise notice 'Left out %: some tables that could use them are not synced. `awsrel-pg tables --kind KIND` lists '
            'the tables to sync.', array_to_string(users_not_synced, ', ');
    end if;
    if not_synced <> '{}' then
        raise notice 'Left out %: their own tables are not synced.', array_to_string(not_synced, ', ');
    end if;
    for status in select distinct caveat from unnest(caveats) caveat where caveat is not null order by 1 loop
        raise notice '%', status.caveat;
    end loop;
    raise notice 'Not seen: application code, policies that match only by a wildcard, and accounts that are not synced.';
end
$$;

comment on function awsrel_unused_body is 'The resources that nothing uses.';
