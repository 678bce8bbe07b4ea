-- What nothing uses. People delete what this lists, so every doubt leaves a kind out or marks a line unverified.

create function awsrel_tables_of(kind awsrel_kinds) returns text[] immutable
return kind.table_name || string_to_array(array_to_string(kind.used_by, '|'), '|');

-- For each kind, whether the graph can answer for it, and if not, why.
create function awsrel_unused_kinds_body(sync_group text default null)
returns table (
    kind text, "table" text, listed boolean, reason text, absent_tables text[], skipped_tables text[]
)
stable
begin atomic
    with passed_over as (
        select unnest(r.skipped_tables || r.narrowed_tables) as table_name from awsrel_graph_readings($1) r
    ), graph as (
        select case
            when not awsrel_is_whole($1) then 'not every shard has run on the latest sync'
            else 'the last run skipped the types of edge ' || string_agg(distinct skipped, ', ')
        end as fault
        from awsrel_graph_readings($1) r, unnest(r.skipped_types) skipped
        where skipped not in ('account_reference', 'region_reference')
    ), kinds as (
        select k.kind, k.table_name,
               coalesce(array_agg(names[1] order by names[1]) filter (where present is null), '{}') as absent,
               coalesce(
                   array_agg(present[1] order by present[1]) filter (where present <@ array(table passed_over)), '{}'
               ) as skipped
        from awsrel_kinds k
        cross join lateral (select distinct string_to_array(unnest(k.table_name || k.used_by), '|') as names) needed
        cross join lateral (
            select array_agg(t.table_name) as present
            from awsrel_tables t
            where t.table_name = any(names) and t.readable
        ) found
        group by k.kind, k.table_name
    )
    select kind, table_name, reason = '', nullif(reason, ''), absent, skipped
    from kinds, graph
    cross join lateral (
        select case when table_name = any(absent) then table_name || ' is not synced' else concat_ws(
            '; ', fault,
            'not synced: ' || nullif(array_to_string(absent, ', '), ''),
            'skipped, whole or in part, by the last run: ' || nullif(array_to_string(skipped, ', '), '')
        ) end as reason
    ) said
    order by kind;
end;

comment on function awsrel_unused_kinds_body is 'The kinds that awsrel_unused lists, and whether the graph can answer for each.';

-- The resources of one kind that nothing uses, with how many others merely mention each.
create function awsrel_idle(kind awsrel_kinds, in_account text, in_region text, picked text)
returns table (node awsrel_node, mentions bigint)
language plpgsql stable as $$
#variable_conflict use_column
declare
    candidates awsrel_node[];
    stand_ins awsrel_node[];
    used text[];
begin
    candidates := array(
        select distinct on (owner.key) owner
        from awsrel_rows(picked) r, awsrel_owner(kind.table_name, r.cq_id, null, picked) owner
        where r.table_name = kind.table_name collate "C"
            and awsrel_is_in(r.account_id, r.region, null, in_account, in_region)
            -- What AWS or another account owns is not this account's to delete.
            and coalesce(split_part(r.own_arn, ':', 5) in ('', r.account_id), true)
            and not exists (select from unnest(r.aliases) alias where alias like any(kind.exempt))
        order by owner.key, owner.rank, owner.cq_id
    );
    if kind.stand_ins <> '{}' then
        stand_ins := array(
            select distinct s.node from awsrel_step(candidates, '{uses}', '{}', null, picked) s
            where (s.node).table_name = any(kind.stand_ins)
        );
        used := array(
            select s.from_key from awsrel_step(stand_ins, '{uses, mutual}', '{used_by, mutual}', null, picked) s
            union
            select n.key from unnest(stand_ins) n where n.name like any(kind.exempt)
        );
    end if;
    return query
    select (array_agg(node) filter (where node is distinct from null))[1], count(distinct mentioner)
    from (
        select n.key, n as node, false as is_use, null as mentioner from unnest(candidates) n
        union all
        select s.from_key, null,
               s.meaning <> 'mention' and (
                   (s.node).table_name <> all(kind.stand_ins) or (s.node).key in (select unnest(used)) is true
               ),
               case when s.meaning = 'mention' then (s.node).key end
        from awsrel_step(candidates, '{uses, mutual, mention}', '{used_by, mutual}', null, picked) s
        union all
        select m.key, null, true, null
        from awsrel_members(candidates, picked) m
        where kind.used_if <> '{}' and exists (
            select from awsrel_edges(picked) e
            where (e.source_cq_id, e.source_table) = (m.cq_id, m.table_name)
                and e.source_table || '.' || e.source_column like any(kind.used_if)
            offset 0
        )
        union all
        -- It says that something uses it, though what that is gave no edge.
        select owner.key, null, true, null
        from awsrel_graph_gaps(picked) g
        join awsrel_table_facts f on f.table_name = g.source_table
        cross join awsrel_owner(g.source_table, g.source_cq_id, null, picked) owner
        where g.source_table = kind.table_name and awsrel_meaning(f, g.source_column) in ('used_by', 'mutual')
    ) signs
    group by key
    having not bool_or(is_use);
