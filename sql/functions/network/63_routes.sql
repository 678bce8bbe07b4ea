-- Route tables, and the gateways that their routes lead to.

create type awsrel_net_route as (
    action text,  -- the kind of target, as awsrel_pg/analyses/network/rules.py names it, or `unsynced` or `unknown`
    target text,
    rule awsrel_net_rule
);

create function awsrel_net_route(
    action text, target text, peers nummultirange, hop awsrel_net_hop, hop_if_narrow awsrel_net_hop default null
) returns awsrel_net_route immutable
return row(action, target, awsrel_net_rule(peers, null, hop, hop_if_narrow));

-- Why a route's kind of target does not take traffic to a destination, as the end of a sentence. NULL if it may.
create function awsrel_net_route_fault(action text, origin awsrel_net_end, destination awsrel_net_end, is_reply boolean)
returns text immutable
return case
    when action in ('none', 'blackhole') then ''
    when action = 'nat' and is_reply then ', which carries no replies to connections from outside'
    when (destination).place = 'internet' then case
        when action = 'egress only' and is_reply then ', which admits no connections'
        when action in ('local', 'peering') then ', which does not lead to the internet'
        when action in ('transit', 'remote') and is_reply and (origin).family = 4
            then ', so the reply does not leave from the public address'
    end
    when action in ('internet', 'egress only') then ', which does not lead to a private address'
    when action = 'local' and ((destination).place = 'outside' or (origin).vpc_id <> (destination).vpc_id)
        then ', but ' || (destination).label || ' is outside it'
end;

-- Whether an internet gateway's own row shows that it is not a VPC's.
create function awsrel_net_is_elsewhere(inquiry awsrel_net_inquiry, gateway text, vpc text) returns boolean
language plpgsql stable as $$
begin
    return (
        select a.vpc_id <> vpc from awsrel_detail_net_attachments(inquiry.moment) a where a.gateway_id = gateway limit 1
    );
end
$$;

-- What a route to a gateway endpoint does for a destination, or NULL if it takes none of it. It takes only requests to
-- S3 or DynamoDB, which are neither `the internet` nor at the address of a synced resource.
create function awsrel_net_endpoint_route(
    inquiry awsrel_net_inquiry, route awsrel_detail_net_rules, hop awsrel_net_hop, destination awsrel_net_end
) returns awsrel_net_route
language plpgsql stable as $$
declare
    entries record;
    taken nummultirange;
begin
    if destination.place <> 'internet' or awsrel_net_parse_address(destination.label) is null then
        return null;
    end if;
    select * into entries from awsrel_net_prefix_list(inquiry, route.reference);
    taken := route.peers * entries.addresses * destination.addresses;
    if isempty(taken) then
        return null;
    elsif not entries.is_exact then
        hop.verdict := 'unknown';
        hop.detail := hop.detail || ', a gateway endpoint, and no row says which addresses that prefix list holds';
        hop.tables_to_sync := '{aws_ec2_prefix_lists}';
    elsif exists (
        select from awsrel_detail_net_rules r
        where r.list = route.list and r.peers && taken and r.action not in ('none', 'gateway endpoint')
            and (r.reference is not null or not awsrel_net_is_wide(r.peers))
    ) then
        hop.verdict := 'unknown';
        hop.detail := hop.detail || ', unless another of its routes for the address has the longer prefix';
    end if;
    return awsrel_net_route(route.action, route.target, taken, hop);
end
$$;

-- The routes that an origin's subnet has for a destination's addresses. Between them they cover all the addresses.
create function awsrel_net_routes(
    inquiry awsrel_net_inquiry, origin awsrel_net_end, destination awsrel_net_end, is_reply boolean
) returns awsrel_net_route[]
language plpgsql stable as $$
declare
    prefix constant text := case when is_reply then 'for the reply, it ' else 'it ' end;
    chosen record;
    route awsrel_detail_net_rules;
    to_endpoint awsrel_net_route;
    fault text;
    hop awsrel_net_hop;
    hop_if_narrow awsrel_net_hop;
    routes awsrel_net_route[] := '{}';
    rivals awsrel_net_route[] := '{}';
    rival awsrel_net_route;
