-- How two resources are connected.

-- One end of a search for a path.
create type awsrel_side as (
    is_first boolean, frontier awsrel_node[], seen text[], hops awsrel_hop[], depth integer, weight bigint
);

-- Roughly how much work the next level from these resources is.
create function awsrel_weight(frontier awsrel_node[], picked text) returns bigint
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
begin
    return cardinality(frontier) + (
        select count(*)
        from (
            select from unnest(frontier[:2000]) n, awsrel_own_rows(n, picked) own
            cross join lateral (
                select from aws_resource_relationships e where e.target_cq_id = own.cq_id offset 0
            ) e
            limit 2000
        ) edges
    );
end
$$;

-- Nothing walks into a record, so a search from one must move first.
create function awsrel_start_side(starts awsrel_node[], is_first boolean, picked text) returns awsrel_side stable
return row(
    is_first, starts, array[(starts[1]).key], '{}', 0,
    case when (starts[1]).is_record then 0 else awsrel_weight(starts, picked) end
)::awsrel_side;

-- The hops from a walk's start to one of its resources.
create function awsrel_route(hops awsrel_hop[], last_key text) returns awsrel_hop[]
language plpgsql stable as $$
declare
    route awsrel_hop[] := '{}';
    hop awsrel_hop;
begin
    loop
        select * into hop from unnest(hops) h where (h.node).key = last_key
        order by h.meaning = 'mention', h.meaning = 'used_by', h.direction desc;
        if not found then
            return route;
        end if;
        route := hop || route;
        last_key := hop.from_key;
    end loop;
end
$$;

create function awsrel_first_hop(node awsrel_node) returns awsrel_hop immutable
return row(0, null, node, null, null, null, null, null, null)::awsrel_hop;

-- A shortest connection, in either direction of each link, or NULL if there is none. Its first hop is `a` itself.
-- The search goes out from both ends, always from the one with less to read.
create function awsrel_connection(a awsrel_node[], b awsrel_node[], max_rows integer, picked text) returns awsrel_hop[]
language plpgsql stable as $$
declare
    meanings constant text[] := '{uses, used_by, mutual, mention}';
    exhausted constant bigint := 1e18;
    near awsrel_side := awsrel_start_side(a, true, picked);
    far awsrel_side := awsrel_start_side(b, false, picked);
    other awsrel_side;
    level record;
    meeting text;
    route awsrel_hop[];
    back awsrel_hop[];
    hop awsrel_hop;
begin
    meeting := case when near.seen = far.seen then near.seen[1] end;

    while meeting is null loop
        if far.weight < near.weight then
            other := near; near := far; far := other;
        end if;
        perform awsrel_require(near.weight < exhausted, format(
                    'The search was cut at its limit of %s resources, so a path may exist. Raise the limit.', max_rows
                )),
                awsrel_require(near.depth + far.depth < awsrel_max_depth(), format(
                    'The search was cut at %s steps, so a longer path may exist.', awsrel_max_depth()
                ));
        level := awsrel_next(near.frontier, near.seen, meanings, max_rows, picked, with_implied => true);
        meeting := (
            select min(n.key collate "C") from unnest(level.nodes) n where n.key in (select unnest(far.seen)) is true
        );
        if meeting is null and (level.cut or cardinality(near.seen) + cardinality(level.nodes) > max_rows) then
            near.weight := exhausted;  -- the other end may still settle it
        elsif level.nodes = '{}' then
            return null;
        else
            near.hops := near.hops || level.hops;
            near.frontier := level.nodes;
            near.seen := near.seen || array(select n.key from unnest(level.nodes) n);
            near.depth := near.depth + 1;
            near.weight := case when meeting is null then awsrel_weight(near.frontier, picked) end;
        end if;
    end loop;

    if not near.is_first then
        other := near; near := far; far := other;
    end if;
    route := awsrel_first_hop(a[1]) || awsrel_route(near.hops, meeting);
    back := awsrel_route(far.hops, meeting);
    -- The second half was walked backwards, so each of its hops leads to the resource before it.
    for i in reverse cardinality(back) .. 1 loop
        hop := back[i];
        hop.node := coalesce(back[i - 1].node, b[1]);
        hop.direction := case hop.direction when 'incoming' then 'outgoing' else 'incoming' end;
        route := route || hop;
    end loop;
    return route;
end
$$;

-- The route by which `a` depends on `b`, as `needs` would list it, and the effect on `a` of losing `b`.
create function awsrel_dependence_route(
    a awsrel_node[], b awsrel_node[], max_rows integer, picked text, out route awsrel_hop[], out effect text
)
language plpgsql stable as $$
#variable_conflict use_column
declare
    is_cut boolean;
