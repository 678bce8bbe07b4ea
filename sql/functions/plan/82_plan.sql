-- What a Terraform plan would break outside itself. docs/plan.md describes the columns.

-- Why the graph may lack a dependant, beyond what it never sees. Any of these fails `plan --check`.
create function awsrel_plan_doubts(sync_group text default null) returns table (doubt text) stable
begin atomic
    select 'the sync looks partial: ' || why from awsrel_why_partial($1) why where why is not null
    union all
    select awsrel_blind_spots($1)
    union all
    select 'not every shard has run on the latest sync' where not awsrel_is_whole($1)
    union all
    select 'no run has finished since the upgrade' where not awsrel_has_facts($1)
    union all
    select format(words, awsrel_some(array_agg(distinct name order by name)))
    from (
        select skipped.words, unnest(skipped.names) as name
        from awsrel_graph_readings($1) r
        cross join lateral (
            values ('the last run skipped the tables %s', r.skipped_tables),
                   ('the last run skipped the columns %s', r.skipped_columns),
                   ('the last run skipped the types of edge %s', r.skipped_types)
        ) skipped (words, names)
        union all
        select 'the last run could not read the tables %s', table_name
        from awsrel_tables
        where not readable and table_name like 'aws\_%'
        union all
        select 'some rows of %s could not be read', row_table collate "default"
        from (select awsrel_now($1) as moment offset 0) present, awsrel_unread_rows(present.moment)
        where analysis = 'implied'
    ) unread
    where name not in ('account_reference', 'region_reference')
    group by words;
end;

-- What depends on each resource that goes, and then the policies that name it. `starts` are nodes, `gone` is the keys
-- that are not to be listed, and `removed` is the pairs of a dependant's key and a needed key that the plan parts.
create function awsrel_plan_effects(
    starts jsonb, gone jsonb, removed jsonb, max_depth integer default null, max_rows integer default 100000,
    sync_group text default null
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], chain text[], id text,
    parent_id text, truncated boolean, effect text, implied text, vanished boolean, service text, start_id text,
    worse_through text
)
language plpgsql stable set plan_cache_mode = force_generic_plan set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    nodes constant awsrel_node[] := array(select node from jsonb_populate_recordset(null::awsrel_node, starts) node);
    identifiers constant jsonb := (select jsonb_object_agg(n.key, n.identifier) from unnest(nodes) n);
begin
    perform awsrel_begin(picked), awsrel_note_limits_of_effects(picked);
    return query
    with reached as (
        -- A direct user is shown as one, even if a longer route hits it harder.
        select s.*, row_number() over nearest_first = 1 as is_shown,
               min(s.effect) filter (where s.is_worst) over nearest_first as worst_effect,
               min(s.chain[s.depth]) filter (where s.is_worst) over nearest_first as worst_parent
        from awsrel_spread(
            nodes, picked,
            separately => true,
            without_resources => array(select jsonb_array_elements_text(gone)),
            without_links => array(select row(pair ->> 0, pair ->> 1)::awsrel_pair from jsonb_array_elements(removed) pair),
            max_depth => max_depth, max_rows => max_rows
        ) s
        where s.is_worst or s.depth = 1
        window nearest_first as (
            partition by (s.node).key collate "C", s.start_key collate "C"
            order by s.depth, awsrel_effect_rank(s.effect) rows between unbounded preceding and unbounded following
        )
    )
    select (node).table_name, (node).cq_id, (node).identifier, (node).name, (node).account_id, (node).region,
           (node).missing, depth, direction, source_table, source_column, meaning, fields, chain, (node).key, parent_key,
           cut is not null, worst_effect, implied, vanished, split_part((node).table_name, '_', 2), start_key,
           case when effect <> worst_effect then worst_parent end
    from reached
    where is_shown
    order by awsrel_effect_rank(worst_effect), depth, (node).table_name collate "C", (node).name collate "C",
             (node).key collate "C", start_key collate "C";
    return query
    select (node).table_name, (node).cq_id, (node).identifier, (node).name, (node).account_id, (node).region,
           (node).missing, depth, direction, source_table, source_column, meaning, fields,
           array[identifiers ->> from_key, (node).identifier], (node).key, from_key, false, meaning, implied, false,
           split_part((node).table_name, '_', 2), from_key, null::text
    from unnest(awsrel_policy_hops(nodes, picked, separately => true))
    order by (node).table_name collate "C", (node).name collate "C", (node).key collate "C", from_key collate "C";
    perform awsrel_note_unseen_dependants();
end
$$;
