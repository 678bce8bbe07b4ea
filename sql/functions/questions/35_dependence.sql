-- Following dependence: which resources suffer when others are lost, how badly, and by what route.
-- `impact`, `needs` and `plan` are all made of awsrel_spread.

-- Lower is worse. `none` is for what is linked but not affected.
create function awsrel_effect_rank(effect text) returns integer immutable
return array_position(
    array['breaks', 'stops_receiving', 'cannot_launch', 'degraded', 'named_in_policy', 'none'], effect
);

-- What befalls a dependant, by its kind of dependence and what befell the resource that it needs.
-- A pair that is not here has no effect, and the walk stops there: nothing follows from `degraded`, for example.
-- `breaks_within` is reported as `breaks`: something inside a VPC does, but the VPC's resources are not all listed.
create function awsrel_consequences() returns table (kind text, cause text, effect text) immutable
begin atomic
    values
        ('breaks',          'gone',            'breaks'),
        ('breaks',          'breaks',          'breaks'),
        ('listens_to',      'gone',            'breaks'),
        ('listens_to',      'breaks',          'breaks'),
        ('listens_to',      'stops_receiving', 'stops_receiving'),
        ('admits',          'gone',            'stops_receiving'),
        ('stops_receiving', 'gone',            'stops_receiving'),
        ('stops_receiving', 'breaks',          'stops_receiving'),
        ('stops_receiving', 'stops_receiving', 'stops_receiving'),
        ('launched_from',   'gone',            'cannot_launch'),
        ('launched_from',   'breaks',          'breaks'),
        ('launched_from',   'cannot_launch',   'cannot_launch'),
        ('cannot_launch',   'gone',            'cannot_launch'),
        ('cannot_launch',   'breaks',          'cannot_launch'),
        ('cannot_launch',   'cannot_launch',   'cannot_launch'),
        ('degraded',        'gone',            'degraded'),
        ('degraded',        'breaks',          'degraded'),
        ('sends_to',        'gone',            'stops_receiving'),
        ('sends_to',        'breaks',          'stops_receiving'),
        ('sends_to',        'stops_receiving', 'stops_receiving'),
        ('serves',          'gone',            'breaks'),
        ('serves',          'breaks',          'breaks'),
        ('serves_within',   'gone',            'breaks_within'),
        ('owns',            'gone',            'breaks'),
        ('mention',         'gone',            'none');
end;

-- The kind of dependence that a field gives: a section of catalog/questions/effects.toml.
create function awsrel_dependence_kind(holder_table text, source_column text, needed_table text)
returns table (kind text) stable
begin atomic
    select coalesce(
        (
            select case
                when source_column like any(f.launched_from) then 'launched_from'
                when source_column like any(f.listens_to) then 'listens_to'
                when source_column like any(f.admits) then 'admits'
                when source_column like any(f.breaks) then 'breaks'
                when source_column like any(f.stops_receiving) then 'stops_receiving'
                when source_column like any(f.cannot_launch) then 'cannot_launch'
                when source_column like any(f.degraded) then 'degraded'
            end
            from awsrel_table_facts f
            where f.table_name = holder_table
        ),
        (select f.effect_of_loss from awsrel_table_facts f where f.table_name = needed_table),
        'breaks'
    );
end;

-- One way in which two resources depend on each other, as seen from the resource at `from_key`.
create type awsrel_dependence as (
    from_key text,
    node awsrel_node,
    kind text,
    direction text,  -- outgoing if the resource at from_key holds the reference
    source_table text,
    source_column text,
    meaning text,
    implied text,
    vanished boolean,
    fields text[]
);

create type awsrel_pair as (dependant_key text, needed_key text);

-- The resources that depend directly on those of the frontier or, with `backwards`, that those depend on.
create function awsrel_dependences(
    frontier awsrel_node[], backwards boolean, mentions boolean, max_rows bigint, picked text,
    out dependences awsrel_dependence[], out cut boolean
)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
declare
    holder_depends constant text[] := array['uses', 'mutual'] || case when mentions then array['mention'] end;
    target_depends constant text[] := '{used_by, mutual, sends_to, serves, serves_within, owns}';
    incoming constant text[] := case when backwards then target_depends else holder_depends end;
    outgoing constant text[] := case when backwards then holder_depends else target_depends end;
    tables constant jsonb := (select jsonb_object_agg(key, table_name) from unnest(frontier));
