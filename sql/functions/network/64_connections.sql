-- Whole connections, request and reply: between private addresses, out to the internet, and in from it.

-- The reply's way back from a server's subnet to a client at a private address.
create function awsrel_net_reply(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], server awsrel_net_end, client awsrel_net_end
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    route awsrel_net_route;
    returned awsrel_net_flow[] := '{}';
begin
    flows := awsrel_net_pass_acl(inquiry, flows, server, 'outbound', client, true);
    if flows = '{}' then
        return flows;
    end if;
    foreach route in array awsrel_net_routes(inquiry, server, client, true) loop
        returned := returned || awsrel_net_follow_route(inquiry, flows, route, server, client, true);
    end loop;
    return returned;
end
$$;

create function awsrel_net_with_clients(flows awsrel_net_flow[], clients nummultirange) returns awsrel_net_flow[]
language plpgsql immutable as $$
declare
    flow awsrel_net_flow;
    changed awsrel_net_flow[] := '{}';
begin
    foreach flow in array flows loop
        flow.clients := clients;
        flow.reply_ports := awsrel_net_reply_ports();
        changed := changed || flow;
    end loop;
    return changed;
end
$$;

create function awsrel_net_only_ports(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], ports int4multirange, refusal awsrel_net_hop
) returns awsrel_net_flow[]
language plpgsql immutable as $$
declare
    flow awsrel_net_flow;
    kept awsrel_net_flow[] := '{}';
begin
    foreach flow in array flows loop
        if flow.ports && ports then
            flow.ports := flow.ports * ports;
            kept := kept || flow;
        else
            kept := kept || awsrel_net_step(inquiry, array[flow], refusal);
        end if;
    end loop;
    return kept;
end
$$;

-- Through a NAT gateway, which opens a connection of its own from its own subnet and address.
create function awsrel_net_through_nat(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], gateway text, client awsrel_net_end, server awsrel_net_end,
    gateways_passed text[]
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    nat constant awsrel_detail_net_hosts := awsrel_net_host(inquiry, gateway);
    own awsrel_net_end;
begin
    if gateway = any(gateways_passed) then
        return awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'blocked', 'NAT gateway', gateway, 'its own subnet routes the traffic back to it'
        ));
    elsif nat.host is null or server.family = 6 then
        if server.place = 'internet' then
            flows := awsrel_net_with_clients(flows, awsrel_net_public() * awsrel_net_family(4));
        end if;
        return awsrel_net_step(inquiry, flows, case
            when nat.host is null
                then awsrel_net_hop('unknown', 'NAT gateway', gateway, 'it is not synced', '{aws_ec2_nat_gateways}')
            else awsrel_net_hop('unknown', 'NAT gateway', gateway, 'translation from IPv6 is not modelled')
        end);
    end if;
    own := (awsrel_net_ends(inquiry, nat))[1];
    own.label := gateway;
    if own.subnet_id is distinct from client.subnet_id then
        flows := awsrel_net_pass_acl(inquiry, flows, own, 'inbound', client, false);
        flows := awsrel_net_pass_acl(inquiry, flows, own, 'outbound', client, true);
        flows := awsrel_net_pass_acl(inquiry, flows, client, 'inbound', server, true);
    end if;
    flows := awsrel_net_step(inquiry, awsrel_net_pass_state(inquiry, flows, nat), awsrel_net_hop(
        'reachable', 'NAT gateway', gateway, 'it sends the traffic on from its own address'
    ));
    flows := awsrel_net_only_ports(
        inquiry, flows, awsrel_net_ports(1) + awsrel_net_ports(6) + awsrel_net_ports(17),
        awsrel_net_hop('blocked', 'NAT gateway', gateway, 'it carries only TCP, UDP and ICMP')
    );
    return awsrel_net_connect(
        inquiry, awsrel_net_with_clients(flows, own.addresses), own, server, gateways_passed || gateway
    );
end
$$;

-- From a client at a private address to a server: at a private address too, or on the internet. In the second case the
-- flows come back with the public addresses that the server sees as their clients, or with all if it is not known.
create function awsrel_net_connect(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], client awsrel_net_end, server awsrel_net_end,
    gateways_passed text[] default '{}'
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    route awsrel_net_route;
    taken awsrel_net_flow[];
    client_as_seen awsrel_net_end;
    server_as_seen awsrel_net_end;
    connected awsrel_net_flow[] := '{}';