begin
    select t.route_table_id, t.routes, origin.subnet_id = any(t.subnets) as is_own, t.row_scope into chosen
    from awsrel_detail_net_route_tables(inquiry.moment) t
    where t.vpc_id = origin.vpc_id and (origin.subnet_id = any(t.subnets) or t.is_main)
    order by is_own desc
    limit 1;

    if origin.place <> 'vpc' then
        hop := awsrel_net_hop(
            'unknown', 'network', origin.label, 'it is in no synced VPC, so its routes are not known'
        );
    elsif origin.subnet_id is null then
        hop := awsrel_net_hop(
            'unknown', 'resource', origin.label, 'no row gives its subnet', '{aws_ec2_network_interfaces}'
        );
    elsif chosen.routes is null or not chosen.is_own and inquiry.has_doubts
        and awsrel_net_unseen(inquiry, '{aws_ec2_route_tables}', awsrel_net_account(chosen.row_scope), null) is not null
    then
        hop := awsrel_net_hop(
            'unknown', 'subnet', origin.subnet_id, 'its route table is not synced', '{aws_ec2_route_tables}'
        );
        return array[awsrel_net_route('unsynced', null, null, hop)];
    end if;
    if hop.verdict is not null then
        return array[awsrel_net_route('unknown', null, null, hop)];
    end if;

    -- The routes to prefix lists come last in a table. Each wins wherever one of its entries is the longer prefix.
    for route in
        select * from awsrel_detail_net_rules r
        where r.list = chosen.routes and r.peers && destination.addresses
            and not (is_reply and r.action = 'gateway endpoint')
        order by r.position desc
    loop
        hop := awsrel_net_hop('reachable', 'route table', chosen.route_table_id, prefix || route.summary);
        if route.action = 'gateway endpoint' then
            to_endpoint := awsrel_net_endpoint_route(inquiry, route, hop, destination);
            if to_endpoint.action is not null then
                routes := to_endpoint || routes;
            end if;
            continue;
        end if;
        hop_if_narrow := null;
        fault := awsrel_net_route_fault(route.action, origin, destination, is_reply);
        if route.action = 'internet' and awsrel_net_is_elsewhere(inquiry, route.target, origin.vpc_id) then
            fault := ', which is not attached to the VPC';
        end if;
        if route.reference is not null then
            route.peers := route.peers * (select p.addresses from awsrel_net_prefix_list(inquiry, route.reference) p);
            continue when not route.peers && destination.addresses;
            rivals := rivals || awsrel_net_route(route.action, route.target, route.peers, hop);
            continue when fault is not null;
            hop.verdict := 'unknown';
            hop.detail := hop.detail || ', and a prefix list''s entries are never synced';
        elsif route.action = 'none' and origin.vpc_id = destination.vpc_id then
            hop.detail := prefix || 'has the local route, as every table does';
        elsif route.action = 'none' then
            hop.verdict := 'blocked';
            if inquiry.explains then
                hop.detail := prefix || 'has no route to '
                    || awsrel_net_describe_addresses(route.peers * destination.addresses);
            end if;
        elsif route.action = 'local' and destination.place = 'outside' and inquiry.lacking ? 'aws_ec2_subnets' then
            hop := awsrel_net_hop(
                'unknown', 'address', destination.label, 'its subnet is not synced', '{aws_ec2_subnets}'
            );
        elsif fault is not null then
            hop.verdict := 'blocked';
            hop.detail := hop.detail || fault;
        elsif route.action in ('firewall', 'appliance', 'remote')
            or route.action = 'transit' and destination.place <> 'vpc'
        then
            hop.verdict := 'unknown';
            hop.detail := hop.detail || ', and what happens beyond it is not modelled';
        elsif route.action <> 'local' then
            foreach rival in array rivals loop
                if rival.target <> route.target and (rival.rule).peers && (route.peers * destination.addresses) then
                    hop_if_narrow := awsrel_net_hop('unknown', hop.step, hop.id, format(
                        '%s, unless a prefix list, whose entries are never synced, sends it to %s', hop.detail,
                        rival.target
                    ));
                end if;
            end loop;
        end if;
        routes := awsrel_net_route(route.action, route.target, route.peers, hop, hop_if_narrow) || routes;
    end loop;
    return routes;
end
$$;

