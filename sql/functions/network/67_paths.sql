-- All the paths from the internet: straight to a host, through front doors, and through those that are not synced.

-- The hosts to search: the goal's, or else all that are running. An interface that has an owner is not among them.
create function awsrel_net_search(inquiry awsrel_net_inquiry, goal awsrel_net_goal, only_public boolean)
returns setof text stable
begin atomic
    select unnest((goal).hosts)
    union
    select h.host collate "default"
    from awsrel_detail_net_hosts((inquiry).moment) h
    where (goal).hosts is null and h.why_stopped is null and (not only_public or (
        h.why_closed is null and awsrel_net_is_in_vpc(h)
        and (
            h.public_families is distinct from '{}' or h.kind = 'balancer' and h.has_ipv6
            or h.has_members and h.kind = 'data store' and exists (
                select from awsrel_detail_net_hosts((inquiry).moment) member
                where member.part_of = h.host and member.public_families is distinct from '{}'
                offset 0
            )
        )
        and (h.public_families is not null or (
            select bool_or(i.is_public is not false) from awsrel_net_interfaces_of(inquiry, h.interfaces) i
        ) is not false)
    ))
    union
    select i.interface_id collate "default"
    from awsrel_detail_net_interfaces((inquiry).moment) i
    where (goal).hosts is null and i.why_closed is null and (not only_public or i.is_public is not false)
        and not exists (select from awsrel_detail_net_hosts((inquiry).moment) h where h.interfaces = i.owner offset 0);
end;

create function awsrel_net_first_path(host text, clients nummultirange, ports int4multirange) returns awsrel_net_path
immutable
return row(host, '{}', null, '{}', '{}', true, awsrel_net_flow(clients, ports), null);

-- A front door leaves traces in other tables than its own: a VPC link, an interface or a security group. If none of
-- those is synced either, it could stand before any host of the kinds that it serves.
create function awsrel_net_traceless_doors(inquiry awsrel_net_inquiry)
returns table (name text, scope text, ports int4multirange, unseen text[]) stable
begin atomic
    select door.name, door.scope, door.ports, unseen
    from (
        values ('a load balancer', 'any host', awsrel_net_ports(6) + awsrel_net_ports(17),
                '{aws_elbv2_load_balancers,aws_elbv1_load_balancers}'::text[], '{aws_ec2_network_interfaces}'::text[]),
               ('an accelerator or a distribution', 'any host', awsrel_net_ports(6) + awsrel_net_ports(17),
                '{aws_ec2_security_groups}', '{aws_ec2_network_interfaces}'),
               ('a REST API', 'any network balancer', awsrel_net_ports(6),
                '{aws_apigateway_rest_apis}', '{aws_apigateway_vpc_links}'),
               ('an HTTP API', 'any balancer', awsrel_net_ports(6),
                '{aws_apigatewayv2_apis}', '{aws_apigatewayv2_vpc_links,aws_ec2_network_interfaces}'),
               ('an HTTP API to Cloud Map', 'any host', awsrel_net_ports(6),
                '{aws_apigatewayv2_apis}', '{aws_apigatewayv2_vpc_links,aws_ec2_network_interfaces}')
    ) door (name, scope, ports, tables, traces)
    cross join awsrel_net_unseen(inquiry, door.tables, null, null) unseen
    where (inquiry).lacking ?& door.traces and unseen is not null and (
        door.name <> 'an HTTP API to Cloud Map' or (inquiry).lacking ? 'aws_servicediscovery_instances' or exists (
            select from awsrel_detail_net_forwards((inquiry).moment) f
            where f.row_table = 'aws_servicediscovery_instances'
        )
    );
end;

-- The tables that were not read and could hold a way in to a function. Its policy rules none of them out: an API may
-- invoke it through a role, and each alias and version has a policy of its own, which is never synced.
create function awsrel_net_unseen_doors(inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts, is_direct boolean)
returns text[] stable
return case when (host).kind = 'function' then awsrel_net_unseen(
    inquiry,
    array['aws_lambda_function_url_configs'] || case when is_direct is not true then array[
        'aws_apigateway_rest_apis', 'aws_apigateway_rest_api_resource_methods', 'aws_apigatewayv2_apis',
        'aws_apigatewayv2_api_integrations', 'aws_elbv2_load_balancers', 'aws_elbv2_target_groups'
    ] end,
    (host).account, (host).region
) end;