begin
    with links as materialized (
        select s.*, false as vanished
        from awsrel_step(frontier, incoming, outgoing, max_rows, picked, with_implied => true) s
        union all
        select v.*, false, supplies, null, null, true
        from awsrel_vanished_step(frontier, picked) v
        cross join lateral (
            select awsrel_supplies(f, v.source_column) as supplies from awsrel_table_facts f
            where f.table_name = v.source_table
        ) field
        where awsrel_is_wanted(v.meaning, supplies, case v.direction when 'incoming' then incoming else outgoing end)
    ), steps as (
        select *, (direction = 'incoming') <> backwards as holder_is_dependant from links
    ), kinds as (
        select s.*,
               case
                   when s.meaning = 'mention' then 'mention'
                   when s.meaning = 'uses' and not s.holder_is_dependant then s.supplies
                   else by_field.kind
               end as kind
        from steps s
        cross join awsrel_dependence_kind(
            s.source_table, s.source_column, case when backwards then (s.node).table_name else tables ->> s.from_key end
        ) by_field
        offset 0
    ), with_best_rows as (
        select from_key collate "C", (node).key collate "C", kind collate "C", direction, source_table, source_column,
               meaning, implied, vanished, holder_is_dependant,
               first_value(node) over (
                   partition by (node).key collate "C" order by (node).rank, (node).table_name collate "C", (node).cq_id
               ) as node
        from kinds
    ), best as (
        -- Where each names the other, the dependant's own reference is the better reason.
        select distinct on (key, from_key, kind)
               from_key, node, kind, direction, source_table, source_column, meaning, implied, vanished,
               case direction
                   when 'incoming' then array_agg(field) filter (where direction = 'incoming') over same_kind
                   else array_agg(field) filter (where direction = 'outgoing') over same_kind
               end as fields
        from with_best_rows, lateral (select source_table || '.' || source_column as field) named
        window same_kind as (partition by key, from_key, kind)
        order by key, from_key, kind, vanished, implied is not null, not holder_is_dependant,
                 awsrel_link_rank(row(direction, source_table, source_column, meaning)) collate "C"
    )
    select array(
               select row(
                   from_key, node, kind, direction, source_table, source_column, meaning, implied, vanished,
                   case when cardinality(fields) = 1 then fields
                        else array(select distinct field collate "C" from unnest(fields) field order by 1) end
               )::awsrel_dependence
               from best
           ),
           exists (select from links where links.cut)
    into dependences, cut;
end
$$;

-- A resource that a walk has reached in one state.
create type awsrel_arrival as (
    start_key text,
    key text,
    state text,  -- what befalls this resource: an effect, or `gone`
    effect text,  -- the same, except that walking backwards it is what then befalls the start
    depth integer,
    chain text[],
    came_by awsrel_dependence
);

-- Names an arrival within its walk. Without a state and an effect, it stands for every arrival at the resource.
create function awsrel_mark(walk text, key text, state text default '', effect text default '') returns text immutable
return state || E'\t' || effect || E'\t' || walk || E'\t' || key;

-- The arrivals one step beyond `frontier` that have no mark among the `earlier` ones. This reads no table.
create function awsrel_advance(
    frontier awsrel_arrival[], dependences awsrel_dependence[], earlier text[],
    backwards boolean, separately boolean, past_effects boolean
)
returns awsrel_arrival[]
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_nestloop = off set enable_mergejoin = off as $$
begin
    return array(
        with moves as (
            select kind, case when backwards then effect else cause end as before,
                   case when backwards then cause else effect end as after
            from awsrel_consequences()
        ), onward as (
            -- In the select list, unnest does not copy the many rows that are passed over.
            select d from (select unnest(dependences) as d) known
            where (d).from_key in (select key from unnest(frontier)) is true
        ), reached as (
            select case when separately then f.start_key else '' end as walk, f.start_key, (d).node.key, next.state,
                   case when backwards then f.effect else replace(next.state, '_within', '') end as effect,
                   f.depth + 1 as depth, f.chain, d as came_by
            from unnest(frontier) f
            join onward on (d).from_key = f.key
            left join moves m on (m.kind, m.before) = ((d).kind, f.state)
            cross join lateral (select coalesce(m.after, case when past_effects then 'none' end) as state) next
            where next.state is not null
            offset 0
        )
        select distinct on (key collate "C", walk collate "C", state collate "C", effect collate "C")
               row(start_key, key, state, effect, depth, chain || ((came_by).node).identifier, came_by)::awsrel_arrival
        from reached
        where not exists (
            select from unnest(array[awsrel_mark(walk, key), awsrel_mark(walk, key, state, effect)]) mark
            where mark in (select unnest(earlier)) is true
        )
        order by key collate "C", walk collate "C", state collate "C", effect collate "C",
                 (came_by).vanished, (came_by).implied is not null, (came_by).from_key collate "C",
                 start_key collate "C", (came_by).direction = case when backwards then 'incoming' else 'outgoing' end,
                 (came_by).kind
    );
end
$$;

-- A cut answer keeps the nearest resources, so that every route is whole.
create function awsrel_nearest(arrivals awsrel_arrival[], separately boolean, max_rows integer)
returns awsrel_arrival[] stable
return array(
    select arrival
    from (
        select arrival, dense_rank() over (order by nearest, worst_rank, key collate "C", walk) as place
        from (
            select a as arrival, a.key, walk, min(a.depth) over resource as nearest,
                   min(awsrel_effect_rank(a.effect)) over resource as worst_rank
            from unnest(arrivals) a, lateral (select case when separately then a.start_key end as walk) own
            where a.depth > 0
            window resource as (partition by a.key collate "C", walk collate "C")
        ) ranked
    ) numbered
    where place <= max_rows
);