begin
    client.is_client := true;
    server.is_client := false;
    if client.subnet_id = server.subnet_id then
        flows := awsrel_net_step(inquiry, awsrel_net_pass_groups(inquiry, flows, client, server), awsrel_net_hop(
            'reachable', 'subnet', client.subnet_id, 'both are in it, so no route or ACL applies'
        ));
        return awsrel_net_pass_groups(inquiry, flows, server, client);
    end if;

    foreach route in array awsrel_net_routes(inquiry, client, server, false) loop
        client_as_seen := client;
        server_as_seen := server;
        -- Across a transit gateway only an inbound rule can name a group, and only if the attachments allow it.
        if route.action = 'transit' then
            server_as_seen.groups := '{}';
            if exists (
                select from unnest(array[client.vpc_id, server.vpc_id]) vpc,
                       awsrel_net_attachment(inquiry, route.target, vpc) a
                where not a.passes_references
            ) then
                client_as_seen.groups := '{}';
            end if;
        end if;
        taken := awsrel_net_pass_groups(inquiry, flows, client, server_as_seen);
        taken := awsrel_net_pass_acl(inquiry, taken, client, 'outbound', server, false);

        if route.action = 'nat' then
            taken := awsrel_net_filter(inquiry, taken, array[route.rule], server, null);
            taken := awsrel_net_through_nat(inquiry, taken, route.target, client, server, gateways_passed);
        elsif server.place = 'internet' then
            taken := awsrel_net_leave(inquiry, taken, route, client, server, gateways_passed <> '{}');
        elsif route.action in ('appliance', 'unsynced') then
            -- The next hop may send the traffic on from any address, which leaves only the server's ports to judge by.
            client_as_seen := awsrel_net_remote_end('the next hop', 'outside', awsrel_net_family(server.family), false);
            client_as_seen.is_client := true;
            taken := awsrel_net_filter(inquiry, taken, array[route.rule], server, null);
            taken := awsrel_net_with_clients(taken, client_as_seen.addresses);
            taken := awsrel_net_pass_groups(inquiry, taken, server, client_as_seen);
        else
            taken := awsrel_net_follow_route(inquiry, taken, route, client, server, false);
            taken := awsrel_net_pass_groups(inquiry, taken, server, client_as_seen);
            taken := awsrel_net_reply(inquiry, taken, server, client);
        end if;
        connected := connected || taken;
    end loop;
    return connected;
end
$$;

-- Along a route that does not lead to a NAT gateway, out to the internet.
create function awsrel_net_leave(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], route awsrel_net_route, client awsrel_net_end,
    server awsrel_net_end, is_nat boolean
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    seen_as nummultirange;
begin
    flows := awsrel_net_follow_route(inquiry, flows, route, client, server, false);
    if route.action in ('internet', 'egress only') then
        flows := awsrel_net_pass_edge(inquiry, flows, client, null, is_nat or route.action = 'egress only');
        seen_as := case
            when client.family = 6 then client.addresses
            when client.is_exact then client.public_addresses
        end;
    end if;
    flows := awsrel_net_pass_acl(inquiry, flows, client, 'inbound', server, true);
    return awsrel_net_with_clients(flows, coalesce(seen_as, awsrel_net_public() * awsrel_net_family(client.family)));
end
$$;

-- From clients on the internet to a server's public address.
create function awsrel_net_enter(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], client awsrel_net_end, server awsrel_net_end, why_private text
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    route awsrel_net_route;
    routes awsrel_net_rule[];
    local_routes awsrel_net_rule[];
begin
    client.is_client := true;
    client.addresses := client.addresses * awsrel_net_family(server.family);
    if server.is_public is not false or inquiry.explains then
        -- Most subnets are private, so the routes are looked at first, though they are the last to be passed.
        foreach route in array awsrel_net_routes(inquiry, server, client, true) loop
            continue when not inquiry.explains and ((route.rule).hop).verdict = 'blocked';
            if route.action = 'local' then
                local_routes := local_routes || route.rule;
            else
                routes := routes || route.rule;
            end if;
        end loop;
        routes := routes || local_routes;
    end if;
    if routes is null then
        return '{}';
    end if;
    flows := awsrel_net_pass_edge(inquiry, flows, server, why_private, false);
    flows := awsrel_net_pass_ingress_routes(inquiry, flows, server);
    flows := awsrel_net_pass_acl(inquiry, flows, server, 'inbound', client, false);
    flows := awsrel_net_pass_groups(inquiry, flows, server, client);
    flows := awsrel_net_pass_acl(inquiry, flows, server, 'outbound', client, true);
    return awsrel_net_filter(inquiry, flows, routes, client, null);
end
$$;

-- A flow that never starts, with the reason.
create function awsrel_net_dead_end(
    inquiry awsrel_net_inquiry, clients nummultirange, ports int4multirange, hop awsrel_net_hop
) returns awsrel_net_flow[] immutable
return awsrel_net_step(inquiry, array[awsrel_net_flow(clients, ports)], hop);

-- From some clients to a host, at any of its ends. The clients are all on the internet, or all at private addresses.
create function awsrel_net_to_host(
    inquiry awsrel_net_inquiry, clients awsrel_net_end[], ports int4multirange, host awsrel_detail_net_hosts,
    ends awsrel_net_end[]
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    listeners constant awsrel_net_rule[] := awsrel_net_listeners(inquiry, host);
    client awsrel_net_end;
    server awsrel_net_end;
    share int4multirange;
    started awsrel_net_flow[];
    flows awsrel_net_flow[];
begin
    foreach client in array clients loop
        foreach server in array ends loop
            continue when not client.addresses && awsrel_net_family(server.family);
            started := '{}';
            foreach share in array awsrel_net_by_listener(ports, listeners) loop
                started := started || awsrel_net_start(client.addresses, server, share);
            end loop;
            continue when isempty((started[1]).ports);
            flows := flows || case client.place
                when 'internet' then awsrel_net_enter(inquiry, started, client, server, host.why_private)
                else awsrel_net_connect(inquiry, started, client, server)
            end;
        end loop;
    end loop;
    if flows is null then
        return awsrel_net_dead_end(inquiry, (clients[1]).addresses, ports, awsrel_net_hop(
            'blocked', 'address', host.host, 'it has no address of the family, IPv4 or IPv6, that the traffic uses'
        ));
    end if;
    return awsrel_net_arrive(inquiry, flows, host, ends, listeners);
end
$$;
