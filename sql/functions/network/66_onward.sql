-- Following paths on from a front door, through any others, to all the hosts behind it.

-- What `reach` narrows a search to. For `exposed` every field is NULL.
create type awsrel_net_goal as (
    host text,
    ports int4multirange,
    ends awsrel_net_end[],
    hosts text[],  -- the goal and the front doors that could lead to it
    steps awsrel_detail_net_forwards[],
    is_direct boolean  -- Front doors do not count.
);

create function awsrel_net_goal_ports(goal awsrel_net_goal, host text) returns int4multirange immutable
return case when host = (goal).host then (goal).ports else awsrel_net_ports(null) end;

-- A path as it stands after a chain of steps, before the traffic is delivered. Its host is NULL if it does not get
-- there.
create function awsrel_net_extend(
    inquiry awsrel_net_inquiry, path awsrel_net_path, forward awsrel_net_forward, target text, wanted int4multirange
) returns awsrel_net_path
language plpgsql stable as $$
declare
    front constant text := nullif(path.host, 'the internet');
    kind constant text := case when front is null then 'endpoint' else 'front door' end;
    flow awsrel_net_flow := path.flow;
    taken constant int4multirange := flow.ports * forward.listener;
    hop awsrel_net_hop;
    flows awsrel_net_flow[];
begin
    flow.ports := coalesce(forward.ports, taken);
    if forward.delivery in ('preserve', 'either') then
        flow.ports := flow.ports * awsrel_net_whole_protocols(taken);
    end if;
    flow.verdict := least(flow.verdict, forward.verdict);
    flow.hops := flow.hops || forward.hops;
    path.host := target;
    if front is not null then
        path.fronts := path.fronts || front;
        path.entry_ports := coalesce(path.entry_ports, taken);
    end if;
    path.authentication := path.authentication || forward.authentication;
    path.waf := path.waf || forward.waf;

    if not flow.ports && wanted then
        hop := awsrel_net_hop('blocked', kind, front, format(
            'it leads to %s, not to %s', awsrel_net_describe_ports(flow.ports), awsrel_net_describe_ports(wanted)
        ));
    elsif forward.clients is not null and not path.sees_client then
        hop := awsrel_net_hop(
            'unknown', kind, front, 'it serves only some addresses, and sees those of the front door before it'
        );
    elsif not forward.clients && flow.clients then
        hop := awsrel_net_hop(
            'blocked', kind, front, 'it does not serve ' || awsrel_net_describe_addresses(flow.clients)
        );
    elsif forward.clients is not null then
        flow.clients := flow.clients * forward.clients;
    end if;
    flow.ports := case when flow.ports && wanted then flow.ports * wanted else wanted end;
    flows := case when hop.verdict is null then array[flow] else awsrel_net_step(inquiry, array[flow], hop) end;
    path.flow := flows[1];
    path.host := case when flows <> '{}' and not isempty(taken) then target end;
    return path;
end
$$;

-- The paths that some flows add to a path's end.
create function awsrel_net_join(path awsrel_net_path, flows awsrel_net_flow[]) returns awsrel_net_path[]
language plpgsql immutable as $$
declare
    before constant awsrel_net_flow := path.flow;
    flow awsrel_net_flow;
    paths awsrel_net_path[] := '{}';
begin
    foreach flow in array flows loop
        flow.verdict := least(flow.verdict, before.verdict);
        flow.hops := before.hops || flow.hops;
        path.flow := flow;
        paths := paths || path;
    end loop;
    return paths;
end
$$;

-- What the hosts of a scope would see as the client: the balancer's nodes, and the clients too if it may keep them.
-- CloudFront counts as being in a group of that name, which its prefix list admits.
create function awsrel_net_scope_sender(
    inquiry awsrel_net_inquiry, forward awsrel_net_forward, front_ends awsrel_net_end[], path awsrel_net_path
) returns awsrel_net_end
language plpgsql stable as $$
declare
    sender awsrel_net_end := awsrel_net_remote_end('the front door', 'outside', awsrel_net_family(null), false);
begin
    if forward.sender is not null then
        front_ends := awsrel_net_ends(inquiry, awsrel_net_host(inquiry, forward.sender));
    end if;
    if forward.sender like 'sg-%' then
        sender.groups := array[forward.sender];
        sender.addresses := awsrel_net_family(4) - awsrel_net_public();
    elsif front_ends <> '{}' then
        sender.groups := (front_ends[1]).groups;
        sender.addresses := (select range_agg(span) from unnest(front_ends) e, unnest(e.addresses) span)
            + case when forward.delivery in ('proxy', 'cloudfront') then '{}'
                   when path.sees_client then (path.flow).clients
                   else awsrel_net_family(null) end;
    elsif forward.delivery = 'preserve' then
        sender.groups := '{}';
        sender.addresses := (path.flow).clients;
    end if;
    if forward.delivery = 'cloudfront' and sender.groups is not null then
        sender.groups := sender.groups || 'CloudFront'::text;
    end if;
    return sender;
