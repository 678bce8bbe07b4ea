-- Who asks: a synced user or role, with its policies and what its requests are known to carry.
-- In these files, `offset 0` keeps a subquery as one index lookup for each outer row, whatever the planner estimates.

create type awsrel_iam_caller as (
    principal text,
    principal_type text,  -- user or role; 75_outsiders.sql has more
    account_id text,
    names text[],  -- the parties by which a Principal can name it, other than its account
    boundary text,
    context jsonb,
    is_not text[],  -- parties that it is known not to be
    row_table text,  -- NULL for a caller whose own policies are not synced
    row_id uuid
);

-- A statement, with its actions narrowed to those of one question.
create type awsrel_iam_rule as (
    -- identity, boundary or resource; `share` if it only lets the caller's own policies decide;
    -- `restricted` if a public access block keeps it from other accounts
    side text,
    is_allow boolean,
    actions varbit,
    resources text[],
    not_resources boolean,
    has_variables boolean,
    principals text[],
    not_principals boolean,
    conditions jsonb,
    audience text[],
    source jsonb
);

-- A document's statements about some of one service's actions, which are in lower case.
create function awsrel_iam_statements(wanted uuid, of_service text, of_actions text[])
returns table (statement awsrel_detail_statements, actions varbit) stable
begin atomic
    select s, matched.actions
    from awsrel_detail_statements s
    cross join lateral (
        select string_agg(((action like any(s.actions)) <> s.not_actions)::integer::text, '')::varbit as actions
        from unnest(of_actions) action
    ) matched
    where s.document = wanted and (s.service = of_service or s.service = '*') is true
        and awsrel_iam_any(matched.actions);
end;

-- A policy's rules. One that could not be read whole may allow or deny anything, which two more rules say.
create function awsrel_iam_rules(
    side text, source jsonb, document uuid, problem text, account_id text, of_service text, of_actions text[]
)
returns setof awsrel_iam_rule stable
begin atomic
    select side, (s.statement).is_allow, s.actions, (s.statement).resources, (s.statement).not_resources,
           (s.statement).has_variables, (s.statement).principals, (s.statement).not_principals,
           (s.statement).conditions, (s.statement).audience,
           source || jsonb_build_object(
               'statement', (s.statement).sid, 'effect', case when (s.statement).is_allow then 'Allow' else 'Deny' end
           )
    from awsrel_iam_statements(document, of_service, of_actions) s
    union all
    select case when account_id is null then side else 'share' end, is_allow,
           repeat('1', cardinality(of_actions))::varbit, '{%}', false, false,
           case
               when account_id is not null then array[case when is_allow then 'account:' || account_id else '*' end]
           end,
           false,
           awsrel_iam_unknown(
               'unread ' || is_allow::text, format('policy %s could not be read: %s', source ->> 'policy', problem)
           ),
           null, source || jsonb_build_object('effect', 'Unknown')
    from unnest('{true,false}'::boolean[]) is_allow
    where problem is not null;
end;

-- The facts of aws_iam_account_authorization_details stand in for those of a table that was not read.
create function awsrel_iam_is_stand_in(row_table text) returns boolean immutable
return row_table = 'aws_iam_account_authorization_details';

create function awsrel_iam_is_unread(of_table text) returns boolean
language plpgsql stable as $$
begin
    return exists (
        select from awsrel_fact_inputs i where (i.analysis, i.table_name) = ('access', of_table) and i.state <> 'read'
    );
end
$$;

-- Whether a fact about a user, group or role counts. `child` is how the name of its own table ends.
create function awsrel_iam_counts(row_table text, holder text, child text) returns boolean stable
return not awsrel_iam_is_stand_in(row_table)
    or awsrel_iam_is_unread('aws_iam_' || split_part(split_part(holder, ':', 6), '/', 1) || '_' || child);

-- Every account has a copy of each policy that AWS manages, and any one will do.
create function awsrel_iam_managed_policy(arn text, moment awsrel_moment)
returns table (document uuid, problem text) stable
begin atomic
    select p.document, case when p.holder is null then 'its document is not synced' else p.problem end
    from (select) one
    left join lateral (
        select * from awsrel_detail_policies(moment) p where p.holder = arn
        order by awsrel_iam_is_stand_in(p.row_table), p.document
        limit 1
    ) p on true;
