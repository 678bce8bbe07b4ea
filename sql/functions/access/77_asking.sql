-- What the three questions share: checking their arguments, and saying what could not be read.

create function awsrel_iam_begin(picked text) returns void
language plpgsql stable as $$
begin
    perform awsrel_require_details();
    perform awsrel_begin(picked);
    perform awsrel_require_facts(picked);
    perform awsrel_require(
        exists (select from awsrel_iam_services),
        'No users, roles or policies are synced, so nothing can be said about access. '
            '`awsrel-pg tables` lists what to sync.'
    );
end
$$;

-- How aws_iam_account_authorization_details differs from the tables of users and roles: whether it lists all that they
-- have, and which of them lack one that it lists.
create function awsrel_iam_compare_details(moment awsrel_moment, out is_whole boolean, out short_tables text[])
language plpgsql stable as $$
begin
    if not exists (select from awsrel_detail_access_settings(moment) s where s.setting = 'detailed_principal') then
        is_whole := false;
        return;
    end if;
    select bool_and(is_detailed),
           array_agg(distinct case when arn like '%:user/%' then 'aws_iam_users' else 'aws_iam_roles' end)
               filter (where not is_synced)
    into is_whole, short_tables
    from (
        select arn, bool_or(is_detail) as is_detailed, bool_or(not is_detail) as is_synced
        from (
            select p.principal, false from awsrel_detail_principals(moment) p
            union all
            select s.subject, true from awsrel_detail_access_settings(moment) s where s.setting = 'detailed_principal'
        ) listed (arn, is_detail)
        group by arn
    ) principals;
    is_whole := is_whole and not exists (
        select from awsrel_lacking('access') l where awsrel_iam_is_stand_in(l.table_name)
    );
end
$$;

-- The tables that could change an answer and were not read whole. `describes` is the table of what they are about.
create function awsrel_iam_gaps(picked text) returns table (table_name text, kind text, describes text, reason text)
language plpgsql stable rows 10 as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    unread constant text[] := array(
        select distinct u.row_table from awsrel_unread_rows(moment) u where u.analysis = 'access'
    );
    -- Every bucket has an ACL, and every service-linked role a managed policy.
    wrongly_empty constant text[] := array(
        select t.table_name from awsrel_tables t
        where t.row_count = 0 and case t.table_name
            when 'aws_s3_bucket_grants' then true
            when 'aws_iam_role_attached_policies' then exists (
                select from awsrel_detail_principals(moment) p where p.principal like '%:role/aws-service-role/%'
            )
        end
    );
    has_doubts constant boolean := awsrel_in_doubt(null, null, null, picked);
    details record;
begin
    details := awsrel_iam_compare_details(moment);
    return query
    with sources as (
        select s.table_name, s.kind, s.describes, case
            when i.state <> 'read' and s.kind in ('attachment', 'inline', 'managed') and details.is_whole then null
            when i.state = 'absent' then 'not synced'
            when i.state <> 'read' then i.state
            when i.missing_columns && s.needs_all or s.needs_one <> '{}' and i.missing_columns @> s.needs_one
                then 'without ' || array_to_string(i.missing_columns, ', ')
            when s.table_name = any(wrongly_empty) then 'empty, which it cannot be after a whole sync'
            when s.table_name = any(unread) then 'with rows that could not be read'
            when has_doubts and awsrel_in_doubt(s.table_name, null, null, picked) then 'perhaps only partly synced'
            when s.table_name = any(details.short_tables)
                then 'without some that aws_iam_account_authorization_details lists'
        end as reason
        from awsrel_iam_sources s
        join awsrel_fact_inputs i on (i.analysis, i.table_name) = ('access', s.table_name)
        where s.kind not in ('other', 'unsynced')
            and (has_doubts
                 or s.describes not in (select t.table_name from awsrel_tables t where t.scanned and t.row_count = 0))
    )
    select * from sources f
    where f.reason is not null
        -- Either table of managed policies will do.
        and not (f.kind = 'managed' and f.reason = 'not synced'
                 and exists (
                     select from sources other
                     where other.kind = 'managed' and other.reason is distinct from 'not synced'
                 ));
end
$$;

create function awsrel_iam_is_identity(kind text) returns boolean immutable
return kind in ('principal', 'attachment', 'inline', 'managed');

create function awsrel_iam_note_gaps(consequence text, gaps text[]) returns void
language plpgsql stable as $$
begin
    if gaps <> '{}' then
        raise notice '%, because of these tables: %.', consequence, awsrel_some(gaps);
    end if;
end
$$;

-- The kinds of organisation policy that exist and restrict something. The tables do not say where they are attached.
create function awsrel_iam_guardrails(moment awsrel_moment) returns text[]
language plpgsql stable as $$
declare
    kinds constant text[] := array(
        select distinct case s.value when 'SERVICE_CONTROL_POLICY' then 'SCPs' else 'RCPs' end
        from awsrel_detail_access_settings(moment) s where s.setting = 'guardrail' order by 1 desc
    );
