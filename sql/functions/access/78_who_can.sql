-- who-can: everyone who may do something to one resource.

-- The synced users and roles that are worth evaluating for a target: those that its policies name, and those that hold
-- an Allow for it in an account that it admits. Only speed depends on how few they are.
create function awsrel_iam_candidates(target awsrel_iam_target, moment awsrel_moment) returns text[]
language plpgsql stable as $$
declare
    partition constant text := split_part((target.resource).arn, ':', 2);
    own_account constant text := (target.resource).account_id;
    asked constant text[] := awsrel_iam_lowered(target.actions);
    admitted text[] := array(select own_account union select unnest(r.audience) from unnest(target.rules) r);
    named constant text[] := array(
        select unnest(case when r.not_principals then '{*}' else r.principals end) from unnest(target.rules) r
        where r.is_allow and r.side <> 'share'
    );
begin
    if '*' = any(admitted) then
        admitted := '{*}';
    end if;
    return array(
        with attachments as materialized (
            select a.holder, a.attached
            from unnest(admitted) account,
                 lateral (
                     select *
                     from awsrel_detail_attachments(moment) a
                     where awsrel_iam_is_in(a.holder, partition, account)
                     offset 0
                 ) a
        ), policies (holders, document, problem) as (
            select a.holders, m.document, m.problem
            from (
                select attached, array_agg(holder) as holders
                from attachments
                where not awsrel_iam_is_group(attached)
                group by 1
            ) a,
                 awsrel_iam_managed_policy(a.attached, moment) m
            union all
            select array[p.holder], p.document, p.problem
            from unnest(admitted) account,
                 lateral (
                     select *
                     from awsrel_detail_policies(moment) p
                     where awsrel_iam_is_in(p.holder, partition, account)
                     offset 0
                 ) p
            where p.kind = 'inline'
        ), holders as materialized (
            select unnest(p.holders) as holder
            from policies p
            where p.problem is not null or exists (
                select from awsrel_detail_statements s
                where s.document = p.document and (s.service = target.service or s.service = '*') is true and s.is_allow
                    and case
                        when s.not_resources then true
                        when s.has_variables or target.is_prefix or target.arns[2] is not null then exists (
                            select from unnest(s.resources) pattern, unnest(target.arns) arn
                            where awsrel_iam_may_match(pattern, arn)
                        )
                        else target.arns[1] like any(s.resources)
                    end
                    and exists (select from unnest(asked) action where (action like any(s.actions)) <> s.not_actions)
                offset 0
            )
        )
        select holder from holders
        union
        select holder from attachments where attached in (select holder from holders) is true
        union
        select awsrel_iam_party_name(party) from unnest(named) party where party like any('{role:%,user:%}')
        union
        select p.principal
        from (
            select distinct coalesce(awsrel_arn_account(awsrel_iam_party_name(party)), own_account) as account
            from unnest(named) party
            where party like any('{*,session:%,unique_id:%}')
        ) searched
        cross join lateral (
            select *
            from awsrel_detail_principals(moment) p
            where awsrel_iam_is_in(p.principal, partition, account)
            offset 0
        ) p
        where account = own_account and '*' = any(named)
            or named && array['unique_id:' || p.unique_id, awsrel_iam_sessions(p.principal)] collate "default"
    );
end
$$;

-- Whether an organisation is one whose every member is synced, so that its users and roles are all listed by name.
create function awsrel_iam_is_wholly_synced(organization text, partition text, moment awsrel_moment)
returns boolean stable
return (
    select bool_and(awsrel_iam_has_principals(partition, s.subject, moment))
    from awsrel_detail_access_settings(moment) s
    where s.setting = 'listed_organization' and s.value = organization
) is true;

-- The outsiders that who-can lists. A condition on where a request comes from is shown as one, on `*` or on a service.
create function awsrel_iam_listed_outsiders(target awsrel_iam_target, moment awsrel_moment) returns awsrel_iam_caller[]
language plpgsql stable as $$
declare
    party text;
    caller awsrel_iam_caller;
    callers awsrel_iam_caller[] := '{}';
begin
    for party in select awsrel_iam_outside_parties(target, moment) loop
        continue when party like 'organization:%'
            and awsrel_iam_is_wholly_synced(
                awsrel_iam_party_name(party), split_part((target.resource).arn, ':', 2), moment
            );
        caller := awsrel_iam_outsider(party, target, moment);
        if party like 'source%' then
            continue when caller.names <> '{}';
            caller.principal := '*.amazonaws.com';
            caller.principal_type := 'service';
        elsif caller.principal_type in ('network', 'access_point', 'vpc_account') then
            caller.principal := '*';
            caller.principal_type := 'public';
        end if;
        callers := callers || caller;
    end loop;
    return callers;