end;

create function awsrel_iam_is_group(arn text) returns boolean immutable
return starts_with(split_part(arn, ':', 6), 'group/');

-- A user's or role's inline and managed policies, its groups', and its boundary.
create function awsrel_iam_held_policies(principal text, boundary text, moment awsrel_moment)
returns table (side text, source jsonb, document uuid, problem text) stable
begin atomic
    select 'identity', jsonb_build_object('policy', held.policy, 'kind', held.kind, 'holder', h.holder),
           held.document, held.problem
    from (
        select principal as holder
        union all
        select a.attached from awsrel_detail_attachments(moment) a
        where principal like '%:user/%' and a.holder = principal and awsrel_iam_is_group(a.attached)
            and awsrel_iam_counts(a.row_table, a.holder, 'groups')
    ) h
    cross join lateral (
        select p.kind, coalesce(p.name, '(unnamed)') as policy, p.document, p.problem
        from awsrel_detail_policies(moment) p
        where p.holder = h.holder and p.kind = 'inline' and awsrel_iam_counts(p.row_table, p.holder, 'policies')
        union all
        select 'managed', a.attached collate "default", m.document, m.problem
        from awsrel_detail_attachments(moment) a, awsrel_iam_managed_policy(a.attached, moment) m
        where a.holder = h.holder and not awsrel_iam_is_group(a.attached)
            and awsrel_iam_counts(a.row_table, a.holder, 'attached_policies')
        offset 0
    ) held
    union all
    select 'boundary', jsonb_build_object('policy', boundary, 'kind', 'boundary', 'holder', principal), m.document,
           m.problem
    from awsrel_iam_managed_policy(boundary, moment) m
    where boundary is not null;
end;

create function awsrel_iam_setting(wanted text, of_subject text, moment awsrel_moment) returns setof text stable
begin atomic
    select s.value from awsrel_detail_access_settings(moment) s where s.setting = wanted and s.subject = of_subject;
end;

-- What is known of an account's organisation, as the keys of one side of a request: `principal` or `resource`.
-- `is_not` are the organisations whose lists of members leave it out.
create function awsrel_iam_membership(
    account_id text, side text, is_synced boolean, moment awsrel_moment, out context jsonb, out is_not text[]
)
language plpgsql stable as $$
declare
    organization constant text := (
        select min(value)
        from unnest('{listed_organization,described_organization,organization}'::text[]) setting,
             lateral (select * from awsrel_iam_setting(setting, account_id, moment) value offset 0) s
    );
    max_depth constant integer := 8;  -- AWS nests units five deep.
    parent text := account_id;
    path text := '';
begin
    if organization is null then
        is_not := array(
            select distinct 'organization:' || s.value from awsrel_detail_access_settings(moment) s
            where s.setting = 'listed_organization'
        );
        -- Where the members too have said which organisation they are in, an account that has said nothing is in none.
        context := case
            when is_synced and is_not <> '{}' and (
                select count(distinct s.subject) > 1 from awsrel_detail_access_settings(moment) s
                where s.setting = 'described_organization'
            ) then jsonb_build_object('aws:' || side || 'orgid', null, 'aws:' || side || 'orgpaths', null)
            else '{}'
        end;
        return;
    end if;
    for depth in 1 .. max_depth loop
        parent := (select min(value) from awsrel_iam_setting('parent', parent, moment) value);
        path := parent || '/' || path;
        exit when parent is null or parent like 'r-%';
    end loop;
    is_not := '{}';
    context := jsonb_build_object(
        'aws:' || side || 'orgid', organization,
        'aws:' || side || 'orgpaths', case
            when parent like 'r-%' then to_jsonb(organization || '/' || path)
            else jsonb_build_object('starts', organization || '/')
        end
    );
end
$$;

