-- The one evaluator, which who-can, can and shared all ask.

-- The layer in which a rule of the resource's applies to a caller, or NULL if the rule is about someone else.
create function awsrel_iam_layer(rule awsrel_iam_rule, caller awsrel_iam_caller, is_own_account boolean) returns text
immutable
return case
    -- A NotPrincipal that names an account exempts only its root user. A deny with one catches whoever has a boundary.
    when rule.not_principals then case
        when not rule.is_allow and caller.boundary is not null then 'deny'
        when rule.principals && (caller.names || '*'::text) then null
        when not rule.is_allow then 'deny'
        when is_own_account then 'caller'
        when rule.side <> 'restricted' then 'account'
    end
    when not rule.principals && (caller.names || array['*', 'account:' || caller.account_id]) then null
    when not rule.is_allow then 'deny'
    when not is_own_account then case
        when rule.side <> 'restricted' or caller.context ->> 'aws:principalisawsservice' = 'true' then 'account'
    end
    when rule.side = 'share' or not rule.principals && (caller.names || '*'::text) then 'account'
    when 'role:' || caller.principal = any(rule.principals) and '*' <> all(rule.principals) then 'role'
    else 'caller'
end;

-- A Resource that has variables, or that covers only some of a bucket's objects, is tested like a condition.
create function awsrel_iam_resource_test(rule awsrel_iam_rule, arns text[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select jsonb_build_array(jsonb_build_object(
            'text', 'the resource is ' || case when rule.not_resources then 'not ' else '' end
                || coalesce(string_agg(awsrel_iam_as_written(pattern), ' or '), 'one that it names'),
            'key', 'resource', 'comparison', 'like', 'operands', coalesce(array_agg(pattern), '{}'),
            'is_negated', rule.not_resources
        ))
        from unnest(rule.resources) pattern
        where awsrel_iam_may_match(pattern, arns[1]) or awsrel_iam_may_match(pattern, arns[2])
    );
end
$$;

-- The statements that apply to one caller and one target. `held` are the rules of the caller's own policies.
create function awsrel_iam_matches(caller awsrel_iam_caller, held awsrel_iam_rule[], target awsrel_iam_target)
returns awsrel_iam_match[]
language plpgsql stable as $$
declare
    is_own_account constant boolean := caller.account_id = (target.resource).account_id is true;
    everything constant varbit := repeat('1', cardinality(target.actions));
    matches awsrel_iam_match[] := '{}';
    rule awsrel_iam_rule;
    layer text;
    tested record;
begin
    foreach rule in array held || target.rules loop
        layer := case
            -- A KMS grant is enough by itself even for another account's role, as Auto Scaling's role relies on.
            when rule.principals is not null
                then awsrel_iam_layer(rule, caller, is_own_account or rule.source ->> 'kind' = 'grant')
            when rule.is_allow then rule.side
            else 'deny'
        end;
        continue when layer is null;
        if rule.has_variables or target.is_prefix and (rule.resources <> '{%}' or rule.not_resources) then
            rule.conditions := awsrel_iam_resource_test(rule, target.arns) || coalesce(rule.conditions, '[]');
        else
            continue when rule.not_resources
                = (target.arns[1] like any(rule.resources) or target.arns[2] like any(rule.resources) is true);
        end if;
        if rule.conditions is null then
            matches := matches || row(layer, rule.actions, '{}', rule.source)::awsrel_iam_match;
            continue;
        end if;
        tested := awsrel_iam_evaluate(
            rule.conditions, caller.context || target.context, caller.is_not,
            concat(rule.source -> 'holder', rule.source -> 'policy')
        );
        if tested.failed is null then
            matches := matches || row(layer, rule.actions, tested.pending, rule.source)::awsrel_iam_match;
        elsif rule.is_allow and tested.failed not like 'the resource is %' then
            matches := matches
                || row(
                    'failed', rule.actions, '{}', rule.source || jsonb_build_object('fails', tested.failed)
                )::awsrel_iam_match;
        end if;
    end loop;

    if caller.boundary is null then
        matches := matches || row('boundary', everything, '{}', null)::awsrel_iam_match;
    end if;
    if caller.row_id is null then  -- An outsider can give itself whatever its own side must allow.
        matches := matches || row('identity', everything, '{}', null)::awsrel_iam_match;
    end if;
    if is_own_account and not target.needs_policy then
        matches := matches || row('account', everything, '{}', null)::awsrel_iam_match;
    end if;
    return matches;
end
$$;

create type awsrel_iam_decision as (
    principal text,
    principal_type text,
    account_id text,
    row_table text,
    row_id uuid,
    resource awsrel_iam_resource,
    service text,
    level text,
    actions text[],  -- that every request is allowed
    conditional_actions text[],
    conditions text[],
    statements jsonb,
    reason text,  -- for a denial
    is_explicit boolean,
    via text[]  -- the roles that it must assume first, in order
);

create function awsrel_iam_named(actions text[], chosen varbit) returns text[]
language plpgsql immutable as $$
begin
    if not awsrel_iam_any(chosen) then
        return '{}';
    elsif not awsrel_iam_any(~chosen) then
        return actions;
    end if;
    return array(
        select action
        from unnest(actions) with ordinality a (action, place)
        where get_bit(chosen, place::integer - 1) = 1
    );
end
$$;

-- Decides for each caller, target and level of access. The targets have the same actions, and their policies.
create function awsrel_iam_decide(
    callers awsrel_iam_caller[], targets awsrel_iam_target[], moment awsrel_moment, with_denials boolean default false
)
returns setof awsrel_iam_decision
language plpgsql stable as $$
declare
    service constant text := (targets[1]).service;
    actions constant text[] := awsrel_iam_lowered((targets[1]).actions);
    levels text[];
    actions_by_level varbit[];
    asker record;
    caller awsrel_iam_caller;
    target awsrel_iam_target;
    matches awsrel_iam_match[];
    verdict record;
    grounds record;
    decision awsrel_iam_decision;
begin
    select array_agg(level), array_agg(bits) into levels, actions_by_level
    from (
        select level, string_agg((each = level)::integer::text, '' order by place)::varbit as bits
        from unnest('{read,write,admin}'::text[]) level, unnest((targets[1]).levels) with ordinality l (each, place)
        group by level
        having bool_or(each = level)
    ) present;

    for asker in
        select c as caller, array(
            select rule
            from awsrel_iam_held_policies(c.principal, c.boundary, moment) p,
                 lateral (
                     select *
                     from awsrel_iam_rules(p.side, p.source, p.document, p.problem, null, service, actions)
                     offset 0
                 ) r,
                 lateral (select row(r.*)::awsrel_iam_rule as rule) typed
            where c.row_id is not null
        ) as held
        from unnest(callers) c
    loop
        caller := asker.caller;
        foreach target in array targets loop
            matches := awsrel_iam_matches(caller, asker.held, target);
            for place in 1 .. cardinality(levels) loop
                verdict := awsrel_iam_settle(matches, actions_by_level[place]);
                continue when not with_denials and not awsrel_iam_any(verdict.sometimes);
                decision := row(
                    caller.principal, caller.principal_type, caller.account_id, caller.row_table, caller.row_id,
                    target.resource, service, levels[place], awsrel_iam_named(target.actions, verdict.always),
                    awsrel_iam_named(target.actions, verdict.sometimes & ~verdict.always),
                    '{}'::text[], null::jsonb, null::text, null::boolean, '{}'::text[]
                );
                if awsrel_iam_any(verdict.sometimes) then
                    grounds := awsrel_iam_grounds(matches, verdict.always, verdict.sometimes);
                    decision.statements := grounds.statements;
                    decision.conditions := grounds.conditions;
                else
                    select * into decision.reason, decision.is_explicit, decision.statements
                    from awsrel_iam_denial(matches, actions_by_level[place]);
                end if;
                return next decision;
            end loop;
        end loop;
    end loop;
end
$$;

create function awsrel_iam_verdict(decision awsrel_iam_decision) returns text immutable
return case
    when decision.actions <> '{}' then 'allowed'
    when decision.conditional_actions <> '{}' then 'conditional'
    else 'denied'
end;

-- Several decisions as one, which is the first's but for what they allow and why. Denials count only if all deny.
create function awsrel_iam_merged(decisions awsrel_iam_decision[]) returns awsrel_iam_decision
language plpgsql stable as $$
declare
    merged awsrel_iam_decision := decisions[1];
    allowing awsrel_iam_decision[];
begin
    if cardinality(decisions) = 1 then
        return merged;
    end if;
    allowing := array(select d from unnest(decisions) d where d.reason is null);
    if allowing = '{}' then
        select string_agg(distinct d.reason, '; '), bool_and(d.is_explicit) into merged.reason, merged.is_explicit
        from unnest(decisions) d;
    else
        decisions := allowing;
        merged := decisions[1];
    end if;
    merged.actions := array(select distinct unnest(d.actions) collate "C" from unnest(decisions) d order by 1);
    merged.conditional_actions := array(
        select unnest(d.conditional_actions) collate "C"
        from unnest(decisions) d
        except select unnest(merged.actions) order by 1
    );
    merged.conditions := array(
        select distinct unnest(d.conditions) collate "C" from unnest(decisions) d
        where not d.conditional_actions <@ merged.actions order by 1
    );
    merged.statements := (
        select coalesce(jsonb_agg(distinct s), '[]') from unnest(decisions) d, jsonb_array_elements(d.statements) s
    );
    return merged;
end
$$;

-- What a caller can do by first assuming a role: `assuming` is the decision on that, and `as_role` the role's own.
create function awsrel_iam_chained(assuming awsrel_iam_decision, as_role awsrel_iam_decision)
returns awsrel_iam_decision
immutable
return row(
    assuming.principal, assuming.principal_type, assuming.account_id, assuming.row_table, assuming.row_id,
    as_role.resource, as_role.service, as_role.level,
    case when assuming.actions <> '{}' then as_role.actions else '{}' end,
    case when assuming.actions <> '{}' then '{}' else as_role.actions end || as_role.conditional_actions,
    case when assuming.actions <> '{}' then '{}' else assuming.conditions end || as_role.conditions,
    assuming.statements || as_role.statements, null, null,
    assuming.via || (assuming.resource).arn || as_role.via
);