-- The paths that start at the public addresses of some hosts. It may run in a parallel worker, so nothing that it calls
-- for `exposed` may catch an exception.
create function awsrel_net_paths_into(
    inquiry awsrel_net_inquiry, goal awsrel_net_goal, client awsrel_net_end, keys text[]
) returns setof awsrel_net_path
language plpgsql stable parallel safe cost 1e8 as $$
declare
    key text;
    host awsrel_detail_net_hosts;
    ends awsrel_net_end[];
    ports int4multirange;
    arrivals awsrel_net_path[];
begin
    foreach key in array keys loop
        host := awsrel_net_host(inquiry, key);
        continue when not awsrel_net_is_in_vpc(host);
        ends := coalesce(case when host.host = goal.host then goal.ends end, awsrel_net_ends(inquiry, host));
        ports := awsrel_net_goal_ports(goal, host.host);
        arrivals := awsrel_net_join(
            awsrel_net_first_path(host.host, client.addresses, ports),
            awsrel_net_to_host(inquiry, array[client], ports, host, ends)
        );
        continue when arrivals = '{}';
        return query select * from awsrel_net_onward(inquiry, goal, host, ends, arrivals);
    end loop;
end
$$;

-- The paths that the synced rows spell out, and those that stop at a scope.
create function awsrel_net_known_paths(inquiry awsrel_net_inquiry, goal awsrel_net_goal, client awsrel_net_end)
returns setof awsrel_net_path
language plpgsql stable as $$
declare
    worth_a_worker constant integer := 500;
    keys text[] := array(select * from awsrel_net_search(inquiry, goal, true));
    half constant integer := cardinality(keys) / 2;
    host awsrel_detail_net_hosts;
    path awsrel_net_path;
    door record;
begin
    if goal.host is not null or cardinality(keys) < worth_a_worker then
        return query select * from awsrel_net_paths_into(inquiry, goal, client, keys);
    else
        -- PostgreSQL gives each half a process of its own, if it has one to spare.
        keys := array(select key from unnest(keys) key order by hashtext(key));
        return query
        select * from awsrel_net_paths_into(inquiry, goal, client, keys[:half])
        union all
        select * from awsrel_net_paths_into(inquiry, goal, client, keys[half + 1:]);
    end if;

    -- The endpoints that AWS serves are the internet's own steps.
    host.host := 'the internet';
    host.kind := 'front door';
    return query select * from awsrel_net_onward(
        inquiry, goal, host, '{}', array[awsrel_net_first_path(host.host, client.addresses, awsrel_net_ports(null))]
    );

    for door in select * from awsrel_net_traceless_doors(inquiry) where goal.is_direct is not true loop
        path := awsrel_net_first_path(door.scope, client.addresses, door.ports);
        path.sender := awsrel_net_scope_sender(inquiry, null, '{}', path);
        return query select * from unnest(awsrel_net_join(path, awsrel_net_step(
            inquiry, array[path.flow],
            awsrel_net_hop('unknown', 'front door', null, door.name || ' that is not synced may lead to it', door.unseen)
        )));
    end loop;
end
$$;

-- One path with the clients, ports and senders of two. It names the way of the first.
create function awsrel_net_widen(path awsrel_net_path, other awsrel_net_path) returns awsrel_net_path
language plpgsql immutable as $$
begin
    path.authentication := case when path.authentication = other.authentication then path.authentication else '{}' end;
    path.waf := case when path.waf = other.waf then path.waf else '{}' end;
    path.flow.clients := (path.flow).clients + (other.flow).clients;
    path.flow.servers := (path.flow).servers + (other.flow).servers;
    path.flow.ports := (path.flow).ports + (other.flow).ports;
    path.sender.addresses := (path.sender).addresses + (other.sender).addresses;
    path.sender.groups := case
        when num_nulls((path.sender).groups, (other.sender).groups) = 0 then (path.sender).groups || (other.sender).groups
    end;
    return path;
end
$$;