-- A row's tags, as condition keys of some families. Where its table has no tags to read, they stay unknown.
create function awsrel_iam_tag_keys(
    of_table text, of_row uuid, families text[], are_certain boolean, moment awsrel_moment
)
returns table (context jsonb) stable
begin atomic
    select coalesce(jsonb_object_agg(family || keys.key, keys.value), '{}')
    from (
        select lower(tag.key) as key,
               case when are_certain then tag.value else jsonb_build_object('maybe', tag.value) end as value
        from awsrel_detail_tags(moment) t, jsonb_each(t.tags) tag
        where t.row_id = of_row and t.row_table = of_table
        union all
        select '', 'null'
        from awsrel_fact_inputs i
        where (i.analysis, i.table_name, i.state) = ('tags', of_table, 'read')
            and not exists (
                select from awsrel_unread_rows(moment) u
                where (u.row_id, u.row_table, u.analysis) = (of_row, of_table, 'tags')
            )
    ) keys, unnest(families) family;
end;

-- How a resource policy names the sessions of a role.
create function awsrel_iam_sessions(role text) returns text immutable
return 'session:arn:' || split_part(role, ':', 2) || ':sts::' || awsrel_arn_part(role, 'account')
    || ':assumed-role/'
    || split_part(role, '/', -1) || '/';

-- Synced users and roles, making a direct call over TLS.
create function awsrel_iam_callers(principals text[], moment awsrel_moment) returns awsrel_iam_caller[]
language plpgsql stable as $$
declare
    direct_call constant jsonb := '{
        "aws:securetransport": "true", "aws:principalisawsservice": "false",
        "aws:principalservicename": null, "aws:principalservicenameslist": null,
        "aws:sourcearn": null, "aws:sourceaccount": null, "aws:sourceorgid": null, "aws:sourceorgpaths": null
    }';
begin
    return array(
        select row(
            p.principal, kind, account.id,
            array[kind || ':' || p.principal, 'unique_id:' || p.unique_id]
                || case when kind = 'role' then array[awsrel_iam_sessions(p.principal)] end,
            p.boundary,
            account.context || tags.context || jsonb_strip_nulls(jsonb_build_object(
                'aws:principalarn', p.principal,
                'aws:userid', case when kind = 'user' then to_jsonb(p.unique_id)
                                   else jsonb_build_object('starts', coalesce(p.unique_id || ':', 'AROA')) end
            )) || case
                when kind = 'role' then '{"aws:principaltype": "AssumedRole", "aws:username": null}'
                else jsonb_build_object('aws:principaltype', 'User', 'aws:username', split_part(p.principal, '/', -1))
            end,
            account.is_not, p.row_table, p.row_id
        )::awsrel_iam_caller
        from (
            select id, members, member.is_not,
                   direct_call || member.context || jsonb_build_object(
                       'aws:principalaccount', id, 'kms:calleraccount', id,
                       'aws:sourceowner', jsonb_build_object('maybe', id)
                   ) as context
            from (
                select awsrel_arn_part(arn, 'account') as id, array_agg(distinct arn) as members
                from unnest(principals) arn
                group by 1
            ) a,
                 awsrel_iam_membership(id, 'principal', true, moment) member
            offset 0
        ) account
        cross join unnest(account.members) arn
        cross join lateral (
            select *, case when p.row_table = 'aws_iam_users' then 'user' else 'role' end as kind
            from awsrel_detail_principals(moment) p where p.principal = arn limit 1
        ) p
        cross join awsrel_iam_tag_keys(p.row_table, p.row_id, '{aws:principaltag/}', true, moment) tags
    );
end
$$;

-- Whether an ARN is an IAM entity of an account, or of any if it is `*`. An index on the ARN serves it.
create function awsrel_iam_is_in(arn text, partition text, account_id text) returns boolean immutable
return arn > ('arn:' || partition || ':iam::' || replace(account_id, '*', '')) collate "C"
    and arn < ('arn:' || partition || ':iam::' || replace(account_id, '*', '') || ';') collate "C";

create function awsrel_iam_has_principals(partition text, account text, moment awsrel_moment) returns boolean
language plpgsql stable as $$
begin
    return exists (
        select from awsrel_detail_principals(moment) p where awsrel_iam_is_in(p.principal, partition, account)
    );
end
$$;
