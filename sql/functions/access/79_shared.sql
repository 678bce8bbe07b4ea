-- shared: what is public, or open to anyone outside the synced accounts.

create function awsrel_iam_synced_accounts(picked text) returns text[] stable set enable_seqscan = on
return array(
    select distinct r.account_id from awsrel_targets(picked) r
    -- These tables list an organisation's members, which need not be synced.
    where r.account_id <> '' and r.table_name not like 'aws\_organizations%'
        and r.table_name not like 'aws\_computeoptimizer%'
);

-- Whether a party is one of the synced accounts, or belongs to one.
create function awsrel_iam_is_ours(party text, accounts text[], picked text) returns boolean
language plpgsql stable as $$
declare
    party_type constant text := split_part(party, ':', 1);
    party_name constant text := awsrel_iam_party_name(party);
begin
    if party_type like '%organization' then
        return exists (
            select
            from (select awsrel_now(picked) as moment offset 0) present, awsrel_detail_access_settings(present.moment) s
            where s.setting in ('organization', 'described_organization', 'listed_organization')
                and s.value = party_name
        );
    elsif party_type in ('source_bucket', 'network') then
        return exists (
            select from awsrel_targets(picked) r
            where r.aliases @> array[party_name] collate "C"
                and r.table_name in ('aws_s3_buckets', 'aws_ec2_vpcs', 'aws_ec2_vpc_endpoints')
                and (r.table_name = 'aws_s3_buckets') = (party_type = 'source_bucket')
        );
    end if;
    return party_type = 'service'
        or party_type <> 'identity_provider' and coalesce(awsrel_arn_account(party_name), party_name) = any(accounts);
end
$$;

-- The resources with a policy, ACL, grant or share that may let in someone who is not `inside`.
create function awsrel_iam_resources_admitting(inside text[], picked text, moment awsrel_moment)
returns setof awsrel_iam_resource
language plpgsql stable as $$
begin
    return query
    with holders as (
        select distinct on (p.holder, case when p.holder not like 'arn:%' then s.describes end)
               p.holder collate "default", p.row_table collate "default", p.row_id,
               coalesce(s.describes, p.row_table collate "default") as describes
        from awsrel_detail_policies(moment) p
        left join awsrel_iam_sources s on s.table_name = p.row_table collate "default"
        where p.kind in ('resource', 'trust', 'acl', 'object_acl', 'grant', 'share')
            and p.document in (select document from awsrel_detail_statements where not audience <@ inside) is true
        order by p.holder, case when p.holder not like 'arn:%' then s.describes end, p.row_table, p.row_id
    )
    select (awsrel_iam_resource(r.table_name, r.cq_id, h.holder, r.name, r.account_id, r.region)).*
    from holders h
    cross join lateral (
        select r.table_name collate "default", r.cq_id, r.name, r.account_id, r.region,
               r.table_name <> h.describes as is_other
        from awsrel_rows(picked) r
        where hashtext(r.own_arn) = hashtext(h.holder) and r.own_arn = h.holder
        union all
        -- Without a row of its own, the row of its policy stands for it.
        select h.row_table, r.cq_id, null, r.account_id, r.region, null
        from awsrel_rows(picked) r
        where (r.cq_id, r.table_name) = (h.row_id, h.row_table)
        order by is_other nulls last, account_id, cq_id
        limit 1
    ) r
    where h.holder like 'arn:%'
    union
    select (awsrel_iam_resource(r.table_name collate "default", r.cq_id, r.own_arn, r.name, r.account_id, r.region)).*
    from holders h
    cross join lateral (select * from awsrel_rows(picked) r where r.table_name = h.describes offset 0) r
    where h.holder not like 'arn:%'
        and h.holder = awsrel_iam_area(r.own_arn, r.account_id);
end
$$;

create type awsrel_iam_share as (
    decision awsrel_iam_decision, levels text[], is_everything boolean, any_subject boolean
);

-- What each outsider may do to one resource.
create function awsrel_iam_shares_of(
    resource awsrel_iam_resource, accounts text[], canonical_users jsonb, picked text, moment awsrel_moment
)
returns setof awsrel_iam_share
language plpgsql stable rows 1 as $$
declare
    target awsrel_iam_target;
    party text;
    caller awsrel_iam_caller;
    decisions awsrel_iam_decision[] := '{}';
    open_to_any_subject text[] := '{}';
    every_action text[] := '{}';