end
$$;

-- What becomes of a path to a VPC's addresses where the front door's own routes send it to an appliance: it may go on to
-- any host at those addresses, from any address. Its host is NULL if there are no such routes.
create function awsrel_net_beyond_appliances(
    inquiry awsrel_net_inquiry, path awsrel_net_path, forward awsrel_net_forward, front_ends awsrel_net_end[]
) returns awsrel_net_path
language plpgsql stable as $$
declare
    unplaced constant awsrel_net_end := awsrel_net_remote_end('the next hop', 'outside', awsrel_net_family(null), false);
    routed record;
begin
    if not awsrel_net_has_appliance(inquiry, substr(path.host, 13)) then
        return null;
    elsif forward.sender is not null then
        front_ends := awsrel_net_ends(inquiry, awsrel_net_host(inquiry, forward.sender));
    end if;
    select awsrel_net_union(array_agg((r.rule).peers)) as addresses, min(array[(r.rule).hop]) as hops into routed
    from unnest(front_ends) e, unnest(awsrel_net_routes(inquiry, e, unplaced, false)) r
    where r.action = 'appliance' and (r.rule).peers && (path.flow).servers;
    path.host := case when routed.addresses is not null then 'any host' end;
    path.flow.servers := (path.flow).servers * routed.addresses;
    path.flow.hops := (path.flow).hops || routed.hops;
    path.sender := unplaced;
    path.sender.label := 'the front door';
    return path;
end
$$;

-- Makes one path of those that differ only in their clients, so that a balancer's targets are not judged again for
-- each rule of its security group. The hops are those of the widest.
create function awsrel_net_merge_arrivals(arrivals awsrel_net_path[]) returns awsrel_net_path[]
language plpgsql immutable as $$
declare
    alike record;
    path awsrel_net_path;
    merged awsrel_net_path[] := '{}';
begin
    for alike in
        select range_agg(span) as clients,
               (array_agg(a.ordinality order by upper(span) - lower(span) desc))[1] as widest
        from unnest(arrivals) with ordinality a, unnest((a.flow).clients) span
        group by a.fronts, a.entry_ports, a.authentication, a.waf, a.sees_client, (a.flow).subnet_id, (a.flow).ports,
                 (a.flow).verdict, span && awsrel_net_family(4),
                 case when (a.flow).verdict < 'reachable' then (a.flow).hops end
        order by min(a.ordinality)
    loop
        path := arrivals[alike.widest];
        path.flow.clients := alike.clients;
        merged := merged || path;
    end loop;
    return merged;
end
$$;

-- The paths that arrive at a host, then those that go on from there if it is a front door.
create function awsrel_net_onward(
    inquiry awsrel_net_inquiry, goal awsrel_net_goal, front awsrel_detail_net_hosts, front_ends awsrel_net_end[],
    arrivals awsrel_net_path[]
) returns setof awsrel_net_path
language plpgsql stable as $$
declare
    waf text[];
    forward awsrel_net_forward;
    targets text[];
    near text[];
    target text;
    host awsrel_detail_net_hosts;
    ends awsrel_net_end[];
    arrival awsrel_net_path;
    path awsrel_net_path;
    flows awsrel_net_flow[];
    reached awsrel_net_path[];
