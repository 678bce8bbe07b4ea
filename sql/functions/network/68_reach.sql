-- awsrel_reach: whether one source can reach one target, and why or why not.

-- The flows from a client's VPC out to some public addresses.
create function awsrel_net_outbound(
    inquiry awsrel_net_inquiry, client awsrel_net_end, server awsrel_net_end, ports int4multirange
) returns awsrel_net_flow[]
language plpgsql stable as $$
begin
    server.family := client.family;
    server.addresses := server.addresses * awsrel_net_family(client.family);
    if isempty(server.addresses) then
        return '{}';
    elsif client.place = 'internet' then
        return awsrel_net_step(inquiry, awsrel_net_start(client.addresses, server, ports), awsrel_net_hop(
            'reachable', 'resource', client.label, 'it is in no VPC, so nothing filters what it sends'
        ));
    end if;
    return awsrel_net_connect(inquiry, awsrel_net_start(client.addresses, server, ports), client, server);
end
$$;

-- The paths from a client to a host's public addresses and endpoints, with no front door of the estate's between.
create function awsrel_net_public_paths(
    inquiry awsrel_net_inquiry, client awsrel_net_end, target awsrel_net_party, goal awsrel_net_goal
) returns setof awsrel_net_path
language plpgsql stable as $$
declare
    known nummultirange := (
        select range_agg(span)
        from unnest(target.ends) e, unnest(case e.family when 4 then e.public_addresses else e.addresses end) span
        where e.is_public and e.family = client.family
    );
    server constant awsrel_net_end := awsrel_net_remote_end(
        goal.host, 'internet', coalesce(known, awsrel_net_public()), known is not null
    );
    flow awsrel_net_flow;
    seen_as awsrel_net_end;
    path awsrel_net_path;
begin
    foreach flow in array case
        when client.place = 'internet' then awsrel_net_start(client.addresses, client, goal.ports)
        else awsrel_net_outbound(inquiry, client, server, goal.ports)
    end loop
        seen_as := client;
        if client.place <> 'internet' then
            seen_as := awsrel_net_remote_end(
                client.label, 'internet', flow.clients, not awsrel_net_is_wide(flow.clients)
            );
        end if;
        goal.ports := flow.ports;
        for path in
            select * from awsrel_net_paths(inquiry, goal, seen_as) p where p.host = goal.host and p.fronts = '{}'
        loop
            if not seen_as.is_exact and not awsrel_net_is_wide((path.flow).clients)
                and (path.flow).verdict = 'reachable'
            then
                path.flow := (awsrel_net_step(inquiry, array[path.flow], awsrel_net_hop(
                    'unknown', 'address', client.label, 'no row gives the public address that its traffic comes from'
                )))[1];
            end if;
            path.flow.verdict := least((path.flow).verdict, flow.verdict);
            path.flow.hops := flow.hops || (path.flow).hops;
            return next path;
        end loop;
    end loop;
end
$$;

-- The paths from a front door to a target that it hands requests to itself.
create function awsrel_net_own_paths(
    inquiry awsrel_net_inquiry, source awsrel_net_party, target awsrel_net_party, goal awsrel_net_goal
) returns setof awsrel_net_path stable
begin atomic
    select *
    from awsrel_net_onward(inquiry, goal, (source).host, (source).ends, array[
        awsrel_net_first_path(((source).host).host, awsrel_net_public(), awsrel_net_ports(null))
    ]) p
    where cardinality(p.fronts) = 1 and (p.flow).ports && (goal).ports
        and (
            p.host = (goal).host
            or p.host = any(awsrel_net_scopes((target).host, ((target).ends[1]).vpc_id)) and (
                p.host <> 'any host' or exists (select from unnest((target).ends) e where e.addresses && (p.flow).servers)
            )
            or p.host like 'any address %' and ((target).host).why_closed is null
                and awsrel_net_tied_to(inquiry, substr(p.host, 13), array[((target).ends[1]).vpc_id]) <> '{}'
        );
end;

-- Every path from a source to a target, with those that are blocked.
create function awsrel_net_paths_between(
    inquiry awsrel_net_inquiry, source awsrel_net_party, target awsrel_net_party, ports int4multirange
) returns setof awsrel_net_path
language plpgsql stable as $$
declare
    key constant text := coalesce((target.host).host, (target.node).identifier);
    start constant awsrel_net_path := awsrel_net_first_path(key, '{}', ports);
    clients awsrel_net_end[] := source.ends;
    client awsrel_net_end;
    goal awsrel_net_goal;
    offer awsrel_detail_net_forwards;
    flows awsrel_net_flow[] := '{}';
