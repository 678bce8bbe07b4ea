-- The references that lead to something gone, or soon to be.

-- One row's reference. `state` is gone, uncertain, not_synced or pending_deletion.
create type awsrel_loose_end as (
    holder awsrel_node,
    link awsrel_link,
    target_table text,
    target_identifier text,
    target_name text,
    state text,
    doubt text,
    gone_since timestamptz
);

-- Whether a reference may be newer than the rows of the table that lacks its target, as when a few tables are synced
-- hourly. `known_since` is the first sync that is known to have had the reference.
create function awsrel_may_be_newer(
    holder awsrel_node, source_table text, target_tables text[], account_id text, region text, times jsonb,
    known_since timestamptz
) returns boolean stable
return exists (
    select
    from unnest(target_tables) name,
         awsrel_sync_time(times, name, coalesce(account_id, holder.account_id), region) theirs
    where awsrel_is_behind(theirs, awsrel_sync_time(times, source_table, holder.account_id, holder.region))
        and (known_since <= theirs) is not true
);

-- The references that found no row. One that names a row which an earlier run saw is gone, whoever's it might have been.
create function awsrel_loose_ends(picked text) returns setof awsrel_loose_end
language plpgsql stable as $$
#variable_conflict use_column
declare
    has_doubts constant boolean := awsrel_in_doubt(null, null, null, picked);
    times constant jsonb := awsrel_sync_times(picked);
begin
    return query
    with gaps as materialized (
        select (gap).*, case when cause like '%not\_synced' then 'not_synced' else cause end as cause
        from awsrel_causes(picked)
        where (gap).reason = 'no_row'
            and (gap).target_tables[1] in (select table_name from awsrel_table_facts where role = 'listing') is not true
            and (gap).source_table in (select table_name from awsrel_table_facts where role in ('resource', 'part'))
    ), fields as (
        select sync_group, source_table, source_cq_id, source_column, target_tables[1] as target_table,
               array_agg(distinct cause) as causes,
               jsonb_object_agg(concat(target_account_id, ' ', target_region), cause) as cause_by_place
        from gaps
        where has_edge and target_name is null  -- The edge says what it names.
        group by 1, 2, 3, 4, 5
    ), ends (source_table, source_cq_id, source_column, tables, named, account_id, region, cause, has_edge) as materialized (
        select source_table, source_cq_id, source_column, target_tables, target_name, target_account_id, target_region,
               cause, has_edge
        from gaps
        where not has_edge or target_name is not null
        union all
        select f.source_table, f.source_cq_id, f.source_column, array[f.target_table], e.target_identifier,
               awsrel_arn_account(e.target_identifier), awsrel_arn_region(e.target_identifier),
               -- A list can hold targets in several places, and only an ARN says which is where.
               coalesce(
                   case when cardinality(f.causes) = 1 then f.causes[1] end,
                   case when e.target_identifier like 'arn:%' then f.cause_by_place ->> concat(
                       awsrel_arn_account(e.target_identifier), ' ', awsrel_arn_region(e.target_identifier)
                   ) end,
                   'gone_or_foreign'
               ), true
        from fields f
        cross join lateral (
            select e.target_identifier
            from awsrel_edges(picked) e
            where (e.source_cq_id, e.source_table, e.sync_group, e.source_column, e.target_table)
                    = (f.source_cq_id, f.source_table, f.sync_group, f.source_column, f.target_table)
                and not exists (select from awsrel_row(e.target_table, e.target_cq_id, picked, false))
            offset 0
        ) e
        union all
        select row_table, row_id, 'resource_records[].Value', target_tables, name, null, null, null, false
        from awsrel_dns_values(picked)
        where exists (select from awsrel_departed_rows)
    ), remembered as materialized (
        -- Many accounts use the same names, so the account is part of the key. A reference may not give one.
        select distinct m.*, account_id
        from awsrel_remembered(
            array(select distinct unnest(tables) from ends),
            array(select awsrel_loose_name(named) from (select distinct named from ends) names), picked
        ) m, unnest(array[(m.node).account_id, '']) account_id
        where exists (select from awsrel_departed_rows)
    ), added as materialized (
        select c.source_table, c.source_cq_id, c.source_column, max(h.synced_at) as synced_at
        from awsrel_edge_changes c join awsrel_history h using (run_id)
        where times is not null and c.delta > 0
        group by 1, 2, 3
    ), judged as (
        select e.*, m.node, m.gone_since, owner,
               case
                   when m.name is null and e.cause = 'target_gone' and times is not null and awsrel_may_be_newer(
                       owner, e.source_table, e.tables, e.account_id, e.region, times,
                       case when e.has_edge then coalesce(added.synced_at, (select min(synced_at) from awsrel_history)) end
                   ) then 'table_behind'
                   when m.name is null then e.cause
                   when has_doubts and awsrel_in_doubt((m.node).table_name, (m.node).account_id, (m.node).region, picked)
                       then 'sync_partial'
                   else 'target_gone'
               end as verdict
        from ends e
        cross join awsrel_owner(e.source_table, e.source_cq_id, null, picked) owner
        left join added using (source_table, source_cq_id, source_column)
        left join remembered m
            on (m.name, m.account_id) = (awsrel_loose_name(e.named), coalesce(e.account_id, ''))
            and (m.node).table_name = any(e.tables) and ((m.node).region = e.region) is not false
    )
    select owner, row('outgoing', j.source_table, j.source_column, awsrel_meaning(f, j.source_column))::awsrel_link,
           coalesce((j.node).table_name, array_to_string(j.tables, ' or ')), coalesce((j.node).identifier, j.named),
           (j.node).name,
           case verdict when 'target_gone' then 'gone' when 'not_synced' then 'not_synced' else 'uncertain' end,
           case verdict
               when 'sync_partial' then 'the sync looks partial there'
               when 'table_behind' then 'it may have been made since its table was last synced'
               when 'gone_or_foreign' then 'it may be another account''s'
           end,
           j.gone_since
    from judged j
    join awsrel_table_facts f on f.table_name = j.source_table
    where verdict is not null
        -- AWS makes its default keys and groups when they are first needed, and nobody can mend a reference to one.
        and not exists (
            select from awsrel_kinds k
            where k.exempt <> '{}' and k.table_name = any(j.tables)
                and (j.named like any(k.exempt)
                    or (j.owner).table_name = any(k.stand_ins) and (j.owner).name like any(k.exempt))
        );