begin
    if front.kind = 'balancer' and arrivals <> '{}' then
        waf := awsrel_net_setting(inquiry, front.host, 'waf');
        for position in 1 .. case when waf is null then 0 else cardinality(arrivals) end loop
            arrivals[position].waf := (arrivals[position]).waf || waf;
        end loop;
    end if;
    foreach arrival in array arrivals loop
        continue when arrival.host = 'the internet';
        return next arrival;
    end loop;
    if arrivals = '{}' or front.kind in ('balancer', 'front door') is not true or front.host = goal.host then
        return;
    end if;

    if cardinality(arrivals) > cardinality(front_ends) + 1 then
        arrivals := awsrel_net_merge_arrivals(arrivals);
    end if;
    foreach forward in array awsrel_net_forwards(inquiry, front.host, goal.steps) loop
        if forward.sender is not null and (forward.address is not null or forward.target = 'any host') then
            -- Cloud Map's instances are looked for from the VPC of the link.
            forward.vpc_id := (awsrel_net_ends(inquiry, awsrel_net_host(inquiry, forward.sender)))[1].vpc_id;
            if forward.target = 'any host' and forward.vpc_id is not null then
                forward.target := 'any address ' || forward.vpc_id;
            end if;
        end if;
        targets := array[forward.target];
        near := targets;
        if forward.address is not null then
            select t.near, t.near || t.far into near, targets from awsrel_net_targets_at(inquiry, forward) t;
        end if;
        foreach target in array targets loop
            continue when target <> all(goal.hosts) and not awsrel_net_is_scope(target);
            host := awsrel_net_host(inquiry, target);
            continue when host.host is null and forward.delivery <> 'service' and not awsrel_net_is_scope(target);
            ends := case
                when forward.delivery = 'service' then '{}'
                else awsrel_net_ends(inquiry, host, null, forward.address)
            end;
            if target = goal.host and goal.ends is not null then
                ends := array(
                    select e from unnest(ends) e, unnest(goal.ends) asked where e.addresses && asked.addresses
                );
            end if;
            continue when ends = '{}' and forward.delivery <> 'service' and not awsrel_net_is_scope(target);

            reached := '{}';
            foreach arrival in array arrivals loop
                continue when not (arrival.flow).ports && forward.listener
                    or target = any(arrival.fronts || arrival.host);
                path := awsrel_net_extend(inquiry, arrival, forward, target, awsrel_net_goal_ports(goal, target));
                continue when path.host is null or awsrel_net_is_known(path, reached);
                if awsrel_net_is_scope(target) then
                    path.sender := awsrel_net_scope_sender(inquiry, forward, front_ends, path);
                    path.flow.servers := coalesce(awsrel_net_addresses(forward.address), awsrel_net_family(null));
                    if forward.address is not null then
                        path.flow.hops := (path.flow).hops || awsrel_net_hop(
                            'unknown', 'address', host(forward.address), 'no row says what has it',
                            '{aws_ec2_network_interfaces}'
                        );
                    end if;
                    return next path;
                    if target like 'any address %' then
                        path := awsrel_net_beyond_appliances(inquiry, path, forward, front_ends);
                        continue when path.host is null;
                        return next path;
                    end if;
                    continue;
                end if;
                flows := awsrel_net_deliver(inquiry, front, front_ends, path, forward, (path.flow).ports, host, ends);
                if cardinality(case when target = any(near) then near else targets end) > 1 then
                    flows := awsrel_net_step(inquiry, flows, awsrel_net_hop(
                        'unknown', 'address', host(forward.address), 'no row says which of several resources has it'
                    ));
                end if;
                path.sees_client := path.sees_client and (
                    forward.delivery = 'preserve' or forward.delivery = 'service' and arrival.host = 'the internet'
                );
                reached := reached || awsrel_net_join(path, flows);
            end loop;
            if host.kind in ('balancer', 'front door') then
                return query select * from awsrel_net_onward(
                    inquiry, goal, host, awsrel_net_ends(inquiry, host), reached
                );
            else
                return query select * from unnest(reached);
            end if;
        end loop;
    end loop;
end
$$;

-- Whether a path could add nothing to those that are already known to get through, as from a balancer's next node.
create function awsrel_net_is_known(path awsrel_net_path, reached awsrel_net_path[]) returns boolean
language plpgsql immutable as $$
declare
    known awsrel_net_path;
begin
    foreach known in array reached loop
        if (known.flow).verdict = 'reachable' and (known.flow).clients @> (path.flow).clients
            and (known.flow).ports @> (path.flow).ports
            and (known.fronts, known.entry_ports, known.authentication, known.waf)
                = (path.fronts, path.entry_ports, path.authentication, path.waf)
        then
            return true;
        end if;
    end loop;
    return false;
end
$$;

-- The hosts at a chain's address. Those that are `near` are in its own VPC, or else in a peered one, where the routes can
-- show that they are reached. If no interface has the address and not all are synced, it may be any host's.
create function awsrel_net_targets_at(
    inquiry awsrel_net_inquiry, forward awsrel_net_forward, out near text[], out far text[]
)
language plpgsql stable as $$
declare
    vpc_ids text[];
begin
    if forward.vpc_id is null and (forward.delivery = 'private' or forward.sender is not null) then
        -- A VPC origin does not name its VPC, and a VPC link's may not be synced.
        near := awsrel_net_hosts_at(inquiry, forward.address, null);
        return;
    end if;
    near := awsrel_net_hosts_at(inquiry, forward.address, array[coalesce(forward.vpc_id, '')]);
    if near <> '{}' or forward.vpc_id is null then
        return;
    end if;

    vpc_ids := array(select distinct i.vpc_id from awsrel_net_interfaces_at(inquiry, forward.address) i);
    near := awsrel_net_hosts_at(inquiry, forward.address, array(
        select other.vpc_id
        from awsrel_detail_net_attachments(inquiry.moment) own
        join awsrel_detail_net_attachments(inquiry.moment) other using (gateway_id)
        where own.vpc_id = forward.vpc_id and gateway_id like 'pcx-%' and own.fault is null and other.fault is null
    ));
    if not awsrel_net_has_appliance(inquiry, forward.vpc_id) then
        vpc_ids := awsrel_net_tied_to(inquiry, forward.vpc_id, vpc_ids);
    end if;
    far := array(
        select unnest(awsrel_net_hosts_at(inquiry, forward.address, vpc_ids)) except select unnest(near) order by 1
    );
    if near = '{}' and far = '{}' and inquiry.lacking ? 'aws_ec2_network_interfaces' then
        near := array['any address ' || forward.vpc_id];
    end if;
end
$$;
