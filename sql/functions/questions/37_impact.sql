-- What depends on some resources, and what they depend on. docs/questions.md describes the columns.

-- The resources that were asked about. Where there are several, a filter narrows each one that it fits.
create function awsrel_resolve_all(resources text[], in_account text, in_region text, in_table text, picked text)
returns awsrel_node[]
language plpgsql stable as $$
begin
    perform awsrel_require(cardinality(resources) > 0, 'Name at least one resource.'),
            awsrel_require(cardinality(resources) <= 10000, 'Name at most 10,000 resources at once.');
    return array(
        select node
        from unnest(resources) typed,
             unnest(awsrel_resolve(typed, in_account, in_region, in_table, picked, cardinality(resources) > 1)) node
    );
end
$$;

-- The same, as one row for each resource, in the order in which they were named.
create function awsrel_starts(
    resources text[], in_account text default null, in_region text default null, in_table text default null,
    sync_group text default null
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, id text
) stable
begin atomic
    select table_name, cq_id, identifier, name, account_id, region, missing, key
    from (
        select distinct on (key) *
        from unnest(awsrel_resolve_all(resources, in_account, in_region, in_table, sync_group)) with ordinality
        order by key, ordinality
    ) starts
    order by ordinality;
end;

-- CloudQuery syncs a child table only if it is asked to, and many links are only there.
create function awsrel_note_absent_children() returns void
language plpgsql stable as $$
declare
    absent constant text[] := array(
        select unnest(f.absent_children) from awsrel_table_facts f join awsrel_tables t using (table_name)
        where t.row_count > 0
        order by 1
    );
begin
    if absent <> '{}' then
        raise notice 'Links may be missing: these child tables are not synced, though their parents are: %.',
            awsrel_some(absent);
    end if;
end
$$;

create function awsrel_note_limits_of_effects(picked text default null) returns void
language plpgsql stable as $$
begin
    perform awsrel_note_absent_children();
    if not awsrel_has_facts(picked) then
        raise notice 'No run has finished since the upgrade, so implied links, receivers of events and policies are '
            'missing, and every effect reads as breaks. Run `awsrel-pg run`.';
    elsif exists (
        select from (select awsrel_now(picked) as moment offset 0) present, awsrel_unread_rows(present.moment)
        where analysis = 'implied'
    ) then
        raise notice 'Implied links may be missing: some rows of % could not be read.', awsrel_some(array(
            select distinct row_table collate "default"
            from (select awsrel_now(picked) as moment offset 0) present, awsrel_unread_rows(present.moment)
            where analysis = 'implied' order by 1
        ));
    end if;
end
$$;

create function awsrel_note_unseen_dependants() returns void
language plpgsql stable as $$
begin
    raise notice 'Not seen: policies that match only by a wildcard (who-can finds those), application code, '
        'and accounts and tables that are not synced.';
end
$$;

create function awsrel_impact_body(
    resources text[], max_depth integer default null, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 10000,
    mentions boolean default false, past_effects boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], chain text[], id text,
    parent_id text, truncated boolean, effect text, implied text, vanished boolean, service text, start_id text
)
language plpgsql stable set plan_cache_mode = force_generic_plan set work_mem = '64MB' as $$
declare
    starts awsrel_node[];
    identifiers jsonb;
