-- Callers that have no row: the public, other accounts, services, identity providers, and whoever a condition names.
-- They are made up from a resource's own policies, and then evaluated like any other caller.

-- The types of party, most specific first. A statement that names several is put down to the first, so that
-- "our organisation, from this address" is not taken for "anyone at this address".
create function awsrel_iam_rank(party text) returns integer immutable
return case split_part(party, ':', 1)
    when 'account' then 1 when 'role' then 1 when 'user' then 1 when 'session' then 1
    when 'organization' then 2
    when 'unique_id' then 3
    when 'service' then 4 when 'identity_provider' then 4 when 'canonical_user' then 4
    when 'source_account' then 5
    when 'source_bucket' then 6
    when 'source_organization' then 7
    when 'access_point' then 8 when 'vpc_account' then 8
    when 'network' then 9
    when '*' then 10
end;

create function awsrel_iam_party_name(party text) returns text immutable
return substr(party, strpos(party, ':') + 1);

-- The parties that some rules' conditions name.
create function awsrel_iam_parties_tested(rules awsrel_iam_rule[])
returns table (party text, lets_in boolean, principals text[], not_principals boolean) stable
begin atomic
    select party, r.is_allow <> t.is_negated, r.principals, r.not_principals
    from unnest(rules) r, awsrel_iam_tests(r.conditions) t, unnest(t.parties) party
    where party is not null;
end;

-- A caller that is one party, and none of the others that could be mistaken for it.
create function awsrel_iam_outsider(party text, target awsrel_iam_target, moment awsrel_moment)
returns awsrel_iam_caller
language plpgsql stable as $$
declare
    name constant text := awsrel_iam_party_name(party);
    rank constant integer := awsrel_iam_rank(party);
    iam constant text := 'arn:' || split_part((target.resource).arn, ':', 2) || ':iam::';
    caller awsrel_iam_caller;
    member record;
begin
    caller.principal := name;
    caller.principal_type := case when party = '*' then 'public' else split_part(party, ':', 1) end;
    caller.names := array[party];
    caller.account_id := case when rank = 1 then coalesce(awsrel_arn_account(name), name) end;
    caller.context := '{"aws:securetransport": "true"}';
    caller.is_not := array(
        select tested.party from awsrel_iam_parties_tested(target.rules) tested
        where tested.party not in (awsrel_iam_outsider.party, 'account:' || coalesce(caller.account_id, ''))
            and (awsrel_iam_rank(tested.party) <= rank and not (rank = 9 and tested.party like 'network:%')
                 or rank = 1 and tested.party = 'organization:own'
                 or rank < 3 and tested.party like 'unique_id:%' and exists (
                     select from awsrel_detail_principals(moment) p
                     where p.unique_id = awsrel_iam_party_name(tested.party)
                 ))
    );
    if caller.principal_type = 'service' or caller.principal_type like 'source%' then
        caller.context := caller.context || '{"aws:principalisawsservice": "true"}';
        if caller.principal_type = 'service' and name not like '*%' then
            caller.context := caller.context || jsonb_build_object('aws:principalservicename', name);
        elsif caller.principal_type <> 'service' then  -- It acts through the services that are named beside it.
            caller.names := array(
                select service from awsrel_iam_parties_tested(target.rules) tested, unnest(tested.principals) service
                where tested.party = awsrel_iam_outsider.party and service like 'service:%'
            );
        end if;
        return caller;
    end if;

    caller.context := caller.context || '{
        "aws:principalisawsservice": "false", "aws:principalservicename": null, "aws:principalservicenameslist": null,
        "aws:principalaccount": {"starts": ""}, "kms:calleraccount": {"starts": ""}
    }';
    if rank = 1 then
        member := awsrel_iam_membership(caller.account_id, 'principal', false, moment);
        caller.is_not := caller.is_not || member.is_not;
        caller.context := caller.context || member.context || jsonb_build_object(
            'aws:principalaccount', caller.account_id, 'kms:calleraccount', caller.account_id,
            'aws:principalarn', case when caller.principal_type in ('role', 'user') then to_jsonb(name)
                                     else jsonb_build_object('starts', iam || caller.account_id || ':') end
        );
        if caller.principal_type = 'account' then
            caller.principal := iam || name || ':root';
        elsif caller.principal_type = 'session' then
            caller.principal := name || '*';
            caller.principal_type := 'role';
        end if;
    elsif caller.principal_type = 'organization' then
        caller.context := caller.context
            || jsonb_build_object(
                'aws:principalorgid', name, 'aws:principalorgpaths', jsonb_build_object('starts', name || '/')
            );
    end if;
    return caller;
end
$$;

-- The parties that a target's policies may let in, other than the synced users and roles.
create function awsrel_iam_outside_parties(target awsrel_iam_target, moment awsrel_moment) returns setof text
language plpgsql stable rows 2 as $$
declare
    partition constant text := split_part((target.resource).arn, ':', 2);
begin
    return query
    with named (party) as (
        select party from unnest(target.rules) r, unnest(r.principals) party
        where r.is_allow <> r.not_principals and r.source ->> 'effect' <> 'Unknown'
            -- A bare unique id in a Principal is what AWS leaves of a deleted one.
            and party not like 'unique_id:%'
        union
        select '*' from unnest(target.rules) r where r.is_allow and r.not_principals
        union
        select tested.party from awsrel_iam_parties_tested(target.rules) tested
        where tested.lets_in and tested.party not like all('{%:own,subject:%}')
            and ('*' = any(tested.principals) or tested.not_principals
                 or tested.party like 'source%' and array_to_string(tested.principals, ' ') like '%service:%')
    )
    select n.party collate "default"
    from (select party, awsrel_iam_party_name(party) as name from named) n
    where not case
        when n.party like any('{role:%,user:%}')
            then exists (select from awsrel_detail_principals(moment) p where p.principal = n.name offset 0)
        when n.party like 'unique_id:%'
            then exists (select from awsrel_detail_principals(moment) p where p.unique_id = n.name offset 0)
        when n.party like any('{account:%,session:%}')
            then awsrel_iam_has_principals(partition, coalesce(awsrel_arn_account(n.name), n.name), moment)
        else false
    end;
end
$$;