begin
    for target in select * from awsrel_iam_targets(resource, null, '%:%') loop
        continue when not awsrel_iam_is_governed(target);
        every_action := every_action || target.actions;
        target := awsrel_iam_with_policies(target, canonical_users, moment);
        for party in select awsrel_iam_outside_parties(target, moment) loop
            continue when awsrel_iam_is_ours(party, accounts, picked);
            caller := awsrel_iam_outsider(party, target, moment);
            if caller.principal_type = 'identity_provider' and party not like '%:saml-provider/%' then
                -- Would a token do whose subject is none of those that the conditions name?
                if exists (
                    select from awsrel_iam_decide(array[awsrel_iam_any_subject(caller)], array[target], moment)
                ) then
                    open_to_any_subject := open_to_any_subject || caller.principal;
                elsif exists (
                    select from awsrel_iam_setting('cluster_issuer', split_part(party, 'oidc-provider/', 2), moment)
                ) then
                    continue;  -- These are chosen pods of a cluster of ours.
                end if;
            end if;
            decisions := decisions || array(select d from awsrel_iam_decide(array[caller], array[target], moment) d);
        end loop;
    end loop;
    if every_action = '{}' then
        raise notice '% may be shared, but IAM has no actions for an ARN of its shape.', awsrel_plain(resource.arn);
    end if;
    return query
    select merged, levels, (merged).actions @> every_action or (merged).conditional_actions @> every_action,
           (merged).principal = any(open_to_any_subject)
    from (
        select awsrel_iam_merged(array_agg(d)) as merged, array_agg(distinct d.level) as levels
        from unnest(decisions) d
        group by d.principal, d.principal_type
    ) grouped;
end
$$;

-- A provider's user whose token has a subject, which is none of those that the conditions name.
create function awsrel_iam_any_subject(caller awsrel_iam_caller) returns awsrel_iam_caller
language plpgsql immutable as $$
begin
    caller.is_not := caller.is_not || 'subject:some'::text;
    caller.context := caller.context
        || jsonb_build_object(
            lower(regexp_replace(caller.principal, '^.*:oidc-provider/', '')) || ':sub', '{"starts": ""}'::jsonb
        );
    return caller;
end
$$;

create function awsrel_iam_shares(accounts text[], in_account text, in_region text, picked text, moment awsrel_moment)
returns setof awsrel_iam_share
language plpgsql stable as $$
declare
    canonical_users constant jsonb := awsrel_iam_canonical_users(moment);
    resource awsrel_iam_resource;
begin
    for resource in
        select *
        from awsrel_iam_resources_admitting(
            accounts || array(select jsonb_object_keys(canonical_users)), picked, moment
        ) r
        where (in_account is null or r.account_id = in_account) and (in_region is null or r.region = in_region)
    loop
        return query select * from awsrel_iam_shares_of(resource, accounts, canonical_users, picked, moment);
    end loop;
end
$$;

-- Whether some conditions ask at least what earlier ones did: each way in has the tests of an earlier way, and no deny
-- has gone.
create function awsrel_iam_are_as_strict(conditions text[], earlier text[]) returns boolean immutable
begin atomic
    with ways as (
        select is_earlier, string_to_array(substr(condition, 4), ' and ') as tests
        from (select unnest(conditions), false union all select unnest(earlier), true) listed (condition, is_earlier)
        where condition like 'if %'
    )
    select array(select condition from unnest(earlier) condition where condition not like 'if %') <@ conditions
        and (not exists (select from ways where is_earlier) or coalesce((
            select bool_and(exists (select from ways old where old.is_earlier and old.tests <@ way.tests))
            from ways way
            where not way.is_earlier
        ), false));
end;

-- A share is new unless the same party could do all the same before, on conditions that were no stricter.
create function awsrel_iam_is_wider(share awsrel_iam_share, earlier awsrel_iam_share) returns boolean immutable
return (
    (share.decision).actions <@ (earlier.decision).actions
    and (share.decision).conditional_actions <@ ((earlier.decision).actions || (earlier.decision).conditional_actions)
    and ((share.decision).conditional_actions <@ (earlier.decision).actions
         or awsrel_iam_are_as_strict((share.decision).conditions, (earlier.decision).conditions))
    and share.any_subject <= earlier.any_subject
) is not true;