end
$$;

-- One decision for each principal with direct access. If `only_for` is a party, just its decision, even a denial.
create function awsrel_iam_access_to(
    resource awsrel_iam_resource, part text, wanted text, only_for text, moment awsrel_moment
)
returns setof awsrel_iam_decision
language plpgsql stable as $$
declare
    canonical_users constant jsonb := case
        when resource.row_table = 'aws_s3_buckets' and awsrel_iam_may_have_acls(resource.arn, moment)
            then awsrel_iam_canonical_users(moment)
        else '{}'
    end;
    target awsrel_iam_target;
    callers awsrel_iam_caller[];
    decisions awsrel_iam_decision[] := '{}';
    decision awsrel_iam_decision;
    merged record;
begin
    for target in select * from awsrel_iam_targets(resource, part, wanted) loop
        target := awsrel_iam_with_policies(target, canonical_users, moment);
        if only_for is null then
            callers := awsrel_iam_callers(awsrel_iam_candidates(target, moment), moment);
            if target.rules <> '{}' then
                callers := callers || awsrel_iam_listed_outsiders(target, moment);
            end if;
        else
            callers := awsrel_iam_callers(array[awsrel_iam_party_name(only_for)], moment);
            if callers = '{}' then
                callers := array[awsrel_iam_outsider(only_for, target, moment)];
            end if;
        end if;
        decisions := decisions || array(
            select d from awsrel_iam_decide(callers, array[target], moment, only_for is not null) d
        );
    end loop;

    for merged in
        select awsrel_iam_merged(array_agg(d)) as decision from unnest(decisions) d group by d.principal collate "C"
    loop
        decision := merged.decision;
        if decision.row_id is null and decision.principal_type in ('user', 'role') and decision.reason is null then
            decision.conditional_actions := decision.actions || decision.conditional_actions;
            decision.actions := '{}';
            decision.conditions := decision.conditions || 'if its own policies, which are not synced, allow it'::text;
        end if;
        return next decision;
    end loop;
end
$$;

-- Adds those who can assume a role that has access, however many steps away. Services are left out: what matters
-- there is who can make the service use the role.
create function awsrel_iam_with_assumers(direct awsrel_iam_decision[], moment awsrel_moment)
returns awsrel_iam_decision[]
language plpgsql stable as $$
declare
    known awsrel_iam_decision[] := direct;
    newest awsrel_iam_decision[] := direct;
begin
    while newest <> '{}' loop
        newest := array(
            select distinct on (assuming.principal) chained
            from unnest(newest) role
            cross join lateral (
                select * from unnest('{sts:assumerole,sts:assumerolewith%}'::text[]) action
                where role.row_table = 'aws_iam_roles'
                    and (action = 'sts:assumerole' or exists (
                        select from awsrel_detail_policies(moment) p join awsrel_detail_statements s using (document)
                        where p.holder = role.principal and array_to_string(s.principals, ' ') ~ '\*|identity_provider:'
                    ))
            ) way
            cross join awsrel_iam_access_to(
                awsrel_iam_resource(role.row_table, role.row_id, role.principal, null, null, null), null, way.action,
                null, moment
            ) assuming
            cross join lateral (select awsrel_iam_chained(assuming, role) as chained offset 0) c
            where assuming.principal_type <> 'service'
                and (assuming.principal_type = 'public'
                     or (assuming.principal_type = 'identity_provider') = (way.action <> 'sts:assumerole'))
                -- A longer chain is kept only if it needs no condition where the shorter one does.
                and (assuming.principal, awsrel_iam_verdict(chained)) not in (
                    select k.principal, unnest(array['conditional', awsrel_iam_verdict(k)]) from unnest(known) k
                )
            order by assuming.principal, awsrel_iam_verdict(chained), role.principal
        );
        known := known || newest;
    end loop;
    return array(select distinct on (k.principal) k from unnest(known) k order by k.principal, awsrel_iam_verdict(k));
end
$$;

-- The party that --principal names. It need not be synced. A name is looked for first in the resource's account.
create function awsrel_iam_party_typed(typed text, home_account text, picked text) returns text
language plpgsql stable as $$
declare
    words constant text := btrim(typed);
    account constant text := coalesce(awsrel_arn_account(words), substring(words from '^\d{12}$'));
