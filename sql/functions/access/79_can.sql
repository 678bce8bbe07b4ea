-- can: everything that one principal may act on.

-- The resources that callers of one account could have access to: that account's, and those whose policies admit it.
create function awsrel_iam_resources_open_to(account text, only_table text, canonical_users jsonb, picked text)
returns setof awsrel_iam_resource
language plpgsql stable set enable_seqscan = on set enable_nestloop = off as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    parties constant text[] := array[account, '*']
        || array(select key from jsonb_each(canonical_users) where value ? ('account:' || account));
begin
    return query
    with admitting as (
        select p.holder collate "default" from awsrel_detail_policies(moment) p
        where p.document in (select s.document from awsrel_detail_statements s where s.audience && parties)
    )
    select distinct on (r.arn collate "C")
           (awsrel_iam_resource(r.table_name collate "default", r.cq_id, r.arn, r.name, r.account_id, r.region)).*
    from (
        select r.table_name, r.cq_id, r.name, r.account_id, r.region, f.secondary, coalesce(
            r.own_arn, awsrel_iam_unsynced_arn(r.table_name collate "default", r.identifier, r.account_id, r.region)
        ) as arn
        from awsrel_rows(picked) r
        left join awsrel_table_facts f on f.table_name = r.table_name collate "default"
        where (only_table is null or r.table_name = only_table)
            and (
                coalesce(f.role, 'resource') = 'resource' or r.table_name in (select describes from awsrel_iam_sources)
            )
            and (r.account_id = account and coalesce(awsrel_arn_account(r.own_arn), account) = account
                 or r.own_arn in (table admitting)
                 or exists (select from admitting where holder not like 'arn:%')
                     and awsrel_iam_area(r.own_arn, r.account_id) in (table admitting))
        offset 0
    ) r
    where awsrel_arn_part(r.arn, 'account') <> 'aws'
    order by r.arn collate "C", r.secondary is true, r.account_id = awsrel_arn_account(r.arn) is not true,
             r.table_name, r.cq_id;
end
$$;

-- What some synced users and roles may do directly.
create function awsrel_iam_access_of(principals text[], wanted text, only_table text, picked text)
returns setof awsrel_iam_decision
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    canonical_users constant jsonb := awsrel_iam_canonical_users(moment);
    asking record;
    services text[];
    membership jsonb;
    alike record;
begin
    for asking in
        select c.account_id, array_agg(c) as callers
        from unnest(awsrel_iam_callers(principals, moment)) c
        group by c.account_id
    loop
        membership := (awsrel_iam_membership(asking.account_id, 'resource', true, moment)).context;
        services := array(
            select distinct coalesce(s.service, '*')
            from unnest(asking.callers) c
            cross join awsrel_iam_held_policies(c.principal, c.boundary, moment) p
            left join awsrel_detail_statements s on s.document = p.document and p.problem is null
            where p.side = 'identity' and (s.is_allow or p.problem is not null)
        );
        for alike in
            select array_agg(awsrel_iam_with_policies(
                t, canonical_users, moment, case when resource.account_id = asking.account_id then membership end
            )) as targets
            from awsrel_iam_resources_open_to(asking.account_id, only_table, canonical_users, picked) resource
            cross join lateral (
                select exists (
                    select from awsrel_detail_policies(moment) p where p.holder = any(awsrel_iam_holders(resource))
                ) as has_policy
                offset 0
            ) own
            cross join lateral (select t from awsrel_iam_targets(resource, null, wanted) t offset 0) aspect
            where own.has_policy or services && array[(t).service, '*']
            group by array_to_string((t).actions, ' ') collate "C"
        loop
            return query select * from awsrel_iam_decide(asking.callers, alike.targets, moment);
        end loop;
    end loop;
end
$$;

-- The best way for a principal to become each role that it can, in one step or several.
create function awsrel_iam_roles_of(start text, picked text) returns awsrel_iam_decision[]
language plpgsql stable as $$
declare
    known awsrel_iam_decision[] := array(
        select d from awsrel_iam_access_of(array[start], 'sts:assumerole', 'aws_iam_roles', picked) d
        where (d.resource).arn <> start
    );
    newest awsrel_iam_decision[] := known;
begin
    while newest <> '{}' loop
        newest := array(
            select distinct on ((step.resource).arn) chained
            from awsrel_iam_access_of(
                array(select (n.resource).arn from unnest(newest) n), 'sts:assumerole', 'aws_iam_roles', picked
            ) step
            join unnest(newest) so_far on (so_far.resource).arn = step.principal
            cross join lateral (select awsrel_iam_chained(so_far, step) as chained offset 0) c
            where (step.resource).arn <> start and ((step.resource).arn, awsrel_iam_verdict(chained)) not in (
                select (k.resource).arn, unnest(array['conditional', awsrel_iam_verdict(k)]) from unnest(known) k
            )
            order by (step.resource).arn, awsrel_iam_verdict(chained), step.principal
        );
        known := known || newest;
    end loop;
    return array(
        select distinct on ((k.resource).arn) k from unnest(known) k order by (k.resource).arn, awsrel_iam_verdict(k)
    );
