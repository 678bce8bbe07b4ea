-- What is asked about: a resource or its contents, the actions that apply to it, and its own policies.

create type awsrel_iam_resource as (
    row_table text, row_id uuid, arn text, name text, account_id text, region text
);

-- One service's view of a resource, or of what it holds.
create type awsrel_iam_target as (
    resource awsrel_iam_resource,
    arns text[],  -- the ways in which a request spells it
    is_prefix boolean,  -- it is everything whose ARN starts with arns[1], such as a bucket's objects
    service text,
    actions text[],
    levels text[],  -- of each action
    -- awsrel_iam_with_policies fills in the rest.
    context jsonb,
    needs_policy boolean,  -- even its own account has no access unless its policy says so
    rules awsrel_iam_rule[]
);

-- The account in a resource's ARN comes first, because those that it is shared with list it too.
create function awsrel_iam_resource(row_table text, row_id uuid, arn text, name text, account_id text, region text)
returns awsrel_iam_resource immutable
return row(
    row_table, row_id, arn, name, coalesce(awsrel_arn_account(arn), account_id),
    coalesce(awsrel_arn_region(arn), nullif(region, ''))
);

-- The ARN of a row whose table has none, if it can be made from the row's id.
create function awsrel_iam_unsynced_arn(row_table text, id text, account_id text, region text) returns text stable
return (
    select concat_ws(
        ':', 'arn', case
            when region like 'cn-%' then 'aws-cn'
            when region like 'us-gov-%' then 'aws-us-gov'
            else 'aws'
        end,
        f.arn_service, region, account_id, f.replacement || ltrim(id, '/')
    )
    from awsrel_iam_arn_forms f
    where f.purpose = 'unsynced' and f.pattern = row_table and id not like 'arn:%'
);

-- What people type for an action, as a LIKE pattern over `service:action`, or as a level.
create function awsrel_iam_action_pattern(typed text) returns text immutable
return case when strpos(typed, ':') = 0 and lower(btrim(typed)) not in ('read', 'write', 'admin') then '%:' else '' end
    || translate(awsrel_iam_literal(lower(btrim(typed))), '*?', '%_');

-- A resource's targets, with the wanted actions. `part` is the ARN of something in it, such as an object.
create function awsrel_iam_targets(resource awsrel_iam_resource, part text, wanted text)
returns setof awsrel_iam_target stable
begin atomic
    with contents (start) as (
        select replace(form, '{account}', resource.account_id) from awsrel_iam_arn_forms(resource.arn, 'contents') form
    ), aspects (arns, is_prefix, typical) as (
        select resource.arn || array(select awsrel_iam_arn_forms(resource.arn, 'spellings')), false, resource.arn
        where part is null
        union all
        select array[start], true, start || 'x/x/x' from contents where part is null
        union all
        select array[rtrim(part, '*')], right(part, 1) in ('*', '/'),
               coalesce((select start || 'x/x/x' from contents where starts_with(part, start)), resource.arn)
        where part is not null
    )
    select resource, a.arns, a.is_prefix, t.service, chosen.actions, chosen.levels,
           null::jsonb, null::boolean, null::awsrel_iam_rule[]
    from aspects a
    cross join lateral (
        select distinct on (t.service) t.*
        from awsrel_iam_resource_types t
        where t.arn_service = awsrel_arn_part(a.typical, 'service')
            and array_to_string((string_to_array(a.typical, ':'))[6:], ':') like t.pattern
            and t.is_bucket = (a.typical like 'arn:%:s3:::%')
        order by t.service, length(t.pattern) desc, t.pattern
    ) t
    cross join lateral (
        select array_agg(action) as actions, array_agg(level) as levels
        from unnest(t.actions, t.levels) listed (action, level)
        where wanted in ('%:%', level) or lower(action) like wanted
    ) chosen
    where chosen.actions is not null;
end;

create function awsrel_iam_lowered(actions text[]) returns text[] immutable
return string_to_array(lower(array_to_string(actions, ' ')), ' ');