begin
    with recursive needed as materialized (
        select * from awsrel_spread(a, picked, backwards => true, max_rows => max_rows)
    ), steps as (
        select * from needed where (node).key = (b[1]).key and is_worst and effect <> 'none'
        union all
        select before.*
        from steps s
        cross join lateral (
            select * from needed n where (n.node).key = s.parent_key and n.chain = s.chain[:s.depth] limit 1
        ) before
    )
    select awsrel_first_hop(a[1]) || array_agg(
               row(depth, parent_key, node, direction, source_table, source_column, meaning, fields, implied)
                   ::awsrel_hop
               order by depth
           ),
           min(effect) filter (where (node).key = (b[1]).key),
           exists (select from needed where cut is not null)
    into route, effect, is_cut
    from steps;
    if effect is null then
        perform awsrel_require(not is_cut, format(
            'The search was cut at its limit of %s resources, so a path may exist. Raise the limit.', max_rows
        ));
        route := null;
    end if;
end
$$;

create function awsrel_depends(a awsrel_node[], b awsrel_node[], picked text) returns boolean stable
return exists (
    select from awsrel_spread(a, picked, backwards => true) where (node).key = (b[1]).key and effect <> 'none'
);

-- The resources of a connection at which dependence turns round: both sides need them, or they need both sides.
create function awsrel_turning_points(route awsrel_hop[]) returns text[] immutable
return array(
    select key
    from (
        select (node).key, leads_to_need, lead(leads_to_need) over (order by ordinality) as next_leads_to_need
        from unnest(route) with ordinality,
             lateral (select (direction = 'outgoing') <> (meaning = 'used_by') as leads_to_need) way
        where meaning <> 'mutual'
    ) hops
    where leads_to_need <> next_leads_to_need
);

create function awsrel_called(node awsrel_node) returns text stable
return awsrel_plain(awsrel_type_name(node.table_name) || ' ' || coalesce(node.name, node.identifier));

create function awsrel_path_body(
    a text, b text, in_account text default null, in_region text default null, in_table text default null,
    sync_group text default null, max_rows integer default 50000, directed boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, step integer,
    direction text, source_table text, source_column text, meaning text, fields text[], id text, implied text,
    shared boolean, effect text
)
language plpgsql stable set work_mem = '64MB' as $$
declare
    first_end awsrel_node[];
    second_end awsrel_node[];
    route awsrel_hop[];
    effect_on_first text;
    shared_keys text[] := '{}';
begin
    perform awsrel_begin(sync_group), awsrel_note_absent_children();
    perform awsrel_require(max_rows >= 1, 'The limit must be at least 1.');
    first_end := awsrel_resolve(a, in_account, in_region, in_table, sync_group, true);
    second_end := awsrel_resolve(b, in_account, in_region, in_table, sync_group, true);

    if directed and (first_end[1]).key <> (second_end[1]).key then
        select d.route, d.effect into route, effect_on_first
        from awsrel_dependence_route(first_end, second_end, max_rows, sync_group) d;
        if route is null then
            raise notice 'No chain of dependence leads from % to %.%',
                awsrel_called(first_end[1]), awsrel_called(second_end[1]),
                case when awsrel_depends(second_end, first_end, sync_group)
                     then ' The second depends on the first: name them the other way round.' else '' end;
        end if;
    else
        route := awsrel_connection(first_end, second_end, max_rows, sync_group);
        shared_keys := awsrel_turning_points(route);
        if route is null then
            raise notice 'No chain of references connects % and %.',
                awsrel_called(first_end[1]), awsrel_called(second_end[1]);
        elsif shared_keys <> '{}' and (
            awsrel_depends(first_end, second_end, sync_group) or awsrel_depends(second_end, first_end, sync_group)
        ) then
            shared_keys := '{}';
            raise notice 'One of the two also depends on the other, by a route that --directed shows.';
        elsif shared_keys <> '{}' then
            raise notice 'Neither depends on the other. They are only connected through %.', awsrel_some(array(
                select awsrel_called(h.node) from unnest(route) h where (h.node).key = any(shared_keys)
            ));
        end if;
    end if;

    return query
    select (h.node).table_name, (h.node).cq_id, (h.node).identifier, (h.node).name, (h.node).account_id,
           (h.node).region, (h.node).missing, h.ordinality::int - 1, h.direction, h.source_table, h.source_column,
           h.meaning, h.fields, (h.node).key, h.implied, (h.node).key = any(shared_keys),
           case when h.ordinality = cardinality(route) then effect_on_first end
    from unnest(route) with ordinality h
    order by h.ordinality;
end
$$;

comment on function awsrel_path_body is 'A shortest connection between two resources, or how one depends on the other.';
