-- Walking the graph, breadth first. The frontier is the resources that were reached last. It is an array, whose size
-- the planner cannot know, so these queries never join two sets: each looks rows up by index, tests membership by
-- hash (`in ... is true`), or groups.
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
    implied text
);

-- A link without its far end.
create type awsrel_near_end as (
    key text, near_id uuid, direction text, source_table text, source_column text, meaning text, supplies text,
    implied text
);

-- The links between some resources and others, one row each. `incoming` and `outgoing` list the meanings that are
-- wanted in each direction, and may also list values of `supplies`. A link whose far end is a record or a listing
-- has the meaning `record`. If more than `max_rows` rows are at the far ends, some are left out and `cut` is set.
create function awsrel_step(
    frontier awsrel_node[], incoming text[], outgoing text[], max_rows bigint, picked text,
    with_implied boolean default false
)
returns table (
    from_key text, node awsrel_node, direction text, source_table text, source_column text, meaning text, cut boolean,
    supplies text,  -- how the target also depends on a holder that uses it: sends_to, serves, serves_within or owns
    implied text,  -- the rule that implies the link, or NULL for an edge
    near_id uuid  -- for an edge, which row of the resource at from_key it touches
)
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
declare
    gathered constant awsrel_gathered := awsrel_gather(frontier, incoming <> '{}' or with_implied, picked);
    members constant awsrel_member[] := gathered.members;
    holders constant awsrel_holders[] := array(
        select row(same_table.members, wanted.patterns)::awsrel_holders
        from (select m.table_name, array_agg(m) as members from unnest(members) m group by m.table_name) same_table
        cross join awsrel_wanted_fields(same_table.table_name, outgoing) wanted
    );
    implied_ends constant awsrel_end[] := case when with_implied then
        awsrel_implied_ends(holders, case when incoming <> '{}' then members end, picked)
            || awsrel_interface_ends(gathered, picked)
    end;
begin
    return query
    with edges as (
        select m.key, m.cq_id as near_id, 'outgoing' as direction, e.*
        from unnest(holders) h
        cross join unnest(h.members) m
        cross join lateral (
            select e.source_table, e.source_column,
                   e.target_table as far_table, e.target_cq_id as far_id, e.target_identifier as named
            from awsrel_edges(picked) e
            where (e.source_cq_id, e.source_table) = (m.cq_id, m.table_name) and e.source_column like any(h.patterns)
            offset 0
        ) e
        union all
        select key, cq_id, 'incoming', source_table, source_column, source_table, source_cq_id, null
        from unnest(gathered.referrers)
        where incoming <> '{}'
    ), ends as (
        select key, direction, source_table, source_column, far_table, far_id, named,
               null as meaning, null as supplies, null as implied, near_id
        from edges
        where (key, far_table, far_id) in (select * from unnest(members)) is not true
        union all
        select *, null from unnest(implied_ends)
    ), meant as (
        select e.key, e.near_id, e.direction, e.source_table, e.source_column, e.far_table, e.far_id, e.named,
               e.implied,
               case when e.far_table in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
                    then 'record'
                    else coalesce(e.meaning, field.meaning, 'uses') end as meaning,
               coalesce(e.supplies, field.supplies) as supplies
        from ends e
        left join lateral (
            select awsrel_meaning(f, e.source_column) as meaning, awsrel_supplies(f, e.source_column) as supplies
            from awsrel_table_facts f
            where f.table_name = e.source_table
            offset 0
        ) field on true
        offset 0
    ), far_rows as materialized (
        select far_table, far_id, min(named) as named,
               array_agg(row(
                   key, near_id, direction, source_table, source_column, meaning, supplies, implied
               )::awsrel_near_end) as links
        from meant
        where awsrel_is_wanted(meaning, supplies, case direction when 'incoming' then incoming else outgoing end)
        group by far_id, far_table
        order by far_id, far_table
        limit max_rows + 1
    )
    select link.key, owner, link.direction, link.source_table, link.source_column, link.meaning,
           coalesce((select count(*) from far_rows) > max_rows, false), link.supplies, link.implied, link.near_id
    from far_rows r
    cross join awsrel_owner(r.far_table, r.far_id, r.named, picked) owner
    cross join unnest(r.links) link
    where link.key <> owner.key;
end
$$;

-- One level of a breadth-first walk: each resource not yet `seen`, from one of the frontier, once in each direction.
create function awsrel_next(
    frontier awsrel_node[], seen text[], meanings text[], max_rows bigint, picked text,
    with_implied boolean default false, out hops awsrel_hop[], out nodes awsrel_node[], out cut boolean
)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
    with steps as materialized (
        select * from awsrel_step(frontier, meanings, meanings, max_rows, picked, with_implied)
    ), ranked as (
        select s.*,
               first_value(s.from_key) over (reached order by s.meaning = 'mention', s.from_key collate "C") as parent,
               first_value(s.node) over (
                   reached order by (s.node).rank, (s.node).table_name collate "C", (s.node).cq_id
               ) as best,
               row_number() over (
                   partition by (s.node).key collate "C", s.from_key collate "C", s.direction
                   order by s.meaning = 'mention', s.implied is not null,
                            awsrel_link_rank(row(s.direction, s.source_table, s.source_column, s.meaning)) collate "C"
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
                   min(implied) filter (where place = 1)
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

create function awsrel_limit_words(max_rows integer) returns text immutable
return 'it reached the limit of ' || max_rows::text;

-- How many rows one step may read, for an answer of so many resources. Several rows can be one resource, and many
-- will have been reached already.
create function awsrel_rows_to_read(max_rows integer) returns bigint immutable return 2 * max_rows::bigint + 5000;

-- The resources within `max_depth` links, in either direction and nearest first. `cut` says why some are left out.
create function awsrel_walk(
    starts awsrel_node[], meanings text[], max_depth integer, max_rows integer, picked text,
    with_implied boolean default false, out hops awsrel_hop[], out cut text
)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    frontier awsrel_node[] := starts;
    seen text[] := array[(starts[1]).key];
    last_depth integer := least(max_depth, awsrel_max_depth());
    level record;
    kept awsrel_hop[];
begin
    perform awsrel_require(max_depth >= 1, 'The depth must be at least 1.'),
            awsrel_require(max_rows >= 1, 'The limit must be at least 1.');
    hops := '{}';
    for step in 1 .. last_depth + (max_depth > last_depth)::int loop
        level := awsrel_next(frontier, seen, meanings, awsrel_rows_to_read(max_rows), picked, with_implied);
        if step > last_depth then
            cut := case when level.cut or level.hops <> '{}' then format('it stops at depth %s', last_depth) end;
            exit;
        end if;
        kept := array(
            select row(
                step, h.from_key, h.node, h.direction, h.source_table, h.source_column, h.meaning, h.fields, h.implied
            )::awsrel_hop
            from unnest(level.hops) h
            order by h.direction desc, (h.node).table_name collate "C", (h.node).name collate "C",
                     (h.node).key collate "C"
            limit max_rows - cardinality(hops)
        );
        hops := hops || kept;
        if level.cut or cardinality(kept) < cardinality(level.hops) then
            cut := awsrel_limit_words(max_rows);
            exit;
        end if;
        exit when kept = '{}';
        frontier := level.nodes;
        seen := seen || array(select key from unnest(frontier));
    end loop;
end
$$;