-- The accounts behind the canonical user ids in ACLs. No table says so, but an account's own id is the one that has
-- full control of more of its buckets than any other.
create function awsrel_iam_canonical_users(moment awsrel_moment) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_object_agg('canonical_user:' || value, accounts), '{}')
        from (
            select value, jsonb_agg('account:' || subject) as accounts
            from (
                select s.subject, s.value, count(*) over (partition by s.subject order by count(*) desc) as place
                from awsrel_detail_access_settings(moment) s
                where s.setting = 'full_control'
                group by s.subject, s.value
            ) ranked
            where place = 1
            group by value
        ) owners
    );
end
$$;

-- The holder of the policies that cover a resource's service in its account and region.
create function awsrel_iam_area(arn text, account_id text) returns text immutable
return awsrel_arn_part(arn, 'service') || ':' || coalesce(awsrel_arn_account(arn), account_id) || ':'
    || awsrel_arn_part(arn, 'region');

-- The holders of the policies that cover a resource: itself, and its area. The ARN that stands for a service's actions
-- on no resource holds its area's policies itself.
create function awsrel_iam_holders(resource awsrel_iam_resource) returns text[] immutable
return array[resource.arn, case
    when awsrel_arn_part(resource.arn, 'resource') <> '*' then awsrel_iam_area(resource.arn, resource.account_id)
end];

-- Whether the resource's own policy has a say in a target's actions. A trust policy has none in iam:DeleteRole.
create function awsrel_iam_is_governed(target awsrel_iam_target) returns boolean
language plpgsql stable as $$
begin
    return target.service like coalesce(
        (select min(s.service) from awsrel_iam_sources s where s.describes = (target.resource).row_table),
        awsrel_arn_part((target.resource).arn, 'service') || '%'
    );
end
$$;

-- What public access blocks keep from a resource: `acls`, `policies` and `snapshots`, in one text.
create function awsrel_iam_blocked(resource awsrel_iam_resource, moment awsrel_moment) returns text
language plpgsql stable as $$
begin
    return (
        select coalesce(string_agg(value, ' '), '')
        from unnest(awsrel_iam_holders(resource) || resource.account_id) subject,
             lateral (
                 select * from awsrel_iam_setting('public_access_block', subject, moment) value offset 0
             ) found_there
    );
end
$$;

create function awsrel_iam_may_have_acls(bucket text, moment awsrel_moment) returns boolean
language plpgsql stable as $$
begin
    return not exists (select from awsrel_iam_setting('acls_disabled', bucket, moment));
end
$$;

-- The rules of a target's policies, ACL, grants and shares that are in force.
create function awsrel_iam_resource_rules(target awsrel_iam_target, canonical_users jsonb, moment awsrel_moment)
returns awsrel_iam_rule[]
language plpgsql stable as $$
declare
    resource constant awsrel_iam_resource := target.resource;
    actions constant text[] := awsrel_iam_lowered(target.actions);
    object_key constant text := substr(target.arns[1], length(resource.arn) + 2);
    blocked text;
    rules awsrel_iam_rule[] := '{}';
    policy record;
    rule awsrel_iam_rule;
