-- The graph as nodes and links, for export and draw.

-- The rows that stand for the resources of an account or region. `tagged`, unless NULL, lists the only ones wanted.
create function awsrel_rows_in(in_account text, in_region text, tagged text[], records boolean, picked text)
returns table (table_name text, cq_id uuid) stable
begin atomic
    select r.table_name collate "default", r.cq_id
    from awsrel_rows(picked) r
    where awsrel_is_in(r.account_id, r.region, null, in_account, in_region)
        and (tagged is null or r.table_name || '/' || r.cq_id in (select unnest(tagged)) is true)
        and r.table_name in (
            select table_name from awsrel_table_facts where role = 'resource' or records and role = 'record'
        ) is true;
end;

-- Returns the nodes, then the links. The scope is a resource's neighbourhood, or everything, or the resources of an
-- account, a region or a tag. Those come with the other ends of their links, for which `in_scope` is false.
create function awsrel_graph_body(
    resource text default null, max_depth integer default null, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default null,
    records boolean default false, tags text[] default null, with_implied boolean default false
)
returns table (
    element text, id text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text,
    missing boolean, depth integer, source_table text, source_column text, meaning text, target_id text,
    target_table text, target_cq_id uuid, target_identifier text, target_name text, truncated boolean,
    in_scope boolean, implied text
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    walked constant text[] := '{uses, used_by, mutual, mention}';
    meanings constant text[] := walked || case when records then array['record'] end;
    is_part constant boolean := resource is null and num_nonnulls(in_account, in_region, tags) > 0;
    tagged text[];
    starts awsrel_node[];
    walk record;
    near awsrel_hop[];
    cut text;
begin
    in_account := awsrel_account_id(in_account);
    perform awsrel_begin(picked),
            awsrel_require(coalesce(max_rows, 1) >= 1, 'The limit must be at least 1.'),
            awsrel_require(resource is not null or num_nonnulls(in_table, max_depth) = 0,
                           '--table and --depth apply only to a resource. Name one.'),
            awsrel_require(resource is null or tags is null, 'Give a resource or --tag, not both.');
    if tags is not null then
        tagged := array(
            select owner.table_name || '/' || owner.cq_id
            from awsrel_tagged_rows(tags, picked) r, awsrel_owner(r.table_name, r.cq_id, null, picked) owner
        );
    end if;
    if resource is null then
        perform awsrel_require_place(in_account, in_region, picked), awsrel_require(
            tags is null or exists (select from awsrel_rows_in(in_account, in_region, tagged, records, picked)),
            format('No resource%s has the tag %s. Give a tag as KEY=VALUE or KEY, in the case that it has in AWS.',
                   case when num_nonnulls(in_account, in_region) > 0 then ' there' end,
                   awsrel_plain(array_to_string(tags, ' and the tag ')))
        ), awsrel_require(
            max_rows is null or not exists (
                select from awsrel_rows_in(in_account, in_region, tagged, records, picked) offset max_rows
            ),
            format('That is more than the limit of %s resources. '
                       'Name a resource, account, region or tag, or raise the limit.', max_rows)
        );
    else
        starts := awsrel_resolve(resource, in_account, in_region, in_table, picked);
        walk := awsrel_walk(starts, walked, coalesce(max_depth, 1), coalesce(max_rows, 50000), picked, with_implied);
        near := walk.hops;
        cut := walk.cut;
        if records then
            walk := awsrel_next(starts, '{}', '{record}', coalesce(max_rows, 50000), picked);
            near := near || walk.hops;
            cut := coalesce(cut, case when walk.cut then 'it holds only some of the records' end);
        end if;
    end if;

    return query
    with asked as materialized (
        select n as node, 0 as depth from unnest(starts) n
        union all
        select h.node, coalesce(h.depth, 1) from unnest(near) h
        union all
        select owner, null
        from awsrel_rows_in(in_account, in_region, tagged, records, picked) r,
             awsrel_owner(r.table_name, r.cq_id, null, picked) owner
        where resource is null
    ), inside as materialized (
        -- One row stands for each resource. A target with no row can be referred to by several ids, and all are kept.
        select distinct on ((node).key collate "C", case when (node).missing then (node).cq_id end) node, depth
        from asked
        order by (node).key collate "C", case when (node).missing then (node).cq_id end, (node).rank,
                 (node).table_name collate "C", (node).account_id, (node).region, (node).cq_id
    ), batches as (
        -- Batches bound the memory that one step takes. `by_key` finds a step's near end without a join.
        select array_agg(node) as nodes, jsonb_object_agg((node).key, node::text) as by_key
        from (select node, dense_rank() over (order by (node).key collate "C") / 5000 as batch from inside) numbered
        group by batch
        order by batch
    ), links as materialized (
        -- A link within the scope is taken once, from the end that holds it. `leaves` marks one whose far end is outside.
        select case when s.direction = 'outgoing' then near.node else s.node end as holder,
               case when s.direction = 'outgoing' then s.node else near.node end as target,
               s.source_table, s.source_column, s.meaning, s.implied, case when s.leaves then s.node end as outsider
        from batches b
        cross join lateral (
            select distinct on (
                from_key collate "C", (node).key collate "C", direction, source_table, source_column, implied
            ) *
            from awsrel_step(b.nodes, case when is_part then meanings else '{}' end, meanings, null, picked, with_implied) s,
                 lateral (select (node).key in (select (i.node).key from inside i) is not true as leaves) far
            where case when not leaves then direction = 'outgoing'
                       -- Every account lists an AWS-managed policy, so its users outside the scope are left out.
                       else resource is null and (direction = 'outgoing' or from_key not like 'arn:%::aws:%') end
            order by from_key collate "C", (node).key collate "C", direction, source_table, source_column, implied,
                     (node).rank, (node).cq_id
        ) s
        cross join lateral (select (b.by_key ->> s.from_key)::awsrel_node as node offset 0) near
    ), elements as (
        select *
        from (
            select distinct on ((node).key collate "C")
                   'node' as element, node, depth, null as source_table, null as source_column, null as meaning,
                   null::awsrel_node as target, in_scope, null as implied
            from (
                select node, depth, true as in_scope from inside
                union all
                select outsider, null, false from links where (outsider).key is not null
            ) nodes
            order by (node).key collate "C", (node).rank, (node).table_name collate "C", (node).cq_id
        ) nodes
        union all
        select 'link', holder, null, source_table, source_column,
               case when (holder).is_record then 'record' else meaning end, target, null, implied
        from links
    )
    select e.element, (e.node).key, (e.node).table_name, (e.node).cq_id, (e.node).identifier, (e.node).name,
           (e.node).account_id, (e.node).region, (e.node).missing, e.depth, e.source_table, e.source_column, e.meaning,
           (e.target).key, (e.target).table_name, (e.target).cq_id, (e.target).identifier, (e.target).name,
           cut is not null, e.in_scope, e.implied
    from elements e;
    perform awsrel_note_cut(cut);
end
$$;

comment on function awsrel_graph_body is 'The nodes and then the links of the graph, or of a part of it.';