end
$$;

-- The tables in which the last run met something that it could not read, and that may have been a use of this kind.
create function awsrel_unread_tables(kind awsrel_kinds, picked text) returns text[] stable
return array(
    select g.source_table
    from awsrel_graph_gaps(picked) g
    join awsrel_table_facts f on f.table_name = g.source_table
    where not g.has_edge and f.role in ('resource', 'part') and (
        g.reason = 'ambiguous' and g.target_tables && (kind.table_name || kind.stand_ins)
        or g.reason = 'too_large' and g.source_table = any(awsrel_tables_of(kind))
    )
    union
    select table_name
    from awsrel_graph_readings(picked) r, jsonb_object_keys(r.rows_without_id) table_name
    where table_name = any(awsrel_tables_of(kind))
    order by 1
);

create function awsrel_unused_body(
    kinds text[] default null, in_account text default null, in_region text default null, sync_group text default null,
    include_left_out boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, kind text, verified boolean,
    empty_tables text[], unread_tables text[], mentions bigint
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    unknown text[] := array(select unnest(kinds) except select k.kind from awsrel_kinds k);
    sees_all constant boolean := not exists (select awsrel_blind_spots(picked));
    places jsonb;
    status record;
    unread text[];
    not_synced text[] := '{}';
begin
    perform awsrel_begin(picked), awsrel_require_place(in_account, in_region, picked);
    perform awsrel_require(unknown = '{}', format(
        'There is no kind "%s". The kinds are %s.',
        awsrel_plain(unknown[1]), (select string_agg(k.kind, ', ' order by k.kind) from awsrel_kinds k)
    ));
    places := awsrel_places(array(select unnest(awsrel_tables_of(k)) from awsrel_kinds k), picked);

    for status in
        select k as facts, s.* from awsrel_unused_kinds(picked) s join awsrel_kinds k using (kind)
        where kinds is null or kind = any(kinds)
        order by kind
    loop
        if status."table" = any(status.absent_tables) then
            not_synced := not_synced || format('%s (%s)', status.kind, status."table");
            continue;
        elsif not status.listed and include_left_out is not true then
            raise notice 'Left out %: %.', status.kind, status.reason;
            continue;
        end if;
        unread := array(
            select distinct unnest(status.absent_tables || status.skipped_tables || awsrel_unread_tables(status.facts, picked))
            order by 1
        );
        return query
        select (i.node).table_name, (i.node).cq_id, (i.node).identifier, (i.node).name, (i.node).account_id,
               (i.node).region, status.kind, sees_all and status.listed and unread = '{}' and e.empty = '{}',
               e.empty, unread, i.mentions
        from awsrel_idle(status.facts, in_account, in_region, picked) i
        cross join lateral (
            -- AWS denies a call in one account and region at a time, so that is where a table must have rows.
            select array(
                select min(table_name)
                from unnest((status.facts).used_by) names, string_to_table(names, '|') table_name
                where table_name in (select t.table_name from awsrel_tables t where t.readable) is true
                group by names
                having not bool_or(awsrel_has_rows(places, table_name, (i.node).account_id, (i.node).region))
                order by 1
            ) as empty
            offset 0
        ) e
        order by (i.node).account_id, (i.node).region, (i.node).name collate "C", (i.node).key collate "C";
        if found and (status.facts).caveat is not null then
            raise notice '%', (status.facts).caveat;
        end if;
    end loop;

    if not_synced <> '{}' then
        raise notice 'Left out because their own tables are not synced: %.', array_to_string(not_synced, ', ');
    end if;
    raise notice 'Not seen: policies, application code and unsynced accounts. The graph was built at %.',
        (select to_char(max(finished_at) at time zone 'UTC', 'YYYY-MM-DD HH24:MI "UTC"') from awsrel_history);
end
$$;

comment on function awsrel_unused_body is 'The resources that nothing uses.';