begin
    return case
        when lower(words) in ('*', 'anonymous') then '*'
        when words ~ '^[a-z0-9-]+(\.[a-z0-9-]+)?\.amazonaws\.com$' then 'service:' || words
        when words = account or words like 'arn:%:iam::%:root' then 'account:' || account
        when words ~ '^arn:[^:]+:iam::\d{12}:(oidc|saml)-provider/' then 'identity_provider:' || words
        when words ~ '^arn:[^:]+:iam::\d{12}:(role|user)/'
            and not awsrel_iam_has_principals(split_part(words, ':', 2), account, awsrel_now(picked))
            then split_part(split_part(words, ':', 6), '/', 1) || ':' || words
        else 'synced:' || awsrel_iam_principal(
            typed,
            (select home_account from awsrel_matches(left(typed, 4096), home_account, null, null, picked) limit 1),
            null, null, picked
        )
    end;
end
$$;

-- The resource that the text names, and the ARN of the object or other part of it, if the text names one.
create function awsrel_iam_resource_typed(
    typed text, wanted text, in_account text, in_region text, in_table text, picked text,
    out resource awsrel_iam_resource, out part text
)
language plpgsql stable as $$
declare
    node awsrel_node := (awsrel_resolve(typed, in_account, in_region, in_table, picked))[1];
    words constant text := btrim(typed, E' \t\r\n"''');
    stem constant text := rtrim(node.identifier, ':*');  -- A log group's ARN ends with these.
begin
    -- A request to an alias is one to its key.
    if node.table_name = 'aws_kms_aliases' and wanted not like '%alias' then
        node := coalesce((
            select owner
            from awsrel_edges(picked) e, awsrel_owner(e.target_table, e.target_cq_id, e.target_identifier, picked) owner
            where (e.source_cq_id, e.source_table, e.target_table) = (node.cq_id, node.table_name, 'aws_kms_keys')
            limit 1
        ), node);
    end if;
    perform awsrel_require(not node.missing, format(
        '%s is gone or not synced, so its policy and who has access to it are unknown.', awsrel_plain(node.identifier)
    ));
    node.identifier := coalesce(
        awsrel_iam_unsynced_arn(node.table_name, node.identifier, node.account_id, node.region), node.identifier
    );
    resource := awsrel_iam_resource(
        node.table_name, node.cq_id, node.identifier, node.name, node.account_id, node.region
    );
    if node.table_name = 'aws_s3_buckets' and words ilike 's3%://%/_%' then
        part := resource.arn || substring(words from '://[^/]+(/.+)$');
    elsif starts_with(words, stem) and substr(words, length(stem) + 1) ~ '^(/|:(?!\*$).)' then
        part := words;
    end if;
end
$$;

-- Refuses an action that is misspelt, or that cannot be done to the resource.
create function awsrel_iam_require_target(resource awsrel_iam_resource, part text, typed_action text) returns void
language plpgsql stable as $$
begin
    if not exists (select from awsrel_iam_targets(resource, part, awsrel_iam_action_pattern(typed_action))) then
        perform awsrel_iam_require_action(typed_action);
        perform awsrel_require(false, format(
            'AWS does not authorise %s on %s. %s', awsrel_plain(typed_action),
            awsrel_plain(coalesce(part, resource.arn)),
            case when exists (select from awsrel_iam_targets(resource, part, '%:%'))
                 then 'Ask about read, write or admin to see the actions that it has.'
                 else 'IAM has no actions for one resource of this type.' end
        ));
    end if;
end
$$;

-- The tables that could give more access to a resource: to anyone, or to the principal of one decision.
create function awsrel_iam_gaps_about(
    resource awsrel_iam_resource, part text, decision awsrel_iam_decision, picked text
)
returns table (table_name text, reason text)
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    partition constant text := split_part(resource.arn, ':', 2);
begin
    return query
    select g.table_name, g.reason
    from awsrel_iam_gaps(picked) g
    where case
        when awsrel_iam_is_identity(g.kind) then decision.principal is null
            or decision.row_id is not null and g.describes in (decision.row_table, 'aws_iam_policies')
        when g.kind = 'acl' then g.describes = resource.row_table and awsrel_iam_may_have_acls(resource.arn, moment)
        else g.describes = resource.row_table and g.kind <> 'block'
    end
    union all
    select unnest(awsrel_iam_unread_policies(resource, moment)), 'its policy is missing or malformed'
    union all
    select * from awsrel_iam_unevaluated(resource, part, moment)
    union all
    -- Every account has roles, if only those of AWS's own services.
    select 'aws_iam_roles', 'nothing from account ' || coalesce(resource.account_id, 'of this resource')
    where decision.principal is null and not awsrel_iam_has_principals(partition, resource.account_id, moment);