end
$$;

-- The ways to one resource, best first, without those that add no action to the ones before them.
create function awsrel_iam_useful_ways(ways awsrel_iam_decision[]) returns setof awsrel_iam_decision
language plpgsql immutable rows 1 as $$
declare
    way awsrel_iam_decision;
    allowed text[] := '{}';
    possible text[] := '{}';
begin
    foreach way in array ways loop
        continue when way.actions <@ allowed and way.conditional_actions <@ possible;
        allowed := allowed || way.actions;
        possible := possible || way.actions || way.conditional_actions;
        return next way;
    end loop;
end
$$;

create function awsrel_can_body(
    principal text, action text default '*', via_roles boolean default false,
    in_account text default null, in_region text default null, in_table text default null, sync_group text default null
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, service text, access_level text,
    verdict text, actions text[], conditional_actions text[], conditions text[], statements jsonb, via text[],
    unread_tables text[], not_applied text[], principal_arn text
)
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    wanted constant text := awsrel_iam_action_pattern(action);
    arn text;
    roles awsrel_iam_decision[] := '{}';
    way_to jsonb;
    gaps record;
    guardrails text[];
begin
    perform awsrel_iam_begin(picked);
    perform awsrel_iam_require_action(action);
    arn := awsrel_iam_principal(principal, in_account, in_region, in_table, picked);
    if via_roles then
        roles := awsrel_iam_roles_of(arn, picked);
    end if;
    way_to := (select jsonb_object_agg((r.resource).arn, r.ordinality) from unnest(roles) with ordinality r);

    select coalesce(array_agg(distinct g.table_name), '{}') as tables,
           coalesce(array_agg(distinct g.table_name || ' (' || g.reason || ')'), '{}') as described
    into gaps
    from awsrel_iam_gaps(picked) g
    where case
        when g.describes = 'aws_iam_users' then arn like '%:user/%'
        when awsrel_iam_is_identity(g.kind)
            then g.describes = 'aws_iam_policies' or via_roles or arn not like '%:user/%'
        else g.kind <> 'block' and (via_roles and g.kind = 'trust' or exists (
            select from (select * from awsrel_rows(picked) r where r.table_name = g.describes limit 1) sample,
                 awsrel_iam_targets(
                     awsrel_iam_resource(g.describes, null, sample.own_arn, null, sample.account_id, null), null, wanted
                 )
        ))
    end;
    perform awsrel_iam_note_gaps('It may have more access', gaps.described);
    perform awsrel_iam_note_gaps('It may have access that is not evaluated', array(
        select s.row_table collate "default"
        from (select awsrel_now(picked) as moment offset 0) present, awsrel_detail_access_settings(present.moment) s
        where s.setting in ('offered_by', 'entered_by')
        union
        select unnest(awsrel_iam_unsynced_policies()) || ' (their own policies are not synced)'
        order by 1
    ));
    guardrails := awsrel_iam_guardrails(awsrel_now(picked));

    return query
    with by_principal as (
        select awsrel_iam_merged(array_agg(d)) as decision
        from awsrel_iam_access_of(arn || array(select (r.resource).arn from unnest(roles) r), wanted, null, picked) d
        group by d.principal collate "C", (d.resource).arn collate "C", d.service collate "C", d.level collate "C"
    ), ways as (
        select case when (decision).principal = arn then decision
                    else awsrel_iam_chained(roles[(way_to ->> (decision).principal)::integer], decision) end as way
        from by_principal
        offset 0
    ), by_resource as (
        select array_agg(way order by cardinality((way).via), cardinality((way).actions) desc, (way).via) as ways
        from ways
        group by ((way).resource).arn collate "C", (way).service collate "C", (way).level collate "C"
    )
    select (d.resource).row_table, (d.resource).row_id, (d.resource).arn, (d.resource).name, (d.resource).account_id,
           (d.resource).region, d.service, d.level, awsrel_iam_verdict(d), d.actions, d.conditional_actions,
           d.conditions,
           d.statements, d.via, gaps.tables, guardrails, arn
    from by_resource, awsrel_iam_useful_ways(ways) d
    order by d.service collate "C", array_position('{admin,write,read}', d.level), (d.resource).arn collate "C",
             cardinality(d.via), d.via;

    -- No rows would say that it can do nothing.
    if not found and gaps.tables <> '{}' then
        return query
        select null, null::uuid, '(unknown)', null, null, null, null, null, 'conditional', '{}'::text[], '{}'::text[],
               array['if a table that was not read allows it'], '[]'::jsonb, '{}'::text[], gaps.tables, guardrails, arn;
    end if;
end
$$;

comment on function awsrel_can_body is
    'The synced resources that a principal may act on, by service and level of access.';
