-- Delivering traffic from a front door to one host behind it.

create type awsrel_net_path as (
    host text,  -- or a scope, if the rows do not say which hosts are behind the last front door
    fronts text[],  -- the front doors on the way, from the outside in
    entry_ports int4multirange,  -- at the first of them
    authentication text[],
    waf text[],
    sees_client boolean,  -- The host sees the client's own address.
    flow awsrel_net_flow,  -- Its clients are always those on the internet.
    sender awsrel_net_end  -- For a scope, what its hosts would see as the client.
);

-- Through a network load balancer that keeps the client's address. The target's routes play no part in the reply.
create function awsrel_net_relay(
    inquiry awsrel_net_inquiry, client awsrel_net_end, balancer awsrel_net_end, ports int4multirange,
    host awsrel_detail_net_hosts, server awsrel_net_end
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    flows awsrel_net_flow[] := awsrel_net_start(client.addresses, server, ports);
    is_local constant boolean := balancer.subnet_id = server.subnet_id is true;
begin
    client.is_client := true;
    client.groups := balancer.groups;  -- A rule that names the balancer's group admits whatever came through it.
    flows := awsrel_net_pass_groups(inquiry, flows, balancer, server);
    if balancer.vpc_id = server.vpc_id is not true then
        flows := awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'unknown', 'front door', balancer.label, 'keeping the client''s address into another VPC is not modelled'
        ));
    end if;
    if not is_local then
        flows := awsrel_net_pass_acl(inquiry, flows, balancer, 'outbound', server, false);
        flows := awsrel_net_pass_acl(inquiry, flows, server, 'inbound', client, false);
    end if;
    flows := awsrel_net_pass_groups(inquiry, flows, server, client);
    if not is_local then
        flows := awsrel_net_pass_acl(inquiry, flows, server, 'outbound', client, true);
        flows := awsrel_net_pass_acl(inquiry, flows, balancer, 'inbound', server, true);
    end if;
    return awsrel_net_arrive(inquiry, flows, host, array[server], awsrel_net_listeners(inquiry, host));
end
$$;

-- From a sender whose way to a host is not known, so that only the host's groups and ports can be asked.
create function awsrel_net_from_nearby(
    inquiry awsrel_net_inquiry, sender awsrel_net_end, ports int4multirange, host awsrel_detail_net_hosts,
    ends awsrel_net_end[]
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    server awsrel_net_end;
    flows awsrel_net_flow[] := '{}';
begin
    sender.is_client := true;
    foreach server in array ends loop
        flows := flows || awsrel_net_pass_groups(
            inquiry, awsrel_net_start(sender.addresses, server, ports), server, sender
        );
    end loop;
    return awsrel_net_arrive(inquiry, flows, host, ends, awsrel_net_listeners(inquiry, host));
end
$$;

-- From the balancer's node at which a path arrived, to a target.
create function awsrel_net_balance(
    inquiry awsrel_net_inquiry, front awsrel_detail_net_hosts, front_ends awsrel_net_end[], arrival awsrel_net_path,
    delivery text, ports int4multirange, host awsrel_detail_net_hosts, server awsrel_net_end
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    clients constant nummultirange := (arrival.flow).clients;
    node awsrel_net_end;
    one awsrel_net_end;
    serves_zone boolean := false;
    proxied awsrel_net_flow[] := '{}';
    relayed awsrel_net_flow[] := '{}';
    flows awsrel_net_flow[];
begin
    foreach one in array front_ends loop
        serves_zone := serves_zone or (one.zone <> server.zone and one.vpc_id = server.vpc_id) is not true;
        if one.family = server.family and (node.label is null or one.subnet_id = (arrival.flow).subnet_id) then
            node := one;
        end if;
    end loop;
    if node.label is null then
        return '{}';
    elsif not clients && awsrel_net_family(server.family) then
        delivery := 'proxy';  -- An address of one family cannot be kept in the other.
    end if;

    if delivery <> 'preserve' then
        proxied := awsrel_net_with_clients(
            awsrel_net_to_host(inquiry, array[node], ports, host, array[server]), clients
        );
    end if;
    if delivery <> 'proxy' and arrival.sees_client then
        relayed := awsrel_net_relay(
            inquiry, awsrel_net_remote_end('the internet', 'internet', clients, true), node, ports, host, server
        );
    elsif delivery <> 'proxy' then
        relayed := awsrel_net_with_clients(awsrel_net_relay(
            inquiry, awsrel_net_remote_end(
                'the front door before it', 'outside', awsrel_net_family(server.family), false
            ),
            node, ports, host, server
        ), clients);
    end if;

    flows := proxied || relayed;
    if delivery = 'either' then
        -- Only what passes both ways is sure to pass.
        flows := awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'unknown', 'front door', front.host,
            'whether the target sees the client''s address or the balancer''s is an attribute that is never synced'
        )) || array(
            select r from unnest(relayed) r
            where r.verdict = 'reachable'
                and exists (select from unnest(proxied) p where p.verdict = 'reachable' and p.ports @> r.ports)
        );
    end if;

    if not serves_zone then
        return awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'blocked', 'front door', front.host, 'it is not enabled in the zone of ' || server.label
        ));
    elsif node.vpc_id = server.vpc_id and server.zone is null and node.subnet_id is distinct from server.subnet_id then
        return awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'unknown', 'front door', front.host, 'no row gives the zone of ' || server.label, '{aws_ec2_subnets}'
        ));
    elsif node.zone <> server.zone and node.vpc_id = server.vpc_id and front.host not like '%:loadbalancer/app/%'
        and awsrel_net_setting(inquiry, front.host, 'cross_zone') is null
    then
        return awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'unknown', 'front door', front.host,
            'the target is in another zone, and no row says that the balancer or the target group crosses zones'
        ));
    end if;
    return flows;
