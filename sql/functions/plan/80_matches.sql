-- Finding a Terraform plan's resources in the graph. awsrel_pg/analyses/terraform reads the plan and sends only ids.

-- The fields are those of Lookup in lookups.py. The lookups for one resource share a number.
create type awsrel_plan_lookup as (
    number integer, spelling text, tables text[], account_id text, region text, parent text, only_without_arn boolean
);

create type awsrel_plan_match as (number integer, nodes jsonb, why text);

-- The resources that a lookup finds. With no tables, it finds a whole resource of any table.
create function awsrel_plan_nodes(lookup awsrel_plan_lookup, picked text) returns setof awsrel_node stable
begin atomic
    select distinct on (owner.key) owner.*
    from (
        select r.table_name collate "default", r.cq_id
        -- CloudQuery ends a log group's ARN with `:*`, and a bucket's ARN is spelt without knowing its partition.
        from unnest(array[
            lookup.spelling, lookup.spelling || ':*',
            case when lookup.spelling like 'arn:aws:s3:::%' then 'arn:aws-cn' || substr(lookup.spelling, 8) end,
            case when lookup.spelling like 'arn:aws:s3:::%' then 'arn:aws-us-gov' || substr(lookup.spelling, 8) end
        ]) arn
        cross join lateral (
            select * from awsrel_rows(picked) r
            where arn like 'arn:%' and hashtext(r.own_arn) = hashtext(arn) and r.own_arn = arn
            offset 0
        ) r
        where lookup.tables <> '{}'
            or (select f.role = 'resource' from awsrel_table_facts f where f.table_name = r.table_name collate "default")
        union all
        select r.table_name collate "default", r.cq_id
        from (
            select * from awsrel_rows(picked) r
            where lookup.spelling not like 'arn:%' and r.aliases @> array[lookup.spelling] collate "C"
            offset 0
        ) r
        where r.table_name = any(lookup.tables)
            and (r.account_id = lookup.account_id and nullif(r.region, '') = lookup.region) is not false
            and not (lookup.only_without_arn and r.own_arn is not null)
            and (lookup.parent is null or exists (
                select from awsrel_row(r.parent_table, r.parent_cq_id, picked, false) parent
                where lookup.parent = any(parent.aliases)
            ))
    ) found
    cross join awsrel_owner(found.table_name, found.cq_id, null, picked) owner
    order by owner.key, owner.rank, owner.table_name collate "C", owner.cq_id;
end;

-- For each number, what the first lookup that finds a row finds. If none does, each has a row that says `why`.
-- Edges may then still name the resource, which is `missing`.
create function awsrel_plan_matches(lookups jsonb, sync_group text default null)
returns setof awsrel_plan_match
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    unmatched awsrel_plan_lookup[];
    matches awsrel_plan_match[];
    places jsonb;
begin
    perform awsrel_require_graph(picked);
    matches := array(
        select first_found.match
        from jsonb_array_elements(lookups) tries
        cross join lateral (
            select row(wanted.number, found.nodes, null)::awsrel_plan_match as match
            from jsonb_populate_recordset(null::awsrel_plan_lookup, tries) wanted
            cross join lateral (select jsonb_agg(node) as nodes from awsrel_plan_nodes(wanted, picked) node) found
            where found.nodes is not null
            limit 1
        ) first_found
    );
    return query select * from unnest(matches);
    unmatched := array(
        select wanted
        from jsonb_array_elements(lookups) tries, jsonb_populate_recordset(null::awsrel_plan_lookup, tries) wanted
        where wanted.number in (select number from unnest(matches)) is not true
    );
    if unmatched = '{}' then
        return;
    end if;

    places := awsrel_places(array(select distinct unnest(u.tables) from unnest(unmatched) u), picked);
    return query
    select u.number,
           case when u.spelling ~ '^(arn:|[a-z-]+-[0-9a-f]{8,17}$)' and (
               select true from awsrel_row_gaps g
               where g.has_edge and awsrel_last_word(g.target_name) = awsrel_last_word(u.spelling)
               limit 1
           ) then (
               select jsonb_agg(node) from awsrel_missing_matches(u.spelling, null, null, nullif(u.tables, '{}'), picked) node
           ) end,
           case
               when u.tables = '{}' then 'not_in_graph'
               when not u.tables && array(select table_name from awsrel_tables where readable) then 'table_not_synced'
               when not exists (
                   select from unnest(u.tables) name
                   where awsrel_has_rows(
                       places, name, coalesce(u.account_id, awsrel_arn_account(u.spelling)),
                       coalesce(u.region, awsrel_arn_region(u.spelling))
                   )
               ) then 'place_not_synced'
               else 'not_in_graph'
           end
    from unnest(unmatched) u;
end
$$;

-- The neighbours of the resources that a plan changes, with the ways to spell each. `resources` are nodes, each with
-- the neighbours that it `wants`: those that it `supplies`, also those that it `needs`, or `all`.
-- A link has the fields of Link in outcome.py, then the row that holds it, and how often that row's list repeats it.
create function awsrel_plan_links(resources jsonb, sync_group text default null)
returns table (from_key text, node jsonb, spellings text[], links jsonb, parent_cq_id uuid)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    moment constant awsrel_moment := awsrel_now(picked);
    suppliers constant text[] := '{used_by, mutual, sends_to, serves, serves_within, owns}';
begin
    return query
    with batches as (
        select resource ->> 'wants' as wants,
               array_agg(jsonb_populate_record(null::awsrel_node, resource)) as nodes
        from jsonb_array_elements(resources) resource
        group by 1
    ), steps as (
        select s.from_key, s.node, s.direction, s.source_table, s.source_column, s.meaning, s.supplies, s.implied,
               s.near_id
        from batches b
        cross join awsrel_step(
            b.nodes,
            incoming => case b.wants when 'all' then suppliers || array['uses'] when 'needs' then suppliers else '{}' end,
            outgoing => case b.wants when 'supplies' then suppliers else '{uses, used_by, mutual}' end,
            max_rows => null, picked => picked, with_implied => true
        ) s
    ), neighbours as (
        select s.from_key, (array_agg(s.node order by (s.node).rank))[1] as node,
               jsonb_agg(jsonb_build_array(
                   s.direction = 'outgoing', s.source_table, s.source_column, s.meaning, s.supplies, s.implied,
                   s.source_table in (select table_name from awsrel_table_facts where role = 'part'),
                   s.near_id,
                   (
                       select max(r.times) from awsrel_repeats(moment) r
                       where s.direction = 'outgoing' and r.row_id = s.near_id
                           and r.list_column = split_part(s.source_column, '[', 1)
                           and r.named in ((s.node).identifier, split_part((s.node).identifier, '/', -1))
                   )
               )) as links
        from steps s
        group by s.from_key, (s.node).key
    )
    select n.from_key, to_jsonb(n.node), array_remove(r.aliases || r.arn || (n.node).identifier, null), n.links,
           r.parent_cq_id
    from neighbours n
    left join awsrel_row((n.node).table_name, (n.node).cq_id, picked, false) r on true;
end
$$;
