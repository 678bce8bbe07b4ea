-- What a resource refers to and what refers to it, and so on to `max_depth`. docs/questions.md describes the columns.

-- The resources whose policies name one of the starts exactly. `fields` has each statement that does.
-- A resource comes once or, with `separately`, once for each start that it names.
create function awsrel_policy_hops(starts awsrel_node[], picked text, separately boolean default false)
returns awsrel_hop[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    named constant awsrel_node[] := array(select s from unnest(starts) s where awsrel_is_named_in_policy(s.identifier));
begin
    if named = '{}' then
        return '{}';
    elsif not awsrel_may_read_details() then
        raise notice 'Policies name %, but role % may not read policies. To list them: select awsrel_grant_details(%);',
            awsrel_some(array(select distinct identifier from unnest(named))), awsrel_plain(current_user),
            quote_literal(awsrel_plain(current_user));
        return '{}';
    end if;
    return array(
        select distinct on (holder.key, case when separately then s.key end)
               row(
                   1, s.key, holder, 'incoming', p.row_table, p.source_column, 'named_in_policy',
                   array_agg(concat_ws(' ', p.element, 'of statement', p.sid, 'in policy ' || p.policy))
                       over statements,
                   null
               )::awsrel_hop
        from (select distinct key, identifier from unnest(named)) s
        cross join awsrel_policies_naming(s.identifier, picked) p
        cross join awsrel_owner(p.row_table, p.row_id, null, picked) holder
        where holder.key in (select key from unnest(starts)) is not true and not holder.is_record
        window statements as (
            partition by holder.key, s.key order by p.policy, p.sid, p.element
            rows between unbounded preceding and unbounded following
        )
        order by holder.key, case when separately then s.key end, s.key, holder.rank, p.row_table, p.source_column
    );
end
$$;

create function awsrel_show_body(
    resource text, max_depth integer default 1, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 1000
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], id text, parent_id text,
    truncated boolean, implied text
)
language plpgsql stable set work_mem = '64MB' as $$
declare
    meanings constant text[] := '{uses, used_by, mutual, mention}';
    max_records constant integer := 20;
    starts awsrel_node[];
    links record;
    records record;
    policies awsrel_hop[];
    room integer;
begin
    perform awsrel_begin(sync_group), awsrel_note_absent_children();
    starts := awsrel_resolve(resource, in_account, in_region, in_table, sync_group);
    links := awsrel_walk(starts, meanings, max_depth, max_rows, sync_group, with_implied => true);
    -- Records have a limit of their own, so that a million objects cannot crowd out what uses their bucket.
    records := awsrel_next(starts, seen => '{}', meanings => '{record}', max_rows => max_records, picked => sync_group);
    policies := awsrel_policy_hops(starts, sync_group);
    room := max_rows - cardinality(links.hops);
    if cardinality(policies) > room then
        links.cut := awsrel_limit_words(max_rows);
    end if;
    perform awsrel_note_cut(links.cut),
            awsrel_note_cut(case when records.cut then format('it lists only %s of the records', max_records) end);
    return query
    select (h.node).table_name, (h.node).cq_id, (h.node).identifier, (h.node).name, (h.node).account_id,
           (h.node).region, (h.node).missing, coalesce(h.depth, 1), h.direction, h.source_table, h.source_column,
           h.meaning, h.fields, (h.node).key, h.from_key, links.cut is not null or records.cut, h.implied
    from unnest(links.hops || policies[:room] || array(
        select r from unnest(records.hops) r order by (r.node).table_name, (r.node).key limit max_records
    )) h;
end
$$;

comment on function awsrel_show_body is 'What a resource refers to, and what refers to it.';