begin
    for policy in
        select distinct p.kind, p.document, p.problem,
               jsonb_build_object(
                   'policy', coalesce(case when p.kind <> 'object_acl' then p.name end, p.holder), 'kind', p.kind,
                   'holder', p.holder
               ) as source
        from unnest(awsrel_iam_holders(resource)) held_by
        cross join lateral (select * from awsrel_detail_policies(moment) p where p.holder = held_by offset 0) p
        where p.kind in ('resource', 'trust', 'acl', 'object_acl', 'grant', 'share')
            and (p.kind not like '%acl' or awsrel_iam_may_have_acls(p.holder, moment))
            and (p.kind <> 'object_acl' or p.name = object_key or target.is_prefix and starts_with(p.name, object_key))
        order by 1, 2, 4
    loop
        if blocked is null then
            exit when not awsrel_iam_is_governed(target);
            blocked := case when target.service in ('s3', 'ec2') then awsrel_iam_blocked(resource, moment) else '' end;
        end if;
        for rule in
            select * from awsrel_iam_rules(
                'resource', policy.source, policy.document, policy.problem, resource.account_id, target.service, actions
            )
        loop
            if policy.kind like '%acl' then
                continue when rule.principals = '{*}' and blocked like '%acls%';
                if canonical_users ? rule.principals[1] then
                    continue when canonical_users -> rule.principals[1] ? ('account:' || resource.account_id);
                    rule.principals := array(select jsonb_array_elements_text(canonical_users -> rule.principals[1]));
                    rule.audience := array(select split_part(party, ':', 2) from unnest(rule.principals) party);
                end if;
                if policy.kind = 'object_acl' and target.is_prefix then
                    rule.conditions := coalesce(rule.conditions, '[]')
                        || awsrel_iam_unknown('acl', 'the object''s own ACL is public');
                end if;
            elsif policy.kind = 'share' then
                continue when rule.principals = '{*}' and rule.conditions is null and blocked like '%snapshots%'
                    and resource.arn like '%:snapshot/%';
                rule.side := 'share';
            elsif rule.is_allow and rule.side = 'resource' and blocked like '%policies%' then
                -- One public statement closes the whole policy to other accounts.
                if exists (
                    select from awsrel_detail_statements s where s.document = policy.document and s.is_public
                ) then
                    rule.side := 'restricted';
                end if;
            end if;
            rules := rules || rule;
        end loop;
    end loop;
    return rules;
end
$$;

-- The tables in which a policy of the resource's own is malformed, or is missing though it must have one.
create function awsrel_iam_unread_policies(resource awsrel_iam_resource, moment awsrel_moment) returns text[]
language plpgsql stable as $$
begin
    return array(
        select p.row_table collate "default" from awsrel_detail_policies(moment) p
        where p.holder = any(awsrel_iam_holders(resource)) and p.problem is not null and p.kind in ('resource', 'trust')
        union
        select s.table_name from awsrel_iam_sources s
        where s.is_required and s.describes = resource.row_table
            and not exists (
                select from awsrel_detail_policies(moment) p where p.holder = resource.arn and p.kind = s.kind
            )
    );
end
$$;

-- A caller with many targets in one account gives `membership`, the context that awsrel_iam_membership has for it.
create function awsrel_iam_with_policies(
    target awsrel_iam_target, canonical_users jsonb, moment awsrel_moment, membership jsonb default null
)
returns awsrel_iam_target
language plpgsql stable as $$
declare
    resource constant awsrel_iam_resource := target.resource;
    required record;
begin
    target.rules := awsrel_iam_resource_rules(target, canonical_users, moment);
    select s.kind, not exists (
        select from awsrel_detail_policies(moment) p where p.holder = resource.arn and p.kind = s.kind
    ) as is_missing
    into required
    from awsrel_iam_sources s
    where s.is_required and s.describes = resource.row_table and s.service = target.service;
    target.needs_policy := found;
    if required.is_missing then
        target.rules := target.rules || array(select awsrel_iam_rules(
            'resource', jsonb_build_object('policy', resource.arn, 'kind', required.kind, 'holder', resource.arn), null,
            'its document is not synced', resource.account_id, target.service, target.actions
        ));
    end if;

    -- A bucket's tags count only if it has opted in, which no table says.
    select tags.context into target.context
    from awsrel_iam_tag_keys(
        resource.row_table, resource.row_id,
        array['aws:resourcetag/', awsrel_arn_part(resource.arn, 'service') || ':resourcetag/'],
        resource.row_table <> 'aws_s3_buckets', moment
    ) tags;
    target.context := target.context
        || coalesce(membership, (awsrel_iam_membership(resource.account_id, 'resource', true, moment)).context)
        || jsonb_strip_nulls(jsonb_build_object(
            'resource', case
                when target.is_prefix then jsonb_build_object('starts', target.arns[1])
                else to_jsonb(target.arns)
            end,
            'aws:resourceaccount', resource.account_id,
            's3:resourceaccount', case when target.service = 's3' then resource.account_id end,
            'aws:requestedregion', case
                when target.service = 'iam' and resource.arn like 'arn:aws:%' then 'us-east-1'
                else resource.region
            end
        ));
    return target;
end
$$;