begin
    if (source.host).host is not null and clients = '{}' then  -- It runs outside any VPC, at one of AWS's addresses.
        clients := array[awsrel_net_remote_end(
            case when (source.host).row_table like 'aws\_cloudfront%' then 'CloudFront' else (source.host).host end,
            'internet', awsrel_net_public() * awsrel_net_family(4), false
        )];
    end if;
    if key is not null then
        goal.host := key;
        goal.ports := ports;
        goal.ends := case when target.is_part then target.ends end;
        select * into goal.hosts, goal.steps from awsrel_net_steps_to(inquiry, key);
        if (clients[1]).label = 'the internet' then
            return query select * from awsrel_net_paths(inquiry, goal, clients[1]) p where p.host = key;
            return;
        elsif (source.host).kind = 'front door' or (source.host).kind = 'balancer' and (target.host).kind = 'function'
        then
            return query select * from awsrel_net_own_paths(inquiry, source, target, goal);
        elsif cardinality(goal.hosts) > 1 and (clients[1]).place = 'internet' then
            raise notice 'Only direct paths count for this source. The source "internet" takes front doors too.';
        end if;
        goal.hosts := array[key];
        -- The rows that are not synced may be the source's own, which would lead it to the function.
        goal.is_direct := ((target.host).kind = 'function' and (source.host).kind in ('front door', 'balancer'))
            is not true;
        -- These steps stand in for front doors that are not synced.
        goal.steps := array(
            select s from unnest(goal.steps) s
            where (s.source = 'the internet' and s.delivery in ('private', 'proxy', 'cloudfront')) is not true
        );
    end if;

    if (clients[1]).place <> 'internet' and target.ends <> '{}' and (target.ends[1]).place <> 'internet' then
        flows := awsrel_net_to_host(inquiry, clients, ports, target.host, target.ends);
    end if;
    foreach client in array clients loop
        if key is null and (target.ends[1]).place = 'internet' then
            flows := flows || awsrel_net_outbound(inquiry, client, target.ends[1], ports);
        elsif key is not null and (
            client.place = 'internet' or exists (select from unnest(target.ends) e where e.is_public is not false)
            or exists (select from unnest(goal.steps) s where s.source = 'the internet')
            or awsrel_net_unseen_doors(inquiry, target.host, goal.is_direct) is not null
        ) then
            return query select * from awsrel_net_public_paths(inquiry, client, target, goal);
        end if;
    end loop;
    for offer in select * from unnest(goal.steps) s where s.source = 'any VPC endpoint' and s.target = key loop
        exit when (clients[1]).place = 'internet' or (clients[1]).vpc_id = (target.host).vpc_id;
        flows := flows || awsrel_net_arrive(
            inquiry,
            awsrel_net_dead_end(inquiry, '{}', ports * offer.accepts, awsrel_net_hop(
                'unknown', 'resource', key, offer.doubt || ', and the way to it through a VPC endpoint is not modelled'
            )),
            target.host, '{}', awsrel_net_listeners(inquiry, target.host)
        );
    end loop;
    return query select * from unnest(awsrel_net_join(start, flows)) p where not isempty((p.flow).ports);
end
$$;

-- The paths from a source to a target, the best first. There is always at least one, if only to say why there is none.
create function awsrel_net_ranked_paths(
    inquiry awsrel_net_inquiry, source awsrel_net_party, target awsrel_net_party, ports int4multirange
) returns awsrel_net_path[]
language plpgsql stable as $$
declare
    party awsrel_net_party;
    doubt awsrel_net_hop;
    paths awsrel_net_path[] := '{}';
begin
    foreach party in array array[source, target] loop
        if (party.node).key is not null and (party.host).host is null then
            doubt := awsrel_net_hop('unknown', 'resource', (party.node).identifier, case
                when (party.node).missing then 'it has no row, so it is gone or not synced'
                else 'how traffic gets to and from a resource of its kind is not modelled, or its row does not say'
            end);
        end if;
    end loop;
    if doubt.verdict is null or (source.ends[1]).label = 'the internet' then
        paths := array(select p from awsrel_net_paths_between(inquiry, source, target, ports) p);
    end if;
    paths := paths || awsrel_net_join(awsrel_net_first_path(null, '{}', ports), case
        when doubt.verdict is not null then awsrel_net_dead_end(inquiry, '{}', ports, doubt)
        when paths = '{}' then awsrel_net_dead_end(inquiry, '{}', ports, awsrel_net_hop(
            'blocked', 'resource', coalesce((target.node).identifier, awsrel_net_party_name(target)),
            'it has no address, endpoint or API stage that the source could use, and no front door that has'
        ))
        else '{}'
    end);
    if (source.host).why_stopped is not null then
        paths := array(
            select j from unnest(paths) p, unnest(awsrel_net_join(
                awsrel_net_first_path(p.host, '{}', ports),
                awsrel_net_pass_state(inquiry, array[p.flow], source.host)
            )) j
        );
    end if;

    -- The best path gets furthest; then it is the widest, the least guarded and the shortest.
    return array(
        select p from unnest(paths) p
        order by (p.flow).verdict desc,
                 (
                     select count(*) from unnest((p.flow).hops) h
                     where h.verdict = (p.flow).verdict and h.verdict < 'reachable'
                 ),
                 (p.flow).clients && awsrel_net_family(4) desc, awsrel_net_size((p.flow).clients) desc,
                 awsrel_net_size((p.flow).servers) desc, p.authentication <> '{}', cardinality((p.flow).hops),
                 (p.flow).hops
    );