-- The resources of which it is unknown with whom they are shared, because their policy is malformed or missing.
create function awsrel_iam_unreadable_resources(picked text, moment awsrel_moment)
returns table (resource awsrel_iam_resource, source_table text, problem text)
language plpgsql stable as $$
begin
    return query
    select awsrel_iam_resource(o.table_name, o.cq_id, p.holder collate "default", o.name, o.account_id, o.region),
           p.row_table collate "default", 'its policy could not be read: ' || p.problem
    from awsrel_detail_policies(moment) p, awsrel_owner(p.row_table collate "default", p.row_id, null, picked) o
    where p.problem is not null and p.kind in ('resource', 'trust')
    union all
    select awsrel_iam_resource(r.table_name collate "default", r.cq_id, r.own_arn, r.name, r.account_id, r.region),
           s.table_name, 'its policy is not synced'
    from awsrel_iam_sources s
    cross join lateral (select * from awsrel_rows(picked) r where r.table_name = s.describes offset 0) r
    where s.is_required and r.own_arn is not null
        and not exists (
            select from awsrel_detail_policies(moment) p where p.holder = r.own_arn and p.kind = s.kind offset 0
        );
end
$$;

create function awsrel_shared_body(
    only_new boolean default false, in_account text default null, in_region text default null,
    sync_group text default null
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text,
    shared_with text, shared_with_type text, verdict text, access_levels text[], actions text[], conditions text[],
    any_subject boolean, in_organization boolean, statements jsonb, not_applied text[]
)
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set work_mem = '64MB' as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    moment constant awsrel_moment := awsrel_now(picked);
    accounts text[];
    earlier awsrel_iam_share[] := '{}';
    earlier_places jsonb;
    unknown_before text[] := '{}';
    guardrails text[];
    synced constant text[] := array(select t.table_name from awsrel_tables t where t.scanned);