-- A VPC's tie to a gateway, leaving out what is only known from routes. One that works outranks one that was deleted.
create function awsrel_net_attachment(inquiry awsrel_net_inquiry, gateway text, vpc text)
returns table (attachment_id text, fault text, subnets text[], passes_references boolean, keeps_zone boolean) stable
begin atomic
    select a.attachment_id, min(a.fault), max(a.subnets), bool_and(a.passes_references), bool_and(a.keeps_zone)
    from awsrel_detail_net_attachments((inquiry).moment) a
    where a.vpc_id = vpc and a.gateway_id = gateway and a.row_table <> 'aws_ec2_route_tables'
    group by a.attachment_id
    order by 2 nulls first, 1
    limit 1;
end;

-- A peering connection leads to the one VPC at its other end, and no further.
create function awsrel_net_peering_hop(inquiry awsrel_net_inquiry, peering text, destination awsrel_net_end)
returns awsrel_net_hop
language plpgsql stable as $$
declare
    hop awsrel_net_hop := awsrel_net_hop(
        'reachable', 'peering connection', peering, 'it leads to ' || destination.vpc_id
    );
    listed text[];  -- the VPCs that its own row names
    routed text[];  -- those that have a route to it
    fault text;
begin
    select array_agg(a.vpc_id) filter (where a.row_table <> 'aws_ec2_route_tables'), array_agg(a.vpc_id), min(a.fault)
    into listed, routed, fault
    from awsrel_detail_net_attachments(inquiry.moment) a
    where a.gateway_id = peering;

    if fault is not null then
        return awsrel_net_hop('blocked', hop.step, peering, fault);
    elsif destination.vpc_id = any(coalesce(listed, routed)) then
        return hop;
    elsif destination.vpc_id is null then
        return awsrel_net_hop('unknown', hop.step, peering, 'no row gives the VPC of ' || destination.label);
    elsif listed is null then
        return awsrel_net_hop('unknown', hop.step, peering, 'it is not synced', '{aws_ec2_vpc_peering_connections}');
    end if;
    return awsrel_net_hop(
        'blocked', hop.step, peering,
        format('it does not lead to %s, and peering is not transitive', destination.vpc_id)
    );
end
$$;

-- From the origin's subnet through a transit gateway, into the destination's subnet. The gateway's routes are never
-- synced, so the best verdict is unknown; but its attachments and their subnets can still block.
create function awsrel_net_cross_transit(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], gateway text, origin awsrel_net_end,
    destination awsrel_net_end, is_reply boolean
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    tie record;
    ways_in text[];
begin
    select * into tie from awsrel_net_attachment(inquiry, gateway, origin.vpc_id);
    if tie.fault is not null then
        flows := awsrel_net_step(
            inquiry, flows, awsrel_net_hop('blocked', 'transit gateway attachment', tie.attachment_id, tie.fault)
        );
    elsif tie.subnets is not null then
        ways_in := awsrel_net_subnets_in_zone(inquiry, tie.subnets, origin.zone);
        if ways_in = '{}' then
            flows := awsrel_net_step(inquiry, flows, awsrel_net_hop(
                'blocked', 'transit gateway attachment', tie.attachment_id,
                'it has no subnet in the zone of ' || origin.label
            ));
        else
            flows := awsrel_net_pass_acl(inquiry, flows, origin.vpc_id, ways_in, 'inbound', origin, is_reply);
        end if;
    end if;

    flows := awsrel_net_step(
        inquiry, flows, awsrel_net_hop('unknown', 'transit gateway', gateway, 'its routes are never synced')
    );
    if destination.place <> 'vpc' then
        return flows;
    end if;

    -- With no attachment of this gateway there, the traffic may still arrive by another that is peered with it.
    select * into tie from awsrel_net_attachment(inquiry, gateway, destination.vpc_id) a where a.fault is null;
    ways_in := tie.subnets;
    if tie.keeps_zone and origin.zone like '%-az%' then  -- Only a zone's id means the same in every account.
        ways_in := coalesce(nullif(awsrel_net_subnets_in_zone(inquiry, ways_in, origin.zone), '{}'), ways_in);
    end if;
    if ways_in is null or destination.subnet_id = any(ways_in) then
        return flows;  -- The ACL is not consulted for an attachment in the destination's own subnet.
    end if;
    flows := awsrel_net_pass_acl(inquiry, flows, destination.vpc_id, ways_in, 'outbound', destination, is_reply);
    return awsrel_net_pass_acl(inquiry, flows, destination, 'inbound', origin, is_reply);
end
$$;