end
$$;

-- The uses of resources that AWS is about to delete. A key's alias stands for whatever uses the alias.
create function awsrel_doomed_uses(picked text) returns setof awsrel_loose_end
language plpgsql stable as $$
#variable_conflict use_column
declare
    moment constant awsrel_moment := awsrel_now(picked);
    doomed constant awsrel_node[] := array(
        select distinct on (owner.key) owner
        from (
            select row_table, row_id from awsrel_usage(moment) where is_being_deleted
            union
            select row_table, row_id from awsrel_states(moment)
            where lower(state) in ('deleting', 'delete_in_progress', 'pending_deletion', 'pendingdeletion')
        ) r
        join awsrel_table_facts f on f.table_name = r.row_table collate "default" and f.role = 'resource'
        cross join awsrel_owner(r.row_table collate "default", r.row_id, null, picked) owner
        order by owner.key, owner.rank
    );
    stand_ins constant text[] := array(select unnest(k.stand_ins) from awsrel_kinds k);
begin
    return query
    with direct as materialized (
        select * from awsrel_step(doomed, '{uses, mutual}', '{}', null, picked, true)
    ), uses as (
        select from_key, node, direction, source_table, source_column, meaning
        from direct
        where (node).table_name <> all(stand_ins)
        union all
        select d.from_key, s.node, s.direction, s.source_table, s.source_column, s.meaning
        from awsrel_step(
            array(select distinct node from direct where (node).table_name = any(stand_ins)), '{uses}', '{}', null, picked
        ) s
        join direct d on (d.node).key = s.from_key
    )
    select u.node, row('outgoing', u.source_table, u.source_column, u.meaning)::awsrel_link, target.table_name,
           target.identifier, target.name, 'pending_deletion', null::text, null::timestamptz
    from uses u
    join unnest(doomed) target on target.key = u.from_key
    join awsrel_table_facts f on f.table_name = (u.node).table_name
    -- What is being deleted too, or belongs to it, needs it no longer.
    where (u.node).key in (select key from unnest(doomed)) is not true and target.table_name <> all(f.parents);
end
$$;

-- The policy statements that name a bucket, role or user which is gone.
create function awsrel_policy_ends(picked text) returns setof awsrel_loose_end
language plpgsql stable as $$
declare
    times constant jsonb := awsrel_sync_times(picked);