end
$$;

create function awsrel_who_can_body(
    resource text, action text, for_principal text default null, via_roles boolean default false,
    in_account text default null, in_region text default null, in_table text default null, sync_group text default null
)
returns table (
    principal text, verdict text, principal_type text, account_id text, "table" text, cq_id uuid, identifier text,
    actions text[], conditional_actions text[], conditions text[], statements jsonb, via text[], reason text,
    unread_tables text[], not_applied text[], resource_arn text
)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
declare
    picked constant text := sync_group;
    moment constant awsrel_moment := awsrel_now(picked);
    wanted constant text := awsrel_iam_action_pattern(action);
    asked record;
    thing awsrel_iam_resource;
    party text;
    decisions awsrel_iam_decision[];
    gaps record;
    guardrails text[];
begin
    perform awsrel_iam_begin(picked);
    perform awsrel_require(
        length(action) <= 200 and action ~ '\S', 'Give an action such as s3:GetObject, or read, write or admin.'
    );
    if action ~ '^\s*(arn:|s3://)' or action !~* ':|^(read|write|admin|\*)$' and resource ~ '^[a-z0-9-]+:[A-Z][A-Za-z]+$' then
        perform awsrel_require(
            false, 'The action is a resource. The command takes the action first, and the SQL function the resource first.'
        );
    end if;
    asked := awsrel_iam_resource_typed(resource, wanted, in_account, in_region, in_table, picked);
    thing := asked.resource;
    perform awsrel_iam_require_target(thing, asked.part, action);
    if for_principal is not null then
        party := awsrel_iam_party_typed(for_principal, thing.account_id, picked);
    end if;

    decisions := array(select d from awsrel_iam_access_to(thing, asked.part, wanted, party, moment) d);
    if via_roles and party is null then
        decisions := awsrel_iam_with_assumers(decisions, moment);
    elsif via_roles then
        decisions := array(
            select d
            from unnest(decisions || awsrel_iam_with_assumers(
                array(select d from awsrel_iam_access_to(thing, asked.part, wanted, null, moment) d), moment
            )) d
            where d.principal = (decisions[1]).principal
            order by awsrel_iam_verdict(d), cardinality(d.via)
            limit 1
        );
    end if;

    select coalesce(array_agg(distinct g.table_name), '{}') as tables,
           coalesce(array_agg(distinct g.table_name || ' (' || g.reason || ')'), '{}') as described
    into gaps
    from awsrel_iam_gaps_about(
        thing, asked.part, case when party is not null and not via_roles then decisions[1] end, picked
    ) g;
    perform awsrel_iam_note_gaps('Others may have access too', gaps.described);
    if thing.row_table = 'aws_s3_buckets' and awsrel_iam_may_have_acls(thing.arn, moment) then
        raise notice 'This bucket may have ACLs enabled. Of its objects'' own ACLs, only the public grants in '
            'aws_s3_bucket_object_grants are seen.';
    end if;
    guardrails := awsrel_iam_guardrails(moment);

    return query
    select d.principal,
           case
               when d.reason is not null and (via_roles or not d.is_explicit) and gaps.tables <> '{}' then 'unknown'
               else awsrel_iam_verdict(d)
           end,
           d.principal_type, d.account_id, d.row_table, d.row_id, d.principal, d.actions, d.conditional_actions,
           d.conditions, d.statements, d.via, d.reason, gaps.tables, guardrails, coalesce(asked.part, thing.arn)
    from unnest(decisions) d
    order by d.row_id is not null, cardinality(d.via), d.actions = '{}', d.principal collate "C";

    -- No rows would say that nobody has access.
    if not found and gaps.tables <> '{}' then
        return query
        select '(unknown)', 'conditional', 'unknown', null, null, null::uuid, '(unknown)', '{}'::text[], '{}'::text[],
               array['if a table that was not read allows it'], '[]'::jsonb, '{}'::text[], null, gaps.tables,
               guardrails,
               coalesce(asked.part, thing.arn);
    end if;
end
$$;

comment on function awsrel_who_can_body is
    'Each principal that may do an action to a resource, and the statements that decide.';