-- One path for some that stop at the same scope. They are merged by halves, so that none is copied many times.
create function awsrel_net_merge(paths awsrel_net_path[]) returns awsrel_net_path
language plpgsql immutable as $$
declare
    half constant integer := cardinality(paths) / 2;
begin
    if half = 0 then
        return paths[1];
    end if;
    return awsrel_net_widen(awsrel_net_merge(paths[:half]), awsrel_net_merge(paths[half + 1:]));
end
$$;

-- The paths that stop at each scope as one, so that each of its hosts is judged once however many front doors there
-- are. A path to a VPC's addresses also stops at each of the VPC's ties, as the scope `tie NAME`.
create function awsrel_net_merge_scopes(inquiry awsrel_net_inquiry, paths awsrel_net_path[]) returns awsrel_net_path[]
language plpgsql stable as $$
declare
    ties constant jsonb := awsrel_net_tie_scopes(
        inquiry, array(select substr(p.host, 13) from unnest(paths) p where p.host like 'any address %')
    );
    alike record;
    merged awsrel_net_path;
    scopes awsrel_net_path[] := '{}';
begin
    for alike in
        select scope, array_agg(p order by cardinality(p.fronts), p.fronts, (p.flow).hops) as paths
        from unnest(paths) p
        cross join lateral (select p.host union all select jsonb_array_elements_text(ties -> p.host)) named (scope)
        where (p.flow).verdict > 'blocked'
        group by scope
        order by scope
    loop
        merged := awsrel_net_merge(alike.paths);
        merged.host := alike.scope;
        merged.flow.verdict := 'unknown';
        if cardinality((merged.sender).groups) > 1 then
            merged.sender.groups := array(select distinct unnest((merged.sender).groups));
        end if;
        scopes := scopes || merged;
    end loop;
    return scopes;
end
$$;

-- For the scope of each of some VPCs' addresses, the scopes of its ties.
create function awsrel_net_tie_scopes(inquiry awsrel_net_inquiry, vpc_ids text[]) returns jsonb stable
return (
    select jsonb_object_agg('any address ' || vpc, scopes)
    from (select vpc, jsonb_agg('tie ' || tie) as scopes from awsrel_net_ties(inquiry, vpc_ids) group by vpc) tied
);

-- The paths on to the hosts of some scopes.
create function awsrel_net_scope_paths(inquiry awsrel_net_inquiry, goal awsrel_net_goal, scopes awsrel_net_path[])
returns setof awsrel_net_path
language plpgsql stable as $$
declare
    positions constant jsonb := (select jsonb_object_agg(s.host, s.ordinality) from unnest(scopes) with ordinality s);
    everywhere constant jsonb := case when positions ? 'tie anywhere' then '["tie anywhere"]'::jsonb end;
    ties jsonb;
    host awsrel_detail_net_hosts;
    ends awsrel_net_end[];
    scope text;
    tied jsonb;
    path awsrel_net_path;
    sender awsrel_net_end;
    ports int4multirange;
    flows awsrel_net_flow[];
begin
    if everywhere is null and exists (select from unnest(scopes) s where s.host like 'tie %') then
        ties := awsrel_net_tie_scopes(
            inquiry, array(select distinct a.vpc_id from awsrel_detail_net_attachments(inquiry.moment) a)
        );
    end if;
    for host in select h.* from awsrel_net_search(inquiry, goal, false) key, awsrel_net_host(inquiry, key) h loop
        continue when host.vpc_id is not null and not positions ?| awsrel_net_scopes(host, host.vpc_id)
            and coalesce(everywhere, ties -> ('any address ' || host.vpc_id)) is null;
        ends := case when host.kind <> 'function' then awsrel_net_ends(inquiry, host) else '{}' end;
        foreach scope in array awsrel_net_scopes(host, (ends[1]).vpc_id) loop
            path := scopes[(positions ->> scope)::integer];
            tied := case when scope like 'any address %' then coalesce(everywhere, ties -> scope) end;
            if tied is not null then
                path := awsrel_net_merge(array(
                    select way
                    from (select scope union all select jsonb_array_elements_text(tied)) names (name)
                    cross join lateral (select scopes[(positions ->> name)::integer] as way offset 0) found
                    where positions ? name
                    order by name <> scope, cardinality((way).fronts), (way).fronts, ((way).flow).hops
                ));
            end if;
            continue when path.host is null;
            ports := (path.flow).ports * awsrel_net_goal_ports(goal, host.host);
            continue when isempty(ports) or host.host = any(path.fronts);
            sender := path.sender;
            path.sender := null;
            path.host := host.host;
            path.sees_client := false;
            if host.kind = 'function' then
                continue when not ports && awsrel_net_ports(6, 443);
                return next path;
            elsif exists (select from unnest(ends) e where e.addresses && (path.flow).servers) then
                flows := awsrel_net_from_nearby(inquiry, sender, ports, host, ends);
                return query select * from awsrel_net_onward(
                    inquiry, goal, host, ends,
                    awsrel_net_join(path, awsrel_net_with_clients(flows, (path.flow).clients))
                );
            end if;
        end loop;
    end loop;