begin
    if not awsrel_may_read_details() then
        raise notice 'Policies were not checked, because this role may not read the details.';
        return;
    end if;
    return query
    select owner, row('outgoing', p.row_table, p.source_column, 'policy')::awsrel_link, p.target_table,
           p.target_identifier, null::text, case when doubt is null then 'gone' else 'uncertain' end, doubt,
           null::timestamptz
    from awsrel_policies_naming_gone(picked) p
    cross join awsrel_owner(p.row_table, p.row_id, null, picked) owner
    cross join lateral (
        select case
            when not p.is_ours then 'it may be another account''s'
            when awsrel_in_doubt(p.target_table, p.target_account_id, null, picked) then 'the sync looks partial there'
            when awsrel_may_be_newer(owner, p.row_table, array[p.target_table], p.target_account_id, null, times, null)
                then 'it may have been made since its table was last synced'
        end as doubt
    ) judged;
end
$$;

create function awsrel_dangling_body(
    in_account text default null, in_region text default null, sync_group text default null,
    include_uncertain boolean default false, mentions boolean default false
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, source_table text,
    source_column text, meaning text, fields text[], target_table text, target_identifier text, certain boolean,
    target_name text, risk text, gone_since timestamptz, doubt text
)
language plpgsql stable set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    line record;
    mentioned bigint := 0;
    uncertain bigint := 0;
    maybe_claimable bigint := 0;
    not_synced bigint := 0;
begin
    in_account := awsrel_account_id(in_account);
    perform awsrel_begin(picked), awsrel_require_place(in_account, in_region, picked);
    for line in
        select (array_agg(holder order by (holder).rank, (holder).cq_id))[1] as holder,
               (array_agg(link order by not is_claimable, awsrel_link_rank(link) collate "C"))[1] as why,
               array_agg(distinct (link).source_table || '.' || (link).source_column collate "C")
                   collate "default" as fields,
               target_table, target_identifier, min(target_name) as target_name, state, min(doubt) as doubt,
               date_trunc('second', max(gone_since)) as gone_since,
               case when bool_or(is_claimable) then 'claimable' when state = 'pending_deletion' then state end as risk
        from (
            select * from awsrel_loose_ends(picked)
            union all
            select * from awsrel_doomed_uses(picked)
            union all
            select * from awsrel_policy_ends(picked)
        ) e
        cross join lateral (
            select e.state <> 'pending_deletion' and (e.link).meaning <> 'mention' and exists (
                select from awsrel_claimable c
                where c.source_table = (e.link).source_table and (e.link).source_column like c.fields
                    and c.target_table = any(string_to_array(e.target_table, ' or '))
            ) as is_claimable
        ) claim
        where awsrel_is_in((holder).account_id, (holder).region, null, in_account, in_region)
        group by (holder).key, target_table, target_identifier, state
        order by risk, min((holder).table_name collate "C"), (holder).key collate "C",
                 target_table, target_identifier, state
    loop
        if (line.why).meaning = 'mention' and mentions is not true then
            mentioned := mentioned + (line.state = 'gone')::int;
        elsif line.state = 'not_synced' then
            not_synced := not_synced + 1;
        elsif line.state = 'uncertain' and include_uncertain is not true then
            uncertain := uncertain + 1;
            maybe_claimable := maybe_claimable + (line.risk is not null)::int;
        else
            return query
            select (line.holder).table_name, (line.holder).cq_id, (line.holder).identifier, (line.holder).name,
                   (line.holder).account_id, (line.holder).region, (line.why).source_table, (line.why).source_column,
                   (line.why).meaning, line.fields, line.target_table, line.target_identifier,
                   line.state <> 'uncertain', line.target_name, line.risk, line.gone_since, line.doubt;
        end if;
    end loop;
    if uncertain > 0 then
        raise notice 'References whose target may belong to another account, be newer than its table''s rows, '
            'or be missing from a partial sync: %. --include-uncertain lists them.', uncertain;
    end if;
    if maybe_claimable > 0 then
        raise notice 'Of those, % send traffic to a name that a stranger could claim if nobody has it.', maybe_claimable;
    end if;
    if mentioned > 0 then
        raise notice 'References that only mention what is gone, as a tag does: %. --mentions lists them.', mentioned;
    end if;
    if not_synced > 0 then
        raise notice 'References that could not be checked, because nothing of the target''s type is synced from its '
            'account and region: %. `awsrel-pg coverage` lists them.', not_synced;
    end if;
end
$$;

comment on function awsrel_dangling_body is 'The references to things that are gone, or about to be deleted.';