end
$$;

-- The flows from a front door to one host. Their clients are those of the path that arrived at the front door.
create function awsrel_net_deliver(
    inquiry awsrel_net_inquiry, front awsrel_detail_net_hosts, front_ends awsrel_net_end[], arrival awsrel_net_path,
    forward awsrel_net_forward, ports int4multirange, host awsrel_detail_net_hosts, ends awsrel_net_end[]
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    clients constant nummultirange := (arrival.flow).clients;
    name constant text := case front.row_table
        when 'aws_cloudfront_distributions' then 'CloudFront'
        when 'aws_ec2_vpc_endpoints' then 'PrivateLink'
        else 'API Gateway'
    end;
    sender awsrel_detail_net_hosts;
    server awsrel_net_end;
    flows awsrel_net_flow[] := '{}';
begin
    if forward.delivery = 'service' then
        return awsrel_net_pass_state(inquiry, array[awsrel_net_flow(clients, ports)], host);
    elsif forward.delivery in ('public', 'cloudfront') then
        server := awsrel_net_remote_end(name, 'internet', awsrel_net_public() * awsrel_net_family(4), false);
        flows := awsrel_net_to_host(inquiry, array[server], ports, host, ends);
    elsif forward.delivery = 'private' then
        if name <> 'CloudFront' and awsrel_net_setting(inquiry, host.host, 'admits_private_link') is not null then
            host.groups := '{}';
            ends := awsrel_net_ends(inquiry, host);
        end if;
        server := awsrel_net_remote_end(name, 'outside', awsrel_net_family(4) - awsrel_net_public(), false);
        flows := awsrel_net_from_nearby(inquiry, server, ports, host, ends);
    elsif forward.sender is not null then
        sender := awsrel_net_host(inquiry, forward.sender);
        flows := case
            when sender.host is not null
                then awsrel_net_to_host(inquiry, awsrel_net_ends(inquiry, sender), ports, host, ends)
            else awsrel_net_dead_end(inquiry, clients, ports, awsrel_net_hop(
                'unknown', 'front door', front.host, 'its VPC link is not synced', '{aws_apigatewayv2_vpc_links}'
            ))
        end;
    else
        foreach server in array ends loop
            -- A target that is named by its instance's id is the first interface's address of its group's family.
            continue when host.kind = 'instance' and forward.address is null
                and (server.label, server.family) <> ((ends[1]).label, coalesce(forward.family, (ends[1]).family));
            flows := flows || awsrel_net_balance(
                inquiry, front, front_ends, arrival, forward.delivery, ports, host, server
            );
        end loop;
        return flows;
    end if;
    return awsrel_net_with_clients(flows, clients);
end
$$;