end
$$;

-- What tells one direct way from another.
create function awsrel_net_route_name(fronts text[], flow awsrel_net_flow) returns text stable
return case
    when fronts <> '{}' then 'through front doors'
    when exists (select from unnest((flow).hops) h where h.step = 'endpoint') then 'to its public endpoint'
    when not (flow).clients && awsrel_net_family(4) then 'over IPv6'
    when (flow).clients && awsrel_net_public() then 'to its public address'
    else 'to its private address'
end;

create function awsrel_reach_body(
    source text, target text, port integer default null, protocol text default 'tcp', in_account text default null,
    in_region text default null, in_table text default null, sync_group text default null
)
returns table (
    verdict text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text,
    source_table text, source_cq_id uuid, source_identifier text, source_name text, traffic text, open_ports text[],
    unknown_ports text[], blocked_by text[], unknowns text[], tables_to_sync text[], front_doors jsonb,
    authentication text[], waf text[], hops jsonb, other_ways jsonb
)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    inquiry awsrel_net_inquiry;
    ports int4multirange;
    parties awsrel_net_party[];
    paths awsrel_net_path[];
    best awsrel_net_path;
    certain int4multirange;
begin
    perform awsrel_net_begin(sync_group);
    ports := awsrel_net_asked_ports(protocol, port);
    inquiry := awsrel_net_inquire(awsrel_now(sync_group), true);
    parties := awsrel_net_parties(inquiry, array[source, target], in_account, in_region, in_table);
    perform awsrel_require(
        exists (select from unnest(parties) p where (p.node).key is not null or (p.ends[1]).place = 'vpc'),
        'Neither the source nor the target is a synced resource, or has the address of one.'
    );

    paths := awsrel_net_ranked_paths(inquiry, parties[1], parties[2], ports);
    best := paths[1];
    certain := (
        select coalesce(range_agg(span), '{}') from unnest(paths) p, unnest((p.flow).ports) span
        where (p.flow).verdict = 'reachable'
    );

    verdict := (best.flow).verdict;
    if verdict = 'blocked' and (parties[1]).ends[1].label = 'the internet' then
        perform awsrel_net_note_absent_tables(inquiry);
    end if;
    select t.table_name, t.cq_id, coalesce(t.identifier, awsrel_net_party_name(parties[2])), t.name, t.account_id,
           t.region,
           s.table_name, s.cq_id, coalesce(s.identifier, awsrel_net_party_name(parties[1])), s.name
    into "table", cq_id, identifier, name, account_id, region, source_table, source_cq_id, source_identifier,
         source_name
    from unnest(array[(parties[1]).node]) s, unnest(array[(parties[2]).node]) t;
    traffic := awsrel_net_describe_ports(ports);
    open_ports := awsrel_net_list_ports(certain);
    unknown_ports := awsrel_net_list_ports((
        select range_agg(span) - certain from unnest(paths) p, unnest((p.flow).ports) span
        where (p.flow).verdict = 'unknown'
    ));
    -- Unless one gets through, each way has its own obstacles: every chain of front doors, and each direct route.
    with ways as (
        select distinct on (p.fronts, route) p.fronts, route, (p.flow).hops as own_hops, p.ordinality as place
        from unnest(paths) with ordinality p
        cross join awsrel_net_route_name(p.fronts, p.flow) route
        where (p.flow).verdict = (best.flow).verdict and (p.flow).verdict < 'reachable'
        order by p.fronts, route, p.ordinality
    ), obstacles as (
        select awsrel_net_sentence(h) as sentence, h.verdict as kind, min(array[w.place, position]) as place
        from ways w, generate_subscripts(w.own_hops, 1) position, unnest(w.own_hops[position:position]) h
        where h.verdict = (best.flow).verdict
        group by 1, 2
    )
    select array(select o.sentence from obstacles o where o.kind = 'blocked' order by o.place),
           array(select o.sentence from obstacles o where o.kind = 'unknown' order by o.place),
           awsrel_net_tables_to_sync(inquiry, array(
               select h from ways w, unnest(w.own_hops) h where (best.flow).verdict = 'unknown'
           )),
           to_jsonb(array(
               select jsonb_build_object(
                   'route', w.route,
                   'front_doors', awsrel_net_fronts(inquiry, w.fronts),
                   'hops', awsrel_net_hops_as_json(
                       array(select h from unnest(w.own_hops) h where h.verdict = (best.flow).verdict)
                   )
               )
               from ways w
               where w.place > 1
               order by w.place
           ))
    into blocked_by, unknowns, tables_to_sync, other_ways;
    front_doors := awsrel_net_fronts(inquiry, best.fronts);
    authentication := best.authentication;
    waf := best.waf;
    hops := awsrel_net_hops_as_json((best.flow).hops);
    return next;
end
$$;

comment on function awsrel_reach_body is
    'Whether a source can reach a target on a port: reachable, blocked or unknown, with the hops that decide it.';