-- Those of some subnets that are in a zone, or may be.
create function awsrel_net_subnets_in_zone(inquiry awsrel_net_inquiry, subnet_ids text[], wanted text) returns text[]
language plpgsql stable as $$
begin
    return array(
        select subnet
        from unnest(subnet_ids) subnet
        left join lateral awsrel_net_subnet(inquiry, subnet, '') s on true
        where (case when wanted like '%-az%' then s.zone_id else s.zone end = wanted) is not false
    );
end
$$;

-- One way of a connection between private addresses: along a route, and into the destination's subnet.
create function awsrel_net_follow_route(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], route awsrel_net_route, origin awsrel_net_end,
    destination awsrel_net_end, is_reply boolean
) returns awsrel_net_flow[]
language plpgsql stable as $$
begin
    flows := awsrel_net_filter(inquiry, flows, array[route.rule], destination, null);
    if flows = '{}' then
        return flows;
    elsif route.action = 'transit' then
        return awsrel_net_cross_transit(inquiry, flows, route.target, origin, destination, is_reply);
    elsif route.action = 'peering' and destination.place <> 'internet' then
        flows := awsrel_net_step(inquiry, flows, awsrel_net_peering_hop(inquiry, route.target, destination));
    end if;
    return awsrel_net_pass_acl(inquiry, flows, destination, 'inbound', origin, is_reply);
end
$$;

-- What stands at a VPC's edge for an end's traffic with the internet: its public address, and Block Public Access.
create function awsrel_net_pass_edge(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], own awsrel_net_end, why_private text, may_leave boolean
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    mode text;
    has_subnet boolean;
begin
    flows := awsrel_net_step(inquiry, flows, case
        when own.is_public then awsrel_net_hop('reachable', 'address', own.label, case
            when own.family = 6 then 'it has a public IPv6 address'
            when own.public_addresses is null or not own.is_exact then 'it has a public address'
            else 'it has the public address ' || host('0.0.0.0'::inet + lower(own.public_addresses)::bigint)
        end)
        when not own.is_public then awsrel_net_hop(
            'blocked', 'address', own.label, coalesce(why_private, format('it has no public IPv%s address', own.family))
        )
        else awsrel_net_hop(
            'unknown', 'address', own.label, 'no row says whether it has a public address',
            '{aws_ec2_network_interfaces}'
        )
    end);
    if flows = '{}' then
        return flows;
    end if;
    -- A subnet's own state allows for its exclusion from the VPC's.
    select s.subnet_id is not null, coalesce(s.public_access_block, (
        select v.value[1] from awsrel_detail_net_settings(inquiry.moment) v
        where v.subject = own.vpc_id and v.setting = 'public_access_block'
        limit 1
    ))
    into has_subnet, mode
    from (select) one
    left join awsrel_net_subnet(inquiry, own.subnet_id, '') s on true;
    if (mode = 'block-bidirectional' or mode = 'block-ingress' and not may_leave) is not true then
        return flows;
    end if;
    return awsrel_net_step(inquiry, flows, case
        when has_subnet then awsrel_net_hop('blocked', 'VPC', own.vpc_id, 'Block Public Access is set to ' || mode)
        else awsrel_net_hop(
            'unknown', 'VPC', own.vpc_id, 'Block Public Access is on, but the subnet may be excluded',
            '{aws_ec2_subnets}'
        )
    end);
end
$$;

-- A route table on the internet gateway itself can send what comes in to a firewall first.
create function awsrel_net_pass_ingress_routes(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], server awsrel_net_end
)
returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    route record;
begin
    select t.route_table_id, r.action, r.summary into route
    from awsrel_detail_net_route_tables(inquiry.moment) t
    join awsrel_detail_net_rules r on r.list = t.routes
    where t.vpc_id = server.vpc_id and t.is_for_ingress and r.peers && server.addresses
        and r.action not in ('local', 'none')
    limit 1;
    if not found then
        return flows;
    end if;
    return awsrel_net_step(inquiry, flows, case
        when route.action = 'blackhole'
            then awsrel_net_hop('blocked', 'route table', route.route_table_id, 'at the gateway, it ' || route.summary)
        else awsrel_net_hop('unknown', 'route table', route.route_table_id, format(
            'at the gateway, it %s, and what happens beyond it is not modelled', route.summary
        ))
    end);
end
$$;