begin
    perform awsrel_begin(sync_group), awsrel_note_limits_of_effects(sync_group);
    starts := awsrel_resolve_all(resources, in_account, in_region, in_table, sync_group);
    identifiers := (select jsonb_object_agg(s.key, s.identifier) from unnest(starts) s);
    return query
    with dependants as materialized (
        select s.node, s.depth, s.direction, s.source_table, s.source_column, s.meaning, s.fields, s.chain,
               s.parent_key, s.effect, s.implied, s.vanished, s.start_key, s.cut
        from awsrel_spread(
            starts, sync_group,
            mentions => mentions, past_effects => past_effects, max_depth => max_depth, max_rows => max_rows
        ) s
        where s.is_worst
    ), listed as materialized (
        select * from dependants
        union all
        select p.node, 1, p.direction, p.source_table, p.source_column, p.meaning, p.fields,
               array[identifiers ->> p.from_key, (p.node).identifier], p.from_key, 'named_in_policy', null, false,
               p.from_key, null
        from unnest(awsrel_policy_hops(starts, sync_group)) p
        where (p.node).key in (select (d.node).key from dependants d) is not true
    ), cut as materialized (
        select count(*) > max_rows or count(l.cut) > 0 as is_cut,
               awsrel_note_cut(case when count(*) > max_rows and count(l.cut) = 0 then awsrel_limit_words(max_rows) end)
        from listed l
    )
    select (l.node).table_name, (l.node).cq_id, (l.node).identifier, (l.node).name, (l.node).account_id,
           (l.node).region, (l.node).missing, l.depth, l.direction, l.source_table, l.source_column, l.meaning,
           l.fields, l.chain, (l.node).key, l.parent_key, cut.is_cut, l.effect, l.implied, l.vanished,
           split_part((l.node).table_name, '_', 2), l.start_key
    from listed l, cut
    order by l.effect = 'named_in_policy', awsrel_effect_rank(l.effect), l.depth, (l.node).table_name collate "C",
             (l.node).name collate "C", (l.node).key collate "C"
    limit max_rows;
    perform awsrel_note_unseen_dependants();
end
$$;

comment on function awsrel_impact_body
    is 'What depends on some resources, with the worst effect of their loss on each.';

create function awsrel_impact_body(
    resource text, max_depth integer default null, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 10000,
    mentions boolean default false, past_effects boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], chain text[], id text,
    parent_id text, truncated boolean, effect text, implied text, vanished boolean, service text, start_id text
)
language plpgsql stable as $$
begin
    return query
    select * from awsrel_impact_body(
        resources => array[resource], max_depth => max_depth, in_account => in_account, in_region => in_region,
        in_table => in_table, sync_group => sync_group, max_rows => max_rows, mentions => mentions,
        past_effects => past_effects
    );
end
$$;

comment on function awsrel_impact_body(text, integer, text, text, text, text, integer, boolean, boolean)
    is 'What depends on a resource, with the worst effect of its loss on each.';

create function awsrel_needs_body(
    resource text, max_depth integer default null, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 10000,
    past_effects boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], chain text[], id text,
    parent_id text, truncated boolean, effect text, implied text, vanished boolean, service text
)
language plpgsql stable set plan_cache_mode = force_generic_plan set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    starts awsrel_node[];
begin
    perform awsrel_begin(sync_group), awsrel_note_limits_of_effects(sync_group);
    starts := awsrel_resolve(resource, in_account, in_region, in_table, sync_group);
    return query
    with recursive reached as materialized (
        select (s.node).key, s.*
        from awsrel_spread(
            starts, sync_group,
            backwards => true, past_effects => past_effects, max_depth => max_depth, max_rows => max_rows
        ) s
        where s.is_worst
    ), listed (key) as (
        -- A resource whose own loss has no effect is listed only if it leads to one whose loss has.
        select key from reached where effect <> 'none' or past_effects
        union
        select r.parent_key from listed join reached r using (key)
    )
    select (node).table_name, (node).cq_id, (node).identifier, (node).name, (node).account_id, (node).region,
           (node).missing, depth, direction, source_table, source_column, meaning, fields, chain, key, parent_key,
           cut is not null, effect, implied, vanished, split_part((node).table_name, '_', 2)
    from reached
    where key in (select key from listed) is true
    order by awsrel_effect_rank(effect), depth, (node).table_name collate "C", (node).name collate "C", key collate "C";
    raise notice 'Not seen: what only a policy or application code names, and accounts and tables that are not synced.';
end
$$;

comment on function awsrel_needs_body is 'What a resource depends on, with the effect on it of losing each.';