begin
    in_account := awsrel_account_id(in_account);
    perform awsrel_iam_begin(picked);
    perform awsrel_require_place(in_account, in_region, picked);
    accounts := awsrel_iam_synced_accounts(picked);
    if only_new then
        perform awsrel_require(
            picked is null, 'What is new is known only for the current graph, not for one sync group.'
        );
        perform awsrel_require(
            awsrel_before() is distinct from null,
            'There is no earlier sync to compare with yet. Ask again after the next sync and run.'
        );
        earlier := array(select s from awsrel_iam_shares(accounts, in_account, in_region, null, awsrel_before()) s);
        unknown_before := array(
            select p.holder
            from awsrel_detail_policies(awsrel_before()) p
            where p.problem is not null and p.kind in ('resource', 'trust')
        );
    end if;
    earlier_places := (
        select jsonb_object_agg(
            concat_ws(' ', ((e.decision).resource).arn, (e.decision).principal_type, (e.decision).principal),
            e.ordinality
        )
        from unnest(earlier) with ordinality e
    );
    guardrails := awsrel_iam_guardrails(moment);
    perform awsrel_iam_note_gaps('Some resources were not looked at', array(
        select distinct g.describes || ' (not synced)' from awsrel_iam_gaps(picked) g
        where not awsrel_iam_is_identity(g.kind) and g.describes <> all(synced) order by 1
    ));
    perform awsrel_iam_note_gaps('Resources may be shared in ways that were not seen', array(
        select l.table_name || ' (not read)' from awsrel_lacking('access') l
        where l.table_name in ('aws_ram_resources', 'aws_ec2_vpc_endpoint_service_permissions')
        union all
        select unnest(awsrel_iam_unsynced_policies()) || ' (their own policies are not synced)'
    ));
    perform awsrel_iam_note_gaps('A bucket that is listed as public may be blocked', array(
        select g.table_name || ' (' || g.reason || ')'
        from awsrel_iam_gaps(picked) g
        where g.kind = 'block' and g.describes = any(synced)
    ));

    return query
    select (d.resource).row_table, (d.resource).row_id, (d.resource).arn, (d.resource).name, (d.resource).account_id,
           (d.resource).region, case when d.principal_type = 'account' then d.account_id else d.principal end,
           d.principal_type, awsrel_iam_verdict(d), s.levels,
           case when s.is_everything then array[d.service || ':*'] else d.actions || d.conditional_actions end,
           d.conditions, s.any_subject,
           exists (select from awsrel_iam_setting('listed_organization', coalesce(d.account_id, d.principal), moment)),
           d.statements, guardrails
    from awsrel_iam_shares(accounts, in_account, in_region, picked, moment) s
    cross join lateral unnest(array[s.decision]) d
    where not only_new or awsrel_iam_is_wider(
        s, earlier[(earlier_places ->> concat_ws(' ', (d.resource).arn, d.principal_type, d.principal))::integer]
    )
    order by d.principal_type <> 'public', not s.any_subject, d.principal collate "C", (d.resource).arn collate "C";

    return query
    with offers as (
        select * from awsrel_iam_offers(accounts, picked, moment) o
        where o.party is not null and not awsrel_iam_is_ours(o.party, accounts, picked)
            and (in_account is null or (o.resource).account_id = in_account)
            and (in_region is null or (o.resource).region = in_region)
            and not (only_new and ((o.resource).arn, o.party) in (
                select (old.resource).arn, old.party from awsrel_iam_offers(accounts, null, awsrel_before()) old
                where old.party is not null
            ))
    )
    select (o.resource).row_table, (o.resource).row_id, (o.resource).arn, (o.resource).name, (o.resource).account_id,
           (o.resource).region, who, case o.party when '*' then 'public' else split_part(o.party, ':', 1) end,
           'conditional', '{}'::text[], '{}'::text[],
           array_agg('through ' || o.offer order by o.offer), false,
           exists (
               select from awsrel_iam_setting('listed_organization', coalesce(awsrel_arn_account(who), who), moment)
           ),
           '[]'::jsonb, guardrails
    from offers o, awsrel_iam_party_name(o.party) who
    group by o.resource, o.party, who
    order by o.party <> '*', who collate "C", (o.resource).arn collate "C";

    -- What was not read has rows too, so that a script does not take it for private.
    return query
    with gaps as (
        select * from awsrel_iam_gaps(picked) g
        where not awsrel_iam_is_identity(g.kind) and g.kind <> 'block' and g.describes = any(synced)
            and (g.kind <> 'acl' or exists (
                select from awsrel_rows(picked) r
                where r.table_name = g.describes and awsrel_iam_may_have_acls(r.own_arn, moment)
            ))
    ), unknown (resource, problem) as (
        select u.resource, u.problem
        from awsrel_iam_unreadable_resources(picked, moment) u
        where u.source_table not in (
            select g.table_name from gaps g where g.reason !~ '^(perhaps|with rows|without some)'
        )
            and (u.resource).arn <> all(unknown_before)
            and (in_account is null or (u.resource).account_id = in_account)
            and (in_region is null or (u.resource).region = in_region)
        union all
        select * from (
            select b, 'its policy leaves the decision to its access points, whose policies are not synced'
            from awsrel_iam_delegating_buckets(picked, moment) b
            union all
            select o.resource, format('it is in %s, whose principals were not read', o.offer)
            from awsrel_iam_offers(accounts, picked, moment) o
            where o.party is null
                and exists (select from awsrel_lacking('access') l where l.table_name = 'aws_ram_principals')
        ) doubted (resource, problem)
        where (in_account is null or (resource).account_id = in_account)
            and (in_region is null or (resource).region = in_region)
        union all
        select awsrel_iam_resource(min(g.describes), null, g.table_name, null, null, null),
               format('%s is %s', g.table_name, g.reason)
        from gaps g
        group by g.table_name, g.reason
        union all
        -- The other tables are optional, so only a row that is there and could not be read is a gap.
        select distinct awsrel_iam_resource(u.row_table, null, u.row_table, null, null, null),
               format('%s has rows that could not be read', u.row_table)
        from (select row_table collate "default" from awsrel_unread_rows(moment) where analysis = 'access') u
        where u.row_table not in (select s.table_name from awsrel_iam_sources s where s.kind <> 'unsynced')
    )
    select (u.resource).row_table, (u.resource).row_id, (u.resource).arn, (u.resource).name, (u.resource).account_id,
           (u.resource).region, '(unknown)', 'unknown', 'unknown', '{}'::text[], '{}'::text[], array[u.problem],
           false, false,
           '[]'::jsonb, guardrails
    from unknown u
    order by (u.resource).arn collate "C";
end
$$;

comment on function awsrel_shared_body is
    'Each resource that is public, or open to anyone outside the synced accounts.';