-- What is affected if the starts are lost, breadth first: one row for each effect on each resource, with a shortest
-- route that causes it. Each resource's links are read once, however many starts reach it.
create function awsrel_spread(
    starts awsrel_node[],
    picked text,
    separately boolean default false,  -- answer for each start by itself, not for all of them together
    backwards boolean default false,  -- find instead the resources whose loss would affect the starts
    without_resources text[] default '{}',  -- keys that are neither listed nor walked through
    without_links awsrel_pair[] default '{}',
    mentions boolean default false,
    past_effects boolean default false,  -- go on where the effect stops, and give such resources the effect `none`
    max_depth integer default null,
    max_rows integer default 1000000
)
returns table (
    start_key text, node awsrel_node, effect text, depth integer, parent_key text, chain text[],
    direction text, source_table text, source_column text, meaning text, implied text, vanished boolean, fields text[],
    is_worst boolean,  -- true in one row for each resource, or for each start and resource
    cut text  -- why there may be more
)
language plpgsql stable set plan_cache_mode = force_generic_plan set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    last_depth constant integer := least(max_depth, awsrel_max_depth());
    frontier awsrel_arrival[];
    arrivals awsrel_arrival[];
    marks text[] := '{}';
    unread awsrel_node[] := starts;
    read_keys text[] := '{}';
    dependences awsrel_dependence[] := '{}';
    level record;
    why_cut text;
begin
    perform awsrel_require(last_depth >= 1, 'The depth must be at least 1.'),
            awsrel_require(max_rows >= 1, 'The limit must be at least 1.');
    frontier := array(
        select distinct on (s.key, state)
               row(s.key, s.key, state, replace(state, '_within', ''), 0, array[s.identifier], null)::awsrel_arrival
        from unnest(starts) s
        cross join (
            select distinct case when backwards then c.effect else 'gone' end as state from awsrel_consequences() c
        ) first
        order by s.key, state, s.rank
    );
    arrivals := frontier;

    for step in 1 .. last_depth + 1 loop
        if unread <> '{}' then
            level := awsrel_dependences(
                unread, backwards => backwards, mentions => mentions, max_rows => awsrel_rows_to_read(max_rows),
                picked => picked
            );
            read_keys := read_keys || array(select key from unnest(unread));
            dependences := dependences || array(
                select d
                from (select unnest(level.dependences) as d) found
                where (d).node.key in (select unnest(without_resources)) is not true
                    and (
                        case when backwards then (d).from_key else (d).node.key end,
                        case when backwards then (d).node.key else (d).from_key end
                    ) in (select * from unnest(without_links)) is not true
            );
            why_cut := case when level.cut then awsrel_limit_words(max_rows) end;
        end if;
        marks := marks || array(
            -- Nothing can be added to what is known of a start, or of a resource that breaks.
            select case when f.depth = 0 or f.state = 'breaks' and not backwards then awsrel_mark(walk, f.key)
                        else awsrel_mark(walk, f.key, f.state, f.effect) end
            from unnest(frontier) f, lateral (select case when separately then f.start_key else '' end as walk) own
        );
        frontier := awsrel_advance(
            frontier, dependences, earlier => marks,
            backwards => backwards, separately => separately, past_effects => past_effects
        );
        exit when frontier = '{}';
        if step > last_depth then
            why_cut := format('it stops at depth %s', last_depth);
            exit;
        end if;
        arrivals := arrivals || frontier;
        if cardinality(arrivals) > max_rows and exists (
            select distinct case when separately then start_key end, key from unnest(arrivals) where depth > 0
            offset max_rows
        ) then
            why_cut := awsrel_limit_words(max_rows);
        end if;
        exit when why_cut is not null;
        unread := array(
            select distinct on (f.key collate "C") (f.came_by).node
            from unnest(frontier) f
            where f.key in (select unnest(read_keys)) is not true
                -- What AWS owns needs nothing of yours, and a managed policy has rows in every account.
                and (backwards and awsrel_arn_part(f.key, 'account') = 'aws') is not true
                and (past_effects or f.state in (
                    select case when backwards then c.effect else c.cause end from awsrel_consequences() c
                ))
        );
    end loop;

    perform awsrel_note_cut(why_cut);
    if why_cut is not null then
        arrivals := awsrel_nearest(arrivals, separately, max_rows);
    end if;
    return query
    select a.start_key, (a.came_by).node, case when backwards and a.state <> 'gone' then 'none' else a.effect end,
           a.depth, (a.came_by).from_key, a.chain, (a.came_by).direction, (a.came_by).source_table,
           (a.came_by).source_column, (a.came_by).meaning, (a.came_by).implied, (a.came_by).vanished,
           (a.came_by).fields,
           row_number() over (
               partition by a.key collate "C", case when separately then a.start_key end collate "C"
               order by a.state <> 'gone', awsrel_effect_rank(a.effect), a.depth
           ) = 1,
           why_cut
    from unnest(arrivals) a
    where a.depth > 0;
end
$$;
