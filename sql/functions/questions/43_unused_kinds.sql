-- Which kinds `unused` can answer for, and what the last run could not read of each.

-- Each table that can use a kind, as its names in the plugin's versions.
create function awsrel_users_of(kind awsrel_kinds) returns table (names text[], is_needed boolean) immutable
begin atomic
    select distinct string_to_array(names, '|'), names = any(kind.used_by)
    from unnest(kind.used_by || kind.also_used_by) names;
end;

create function awsrel_tables_of(kind awsrel_kinds) returns text[] immutable
return kind.table_name || string_to_array(array_to_string(kind.used_by || kind.also_used_by, '|'), '|');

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
               array_agg(names[1] order by names[1]) filter (where present is null) as absent,
               array_agg(names[1] order by names[1]) filter (where present is null and is_needed) as needed_absent,
               array_agg(present[1] order by present[1]) filter (where is_skipped) as skipped,
               array_agg(present[1] order by present[1]) filter (where is_skipped and is_needed) as needed_skipped
        from awsrel_kinds k
        cross join lateral (select * from awsrel_users_of(k) union select array[k.table_name], true) users
        cross join lateral (
            select array_agg(t.table_name) as present, array_agg(t.table_name) <@ array(table passed_over) as is_skipped
            from awsrel_tables t
            where t.table_name = any(names) and t.readable
        ) found
        group by k.kind, k.table_name
    )
    select kind, table_name, reason = '', nullif(reason, ''), coalesce(absent, '{}'), coalesce(skipped, '{}')
    from kinds, graph
    cross join lateral (
        select case when table_name = any(absent) then table_name || ' is not synced' else concat_ws(
            '; ', fault,
            'not synced: ' || awsrel_some(needed_absent),
            'skipped, whole or in part, by the last run: ' || awsrel_some(needed_skipped)
        ) end as reason
    ) said
    order by kind;
end;

comment on function awsrel_unused_kinds_body is
    'The kinds that awsrel_unused lists, and whether the graph can answer for each.';

-- The kinds that some words name: a kind's own name, or any word for its table.
create function awsrel_kinds_named(words text[]) returns text[]
language plpgsql stable strict as $$
declare
    word text;
    named text[];
    kinds text[] := '{}';
begin
    foreach word in array words loop
        named := array(select kind from awsrel_kinds where kind = word);
        if named = '{}' then
            begin
                named := array(select kind from awsrel_kinds where table_name = any(awsrel_tables_named(word)));
            exception when sqlstate 'AW002' then
                null;  -- The list of kinds is more help here than the nearest table.
            end;
        end if;
        perform awsrel_require(named <> '{}', format(
            'There is no kind "%s". The kinds are %s.',
            awsrel_plain(left(word, 200)), (select string_agg(kind, ', ' order by kind) from awsrel_kinds)
        ));
        kinds := kinds || named;
    end loop;
    return kinds;
end
$$;

-- For each kind, the tables in which the last run met something that it could not read and that may have been a use.
-- An account of NULL stands for all.
create function awsrel_unread_uses(picked text) returns table (kind text, table_name text, account_id text) stable
begin atomic
    with kinds as materialized (
        select k.*, awsrel_tables_of(k) as tables from awsrel_kinds k
    )
    select k.kind, g.source_table, null::text
    from awsrel_graph_gaps(picked) g
    join awsrel_table_facts f on f.table_name = g.source_table and f.role in ('resource', 'part')
    join kinds k on case g.reason
        when 'ambiguous' then g.target_tables && (k.table_name || k.stand_ins)
        when 'too_large' then g.source_table = any(k.tables)
        -- An ARN of the kind's own service and type, in a form that the catalog does not know.
        else split_part(g.arn_shape, ':', 1) = k.arn_service
            and strpos(replace(k.table_name, '_', ''),
                       translate(lower(nullif(split_part(g.arn_shape, ':', 2), '')), '-_', '')) > 0
    end
    where not g.has_edge and g.reason <> 'no_row'
    union
    select k.kind, name, null
    from awsrel_graph_readings(picked) r, jsonb_object_keys(r.rows_without_id) name, kinds k
    where name = any(k.tables)
    union
    select k.kind, u.row_table collate "default", nullif(split_part(u.row_scope, E'\t', 3), '')
    from (select awsrel_now(picked) as moment offset 0) present, awsrel_unread_rows(present.moment) u
    join kinds k on u.row_table collate "default" = any(k.tables)
    where u.analysis = 'usage';
end;

-- Those of some tables that the last run did not read in full for an account.
create function awsrel_unread_tables(tables text[], account_id text, picked text) returns setof text stable
begin atomic
    select name
    from unnest(tables) name
    where not exists (select from awsrel_tables t where t.table_name = name and t.readable)
        or exists (select from awsrel_graph_readings(picked) r where name = any(r.skipped_tables || r.narrowed_tables))
        or exists (
            select from (select awsrel_now(picked) as moment offset 0) present, awsrel_unread_rows(present.moment) u
            where u.analysis = 'usage' and u.row_table = name
                and (nullif(split_part(u.row_scope, E'\t', 3), '') = account_id) is not false
        );
end;