begin
    if kinds <> '{}' then
        raise notice 'The organisation has %, which were not applied because the tables do not say where they are '
            'attached. They can only take access away.', array_to_string(kinds, ' and ');
    elsif not exists (
        select from awsrel_tables where table_name = 'aws_organizations_policies' and scanned and row_count > 0
    ) then
        raise notice 'No SCPs or RCPs are synced, and none were applied. They can only take access away.';
    end if;
    return kinds;
end
$$;

-- Refuses an action that AWS does not have, with those whose spelling is nearest.
create function awsrel_iam_require_action(typed text) returns void
language plpgsql stable as $$
declare
    wanted constant text := awsrel_iam_action_pattern(typed);
    words constant text := left(lower(btrim(typed)), 100);
    runs constant text[] := array(select substr(':' || words || ' ', i, 3) from generate_series(1, length(words)) i);
    is_known_service constant boolean := exists (
        select from awsrel_iam_services where service = split_part(words, ':', 1)
    );
begin
    if wanted in ('read', 'write', 'admin', '%:%') or exists (
        select from awsrel_iam_services s, unnest(s.actions) action
        where (s.service = split_part(words, ':', 1) or not is_known_service)
            and lower(s.service || ':' || action) like wanted
    ) then
        return;
    end if;
    perform awsrel_require(false, format('AWS has no action "%s". %s', awsrel_plain(left(typed, 100)), coalesce(
        (
            select 'Did you mean ' || string_agg(name, ' or ') || '?'
            from (
                select name, (select count(*) from unnest(runs) run where strpos(spelt, run) > 0)::real
                    / greatest(cardinality(runs), length(name)) as score
                from (
                    select s.service || ':' || action as name, lower(':' || s.service || ':' || action || ' ') as spelt
                    from awsrel_iam_services s, unnest(s.actions) action
                    where s.service = split_part(words, ':', 1) or not is_known_service
                    union all
                    select level, ':' || level || ' ' from unnest('{read,write,admin}'::text[]) level
                    offset 0
                ) known
                where is_known_service or strpos(spelt, left(split_part(words, ':', -1), 3)) > 0
                order by score desc, name
                limit 2
            ) nearest
            where score >= 0.4
        ),
        'Give one such as s3:GetObject, a pattern such as s3:Get*, or read, write or admin.'
    )));
end
$$;

-- The ARN of the user or role that the text names, or of the role that a function, task or instance runs as.
create function awsrel_iam_principal(typed text, in_account text, in_region text, in_table text, picked text)
returns text
language plpgsql stable as $$
declare
    -- A role often has the name of what it was made for, and is then what is meant.
    principal_table constant text := (
        select min(m.table_name) from awsrel_matches(left(typed, 4096), in_account, in_region, in_table, picked) m
        where m.table_name in ('aws_iam_users', 'aws_iam_roles')
        having count(distinct m.table_name) = 1
    );
    node constant awsrel_node :=
        (awsrel_resolve(typed, in_account, in_region, coalesce(principal_table, in_table), picked))[1];
    reached awsrel_node[] := array[node];
    roles awsrel_node[] := case when node.table_name in ('aws_iam_users', 'aws_iam_roles') then reached end;
begin
    for hop in 1 .. 3 loop
        exit when roles <> '{}';
        reached := array(
            select distinct owner
            from unnest(reached) n
            cross join lateral (
                select *
                from awsrel_edges(picked) e
                where (e.source_cq_id, e.source_table) = (n.cq_id, n.table_name)
                offset 0
            ) e
            cross join awsrel_owner(e.target_table, e.target_cq_id, e.target_identifier, picked) owner
            where e.target_table in ('aws_iam_roles', 'aws_iam_instance_profiles', 'aws_ecs_task_definitions')
                -- A task's code has its task role. Its other roles are for ECS itself.
                and (
                    e.source_table not like 'aws\_ecs\_%' or e.target_table <> 'aws_iam_roles'
                        or e.source_column ilike '%task%role%'
                )
        );
        roles := array(select n from unnest(reached) n where n.table_name = 'aws_iam_roles');
    end loop;
    perform awsrel_require(roles <> '{}', format(
        '%s is not a user or role, and no role that it runs as is synced.', awsrel_plain(node.identifier)
    ));
    perform awsrel_require(cardinality(roles) = 1, format(
        '%s has several roles. Name one of them:%s', awsrel_plain(node.identifier), awsrel_listing(roles)
    ));
    perform awsrel_require(
        exists (
            select from (select awsrel_now(picked) as moment offset 0) present, awsrel_detail_principals(present.moment) p
            where p.principal = (roles[1]).identifier
        ),
        format('%s is gone or was not read, so its access is unknown.', awsrel_plain((roles[1]).identifier))
    );
    if roles[1] is distinct from node then
        raise notice '% runs as %.', awsrel_plain(node.identifier), awsrel_plain((roles[1]).identifier);
    end if;
    return (roles[1]).identifier;
end
$$;
