-- Walking the graph. Frontiers are arrays, whose size the planner cannot know, so these queries never join two sets:
-- each looks rows up by index, tests membership by hash (`in ... is true`), or groups.
-- Where one hub has most of the edges, the statistics would have every lookup scan the table: hence enable_seqscan.

create type awsrel_link as (direction text, source_table text, source_column text, meaning text);

-- Sorts first the best reason to give: a use before a mention, and the resource's own field before a part's.
create function awsrel_link_rank(link awsrel_link) returns text immutable
return (link.meaning = 'mention')::int::text || (link.source_column = '_cq_parent_id')::int::text
    || (10000 + length(link.source_table))::text || (10000 + length(link.source_column))::text
    || link.source_table || link.source_column;

create type awsrel_hop as (
    depth integer,
    from_key text,
    node awsrel_node,
    direction text,  -- outgoing if the resource at from_key holds the reference
    source_table text,
    source_column text,
    meaning text,
    fields text[],  -- every table.column that links the two in this direction
    chain text[]
);

-- The edges between some resources and others, one row each, that have one of the meanings wanted in their direction.
-- An edge whose far end is a record or a listing has the meaning `record`. Past `max_rows` far rows, `cut` is set.
create function awsrel_step(frontier awsrel_node[], incoming text[], outgoing text[], max_rows bigint, picked text)
returns table (
    from_key text, node awsrel_node, direction text, source_table text, source_column text, meaning text, cut boolean
)
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
begin
    return query
    with members as materialized (
        select distinct * from awsrel_members(frontier, picked)
    ), ends as (
        select m.key, e.*
        from members m
        cross join lateral (
            select 'outgoing' as direction, e.source_table, e.source_column,
                   e.target_table as far_table, e.target_cq_id as far_id, e.target_identifier as named
            from awsrel_edges(picked) e
            where outgoing <> '{}' and (e.source_cq_id, e.source_table) = (m.cq_id, m.table_name)
            union all
            select 'incoming', e.source_table, e.source_column, e.source_table, e.source_cq_id, null
            from awsrel_edges(picked) e
            where incoming <> '{}' and (e.target_cq_id, e.target_table) = (m.cq_id, m.table_name)
            offset 0
        ) e
        where (m.key, e.far_table, e.far_id) in (select * from members) is not true
    ), meant as (
        select e.*,
               case when e.far_table in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
                    then 'record'
                    else coalesce(
                        (select awsrel_meaning(f, e.source_column) from awsrel_table_facts f
                         where f.table_name = e.source_table),
                        'uses'
                    ) end as meaning
        from ends e
        offset 0
    ), far_rows as materialized (
        select far_table, far_id, min(named) as named, array_agg(key) as keys,
               array_agg(row(direction, source_table, source_column, meaning)::awsrel_link) as links
        from meant
        where meaning = any(case direction when 'incoming' then incoming else outgoing end)
        group by far_id, far_table
        order by far_id, far_table
        limit max_rows + 1
    )
    select link.key, owner, link.direction, link.source_table, link.source_column, link.meaning,
           coalesce((select count(*) from far_rows) > max_rows, false)
    from far_rows r
    cross join awsrel_owner(r.far_table, r.far_id, r.named, picked) owner
    cross join unnest(r.keys, r.links) as link (key, direction, source_table, source_column, meaning)
    where link.key <> owner.key;
end
$$;

-- One level of a breadth-first walk: each resource not yet `seen`, from one of the frontier, once in each direction.
create function awsrel_next(
    frontier awsrel_node[], seen text[], incoming text[], outgoing text[], max_rows bigint, picked text,
    out hops awsrel_hop[], out nodes awsrel_node[], out cut boolean
)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
    with steps as materialized (
        select * from awsrel_step(frontier, incoming, outgoing, max_rows, picked)
    ), ranked as (
        select s.*,
               first_value(s.from_key) over (reached order by s.meaning = 'mention', s.from_key collate "C") as parent,
               first_value(s.node) over (
                   reached order by (s.node).rank, (s.node).table_name collate "C", (s.node).cq_id
               ) as best,
               row_number() over (
                   partition by (s.node).key collate "C", s.from_key collate "C", s.direction
                   order by awsrel_link_rank(row(s.direction, s.source_table, s.source_column, s.meaning)) collate "C"
               ) as place
        from steps s
        where (s.node).key in (select unnest(seen)) is not true
        window reached as (partition by (s.node).key collate "C")
    ), chosen as (
        select row(
                   null, from_key, best, direction,
                   min(source_table) filter (where place = 1),
                   min(source_column) filter (where place = 1),
                   min(meaning) filter (where place = 1),
                   array_agg(distinct source_table || '.' || source_column collate "C"),
                   null
               )::awsrel_hop as hop,
               row_number() over (partition by best) = 1 as is_first
        from ranked
        where from_key = parent
        group by best, from_key, direction
    )
    select coalesce(array_agg(hop), '{}'),
           coalesce(array_agg((hop).node) filter (where is_first), '{}'),
           exists (select from steps where steps.cut)
    into hops, nodes, cut
    from chosen;
end
$$;

-- No walk goes further from its start.
create function awsrel_max_depth() returns integer immutable return 200;

-- The resources within `max_depth` steps, nearest first. `cut` says why there may be more that were asked for:
-- with `whole`, those are all that can be reached.
create function awsrel_walk(
    starts awsrel_node[], incoming text[], outgoing text[], max_depth integer, whole boolean, max_rows integer,
    picked text, out hops awsrel_hop[], out cut text
)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    frontier awsrel_node[] := starts;
    seen text[] := array[(starts[1]).key];
    chains jsonb := jsonb_build_object((starts[1]).key, array[(starts[1]).identifier]::text);
    last_depth integer := least(max_depth, awsrel_max_depth());
    level record;
    kept awsrel_hop[];
begin
    perform awsrel_require(max_depth >= 1, 'The depth must be at least 1.'),
            awsrel_require(max_rows >= 1, 'The limit must be at least 1.');
    hops := '{}';
    for step in 1 .. last_depth + (whole or max_depth > last_depth)::int loop
        -- Several rows can be one resource, and many will have been seen.
        level := awsrel_next(frontier, seen, incoming, outgoing, 2 * max_rows::bigint + 5000, picked);
        if step > last_depth then
            cut := case when level.cut or level.hops <> '{}' then format('it stops at depth %s', last_depth) end;
            exit;
        end if;
        kept := array(
            select row(
                step, h.from_key, h.node, h.direction, h.source_table, h.source_column, h.meaning, h.fields,
                (chains ->> h.from_key)::text[] || (h.node).identifier
            )::awsrel_hop
            from unnest(level.hops) h
            order by h.direction desc, (h.node).table_name collate "C", (h.node).name collate "C",
                     (h.node).key collate "C"
            limit max_rows - cardinality(hops)
        );
        hops := hops || kept;
        if level.cut or cardinality(kept) < cardinality(level.hops) then
            cut := format('it reached the limit of %s', max_rows);
            exit;
        end if;
        exit when kept = '{}';
        frontier := level.nodes;
        seen := seen || array(select key from unnest(frontier));
        chains := (select jsonb_object_agg((h.node).key, h.chain::text) from unnest(kept) h);
    end loop;
end
$$;
