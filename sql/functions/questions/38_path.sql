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
            select from unnest(frontier[:2000]) n, awsrel_twins(n, picked) twin
            cross join lateral (
                select from aws_resource_relationships e where e.target_cq_id = twin.cq_id offset 0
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

-- A shortest connection, in either direction of each edge. It searches from both ends, always from the lighter one.
create function awsrel_path_body(
    a text, b text, in_account text default null, in_region text default null, in_table text default null,
    sync_group text default null, max_rows integer default 50000
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, step integer,
    direction text, source_table text, source_column text, meaning text, fields text[], id text
)
language plpgsql stable set work_mem = '64MB' as $$
declare
    meanings constant text[] := '{uses, used_by, mutual, mention}';
    exhausted constant bigint := 1e18;
    ends awsrel_node[];
    near awsrel_side;
    far awsrel_side;
    other awsrel_side;
    level record;
    meeting text;
    route awsrel_hop[];
    back awsrel_hop[];
begin
    perform awsrel_begin(sync_group), awsrel_require(max_rows >= 1, 'The limit must be at least 1.');
    near := awsrel_start_side(awsrel_resolve(a, in_account, in_region, in_table, sync_group, true), true, sync_group);
    far := awsrel_start_side(awsrel_resolve(b, in_account, in_region, in_table, sync_group, true), false, sync_group);
    ends := array[near.frontier[1], far.frontier[1]];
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
        level := awsrel_next(near.frontier, near.seen, meanings, meanings, max_rows, sync_group);
        meeting := (
            select min(n.key collate "C") from unnest(level.nodes) n where n.key in (select unnest(far.seen)) is true
        );
        if meeting is null and (level.cut or cardinality(near.seen) + cardinality(level.nodes) > max_rows) then
            near.weight := exhausted;  -- the other end may still settle it
        elsif level.nodes = '{}' then
            raise notice 'No chain of references connects the two.';
            return;
        else
            near.hops := near.hops || level.hops;
            near.frontier := level.nodes;
            near.seen := near.seen || array(select n.key from unnest(level.nodes) n);
            near.depth := near.depth + 1;
            near.weight := case when meeting is null then awsrel_weight(near.frontier, sync_group) end;
        end if;
    end loop;

    if not near.is_first then
        other := near; near := far; far := other;
    end if;
    route := awsrel_route(near.hops, meeting);
    back := awsrel_route(far.hops, meeting);
    return query
    with steps (position, node, direction, hop) as (
        select 0, ends[1], null, null::awsrel_hop
        union all
        select i, route[i].node, route[i].direction, route[i] from generate_subscripts(route, 1) i
        union all
        -- The second half was walked backwards, so each of its hops leads to the resource before it.
        select 2 * awsrel_max_depth() + 1 - i, coalesce(back[i - 1].node, ends[2]),
               case back[i].direction when 'incoming' then 'outgoing' else 'incoming' end, back[i]
        from generate_subscripts(back, 1) i
    )
    select (s.node).table_name, (s.node).cq_id, (s.node).identifier, (s.node).name, (s.node).account_id,
           (s.node).region, (s.node).missing, row_number() over (order by s.position)::int - 1, s.direction,
           (s.hop).source_table, (s.hop).source_column, (s.hop).meaning, (s.hop).fields, (s.node).key
    from steps s
    order by s.position;
end
$$;

comment on function awsrel_path_body is 'A shortest connection between two resources.';