end
$$;

-- Whether a path to a scope has no clients, ports or senders beyond those of one that was followed before.
create function awsrel_net_adds_nothing(path awsrel_net_path, earlier awsrel_net_path) returns boolean immutable
return (
    ((earlier).flow).clients @> ((path).flow).clients and ((earlier).flow).ports @> ((path).flow).ports
    and ((earlier).flow).servers @> ((path).flow).servers and ((earlier).sender).addresses @> ((path).sender).addresses
    and (((earlier).sender).groups is null or ((earlier).sender).groups @> ((path).sender).groups)
) is true;

-- Every path from some clients on the internet to the goal, or to any host.
create function awsrel_net_paths(inquiry awsrel_net_inquiry, goal awsrel_net_goal, client awsrel_net_end)
returns setof awsrel_net_path
language plpgsql stable as $$
declare
    path awsrel_net_path;
    unfinished awsrel_net_path[] := '{}';
    scopes awsrel_net_path[];
    searched awsrel_net_path[] := '{}';
    positions jsonb;  -- of each scope in `searched`
    alike record;
    key text;
begin
    for path in select * from awsrel_net_known_paths(inquiry, goal, client) loop
        if awsrel_net_is_scope(path.host) then
            unfinished := unfinished || path;
        else
            return next path;
        end if;
    end loop;

    -- An API may lead to a network load balancer, that to an application load balancer, and that to a target.
    for round in 1 .. 3 loop
        scopes := array(
            select s
            from unnest(awsrel_net_merge_scopes(inquiry, unfinished)) s
            where not awsrel_net_adds_nothing(s, searched[(positions ->> s.host)::integer])
        );
        exit when scopes = '{}';
        searched := searched || scopes;
        positions := (select jsonb_object_agg(s.host, s.ordinality) from unnest(searched) with ordinality s);
        unfinished := '{}';
        for path in select * from awsrel_net_scope_paths(inquiry, goal, scopes) loop
            if awsrel_net_is_scope(path.host) then
                unfinished := unfinished || path;
            else
                return next path;
            end if;
        end loop;
    end loop;

    -- A function may have a front door in a table that is not synced at all.
    for alike in
        select array_agg(h.host) as hosts, h.invited,
               awsrel_net_unseen_doors(inquiry, (array_agg(h::awsrel_detail_net_hosts))[1], goal.is_direct) as unseen
        from (
            select h.* from awsrel_detail_net_hosts(inquiry.moment) h where goal.host is null and h.kind = 'function'
            union all
            select h.* from awsrel_detail_net_hosts(inquiry.moment) h where h.host = goal.host
        ) h
        where awsrel_net_goal_ports(goal, h.host) && awsrel_net_ports(6, 443)
        group by h.account, h.region, h.invited
    loop
        continue when alike.unseen is null;
        path := awsrel_net_first_path(null, client.addresses, awsrel_net_ports(6, 443));
        path.flow := (awsrel_net_step(inquiry, array[path.flow], awsrel_net_hop(
            'unknown', 'front door', null, 'a front door that is not synced may lead to it' || case
                when alike.invited = '{}' then ', though only by a role or an alias, since its policy lets none in'
                when alike.invited <> '{}' then ', and its policy lets in ' || array_to_string(alike.invited, ' and ')
                else ''
            end, alike.unseen
        )))[1];
        foreach key in array alike.hosts loop
            path.host := key;
            return next path;
        end loop;
    end loop;
end
$$;
