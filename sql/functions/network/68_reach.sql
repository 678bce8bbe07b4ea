-- awsrel_reach: whether one source can reach one target, and why or why not.

-- A source or a target, as the user named it.
create type awsrel_net_party as (
    node awsrel_node,  -- its resource, if it is one
    host awsrel_detail_net_hosts,  -- NULL if it is no resource, or one of a kind that is not modelled
    ends awsrel_net_end[],
    is_part boolean  -- It is only one interface or address of its host.
);

-- Refuses a question that the facts cannot answer yet.
create function awsrel_net_begin(picked text) returns void
language plpgsql stable as $$
begin
    perform awsrel_require_details(), awsrel_begin(picked);
    perform awsrel_require(
        exists (select from awsrel_fact_inputs where analysis = 'network'),
        'The network has not been read since the upgrade. Read it with `awsrel-pg run`.'
    );
end
$$;

-- The address or CIDR block that some text spells, or NULL.
create function awsrel_net_parse_address(typed text) returns inet
language plpgsql immutable as $$
begin
    if typed !~ '^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)(/[0-9]+)?$' then
        return null;
    end if;
    return typed::inet;
exception when invalid_text_representation then
    perform awsrel_require(false, format('"%s" is not an IP address or a CIDR block.', left(typed, 60)));
end
$$;

create function awsrel_net_node(host awsrel_detail_net_hosts, picked text) returns awsrel_node stable
return (select n from awsrel_owner((host).row_table collate "default", (host).row_id, null, picked) n);

-- The party at an address. A private address is looked for first in the VPC `near`, then in its neighbours.
create function awsrel_net_party_at(inquiry awsrel_net_inquiry, address inet, near text, is_source boolean)
returns awsrel_net_party
language plpgsql stable as $$
declare
    wanted constant nummultirange := awsrel_net_addresses(address);
    is_single constant boolean := masklen(address) = case family(address) when 4 then 32 else 128 end;
    vpc_ids constant text[] := awsrel_net_neighbours(inquiry, near);
    keys text[];
    subnet awsrel_detail_net_subnets;
    party awsrel_net_party;
    own awsrel_net_end := awsrel_net_remote_end(abbrev(address), 'outside', wanted, true);
begin
    select * into subnet
    from awsrel_detail_net_subnets(inquiry.moment) s
    where s.vpc_id = any(vpc_ids) and s.addresses @> wanted
    order by s.vpc_id <> near, s.subnet_id
    limit 1;

    if is_single then
        keys := array(
            select distinct h.host
            from awsrel_net_hosts_at(inquiry, address, case when found then array[subnet.vpc_id] end) h
            order by 1
        );
    end if;
    -- Traffic from a resource's public address arrives like any other from the internet.
    if keys <> '{}' and not (is_source and family(address) = 4 and wanted <@ awsrel_net_public() and subnet.subnet_id is null) then
        if cardinality(keys) > 1 and subnet.subnet_id is null then
            perform awsrel_require(false, format(
                '%s is the address of %s resources, in different VPCs. Name one of them:%s', abbrev(address), cardinality(keys),
                awsrel_listing(array(
                    select awsrel_net_node(awsrel_net_host(inquiry, key), (inquiry.moment).sync_group) from unnest(keys) key
                ))
            ));
        end if;
        party.host := awsrel_net_host(inquiry, keys[1]);
        party.node := awsrel_net_node(party.host, (inquiry.moment).sync_group);
        party.ends := awsrel_net_ends(inquiry, party.host, null, address);
        party.is_part := true;
        if party.ends <> '{}' then
            return party;
        end if;
    end if;

    party := null;
    if subnet.subnet_id is not null then
        own.place := 'vpc';
        own.vpc_id := subnet.vpc_id;
        own.subnet_id := subnet.subnet_id;
        own.zone := coalesce(subnet.zone_id, subnet.zone);
        own.groups := case when not is_source then null else '{}'::text[] end;
        own.is_public := false;
    elsif wanted && awsrel_net_public() then
        own.place := 'internet';
        own.addresses := wanted * awsrel_net_public();
    end if;
    party.ends := array[own];
    return party;
end
$$;

-- The party that a resource is. An interface or an Elastic IP stands for that part of the host that has it,
-- and a DNS record for what it leads to.
create function awsrel_net_party_named(
    inquiry awsrel_net_inquiry, typed text, in_account text, in_region text, in_table text
) returns awsrel_net_party
language plpgsql stable as $$
declare
    picked constant text := (inquiry.moment).sync_group;
    node awsrel_node := (awsrel_resolve(typed, in_account, in_region, in_table, picked, lenient => true))[1];
    id constant text := split_part(node.key, '/', -1);
    party awsrel_net_party;
    key text;
    address inet;
    destinations integer;
begin
    if node.table_name = 'aws_ec2_eips' then
        select a.address into address from awsrel_addresses(inquiry.moment) a where a.row_id = node.cq_id and a.kind = 'public';
    elsif node.table_name = 'aws_route53_hosted_zone_resource_record_sets' then
        select min(f.target), min(f.address), count(distinct (f.target, f.address)) into key, address, destinations
        from unnest(awsrel_net_forwards(inquiry, 'name ' || rtrim(lower(node.identifier), '.'), null)) f;
        perform awsrel_require(destinations <= 1, format(
            '%s leads to %s resources or addresses. Name one of them.', awsrel_plain(node.identifier), destinations
        ));
    end if;

    if address is not null then
        party := awsrel_net_party_at(inquiry, address, null, false);
        if (party.host).host is not null or node.table_name <> 'aws_ec2_eips' then
            return party;
        end if;
        party := null;
    elsif key is not null and (awsrel_net_host(inquiry, key)).host is not null then
        node := awsrel_net_node(awsrel_net_host(inquiry, key), picked);
    elsif id like 'eni-%' then
        key := (
            select coalesce((awsrel_net_owners(inquiry, id, i.owner))[1], id)
            from awsrel_detail_net_interfaces(inquiry.moment) i
            where i.interface_id = id
            order by i.row_table <> 'aws_ec2_network_interfaces'
            limit 1
        );
        party.is_part := true;
    else
        key := (
            select h.host from awsrel_detail_net_hosts(inquiry.moment) h
            where h.row_id = node.cq_id and h.row_table = node.table_name or h.host in (node.identifier, id)
            order by h.row_id <> node.cq_id
            limit 1
        );
    end if;
    party.node := node;
    party.host := awsrel_net_host(inquiry, key);
    party.ends := awsrel_net_ends(inquiry, party.host, case when party.is_part then id end);
    return party;
end
$$;

create function awsrel_net_the_internet() returns awsrel_net_end immutable
return awsrel_net_remote_end('the internet', 'internet', awsrel_net_public(), true);

create function awsrel_net_party_name(party awsrel_net_party) returns text immutable
return replace(((party).ends[1]).label, 'the internet', 'internet');

-- The source and the target. An address is looked up last, since the other party tells which VPC it is likely to be in.
create function awsrel_net_parties(
    inquiry awsrel_net_inquiry, names text[], in_account text, in_region text, in_table text
) returns awsrel_net_party[]
language plpgsql stable as $$
declare
    parties awsrel_net_party[];
    party awsrel_net_party;
    words text;
    addresses inet[];
begin
    for side in 1 .. 2 loop
        words := btrim(names[side], E' \t\r\n"''');
        addresses[side] := awsrel_net_parse_address(words);
        party := null;
        if lower(words) in ('internet', 'the internet') then
            party.ends := array[awsrel_net_the_internet()];
        elsif addresses[side] is null then
            party := awsrel_net_party_named(inquiry, names[side], in_account, in_region, in_table);
        end if;
        parties[side] := party;
    end loop;
    for side in reverse 2 .. 1 loop
        if addresses[side] is not null then
            parties[side] := awsrel_net_party_at(inquiry, addresses[side], (((parties[3 - side]).ends)[1]).vpc_id, side = 1);
        end if;
    end loop;
    return parties;
end
$$;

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
        return awsrel_net_start(client.addresses, server, ports);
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
            seen_as := awsrel_net_remote_end(client.label, 'internet', flow.clients, not awsrel_net_is_wide(flow.clients));
        end if;
        goal.ports := flow.ports;
        for path in select * from awsrel_net_paths(inquiry, goal, seen_as) p where p.host = goal.host and p.fronts = '{}' loop
            if not seen_as.is_exact and not awsrel_net_is_wide((path.flow).clients) and (path.flow).verdict = 'reachable' then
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
        elsif cardinality(goal.hosts) > 1 and (clients[1]).place = 'internet' then
            raise notice 'Only direct paths count for this source. Ask with the source "internet" for those through front doors.';
        end if;
        goal.hosts := array[key];
        goal.is_direct := true;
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
            or awsrel_net_unseen(inquiry, (target.host).hidden_by, (target.host).account, (target.host).region) is not null
        ) then
            return query select * from awsrel_net_public_paths(inquiry, client, target, goal);
        end if;
    end loop;
    if (clients[1]).place <> 'internet' and exists (select from unnest(goal.steps) s where s.source = 'any VPC endpoint') then
        flows := flows || awsrel_net_dead_end(inquiry, '{}', ports * awsrel_net_ports(6, 443), awsrel_net_hop(
            'unknown', 'resource', key, 'it is a private API, and the way to it through a VPC endpoint is not modelled'
        ));
    end if;
    return query select * from unnest(awsrel_net_join(start, flows)) p where not isempty((p.flow).ports);
end
$$;

-- A resource's columns, for the JSON that lists front doors.
create function awsrel_net_fronts(inquiry awsrel_net_inquiry, keys text[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_agg(jsonb_build_object(
            'table', r.table_name, 'cq_id', r.cq_id, 'identifier', r.identifier, 'name', r.name,
            'account_id', r.account_id, 'region', r.region
        ) order by position), '[]')
        from unnest(keys) with ordinality k (key, position)
        cross join awsrel_net_resource(inquiry, key) r
    );
end
$$;

-- The name in an ARN. A load balancer's ends with a random id.
create function awsrel_net_short_name(id text) returns text immutable
return case
    when id like 'arn:%:loadbalancer/%/%/%' then split_part(id, '/', -2)
    when id like 'arn:%' then split_part(split_part(id, ':', -1), '/', -1)
    else id
end;

create function awsrel_net_hops_as_json(hops awsrel_net_hop[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'verdict', h.verdict, 'step', h.step, 'id', h.id, 'name', awsrel_net_short_name(h.id), 'detail', h.detail
        ))), '[]')
        from unnest(hops) h
    );
end
$$;

-- The tables that would settle some hops. Interfaces that are synced already have no more to tell.
create function awsrel_net_tables_to_sync(inquiry awsrel_net_inquiry, hops awsrel_net_hop[]) returns text[]
language plpgsql stable as $$
begin
    return array(
        select distinct name
        from unnest(hops) h, unnest(h.tables_to_sync) name
        where name <> 'aws_ec2_network_interfaces' or inquiry.lacking ? name
        order by name
    );
end
$$;

create function awsrel_net_sentence(hop awsrel_net_hop) returns text stable
return concat_ws(' ', (hop).step, awsrel_net_short_name((hop).id)) || ': ' || (hop).detail;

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
    party awsrel_net_party;
    doubt awsrel_net_hop;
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

    foreach party in array parties loop
        if (party.node).key is not null and (party.host).host is null then
            doubt := awsrel_net_hop('unknown', 'resource', (party.node).identifier, case
                when (party.node).missing then 'it has no row, so it is gone or not synced'
                else 'how traffic gets to and from a resource of its kind is not modelled, or its row does not say'
            end);
        end if;
    end loop;
    if doubt.verdict is null or (parties[1]).ends[1].label = 'the internet' then
        paths := array(select p from awsrel_net_paths_between(inquiry, parties[1], parties[2], ports) p);
    end if;
    -- These two come last, unless nothing else is found.
    paths := paths || awsrel_net_join(awsrel_net_first_path(null, '{}', ports), case
        when doubt.verdict is not null then awsrel_net_dead_end(inquiry, '{}', ports, doubt)
        when paths = '{}' then awsrel_net_dead_end(inquiry, '{}', ports, awsrel_net_hop(
            'blocked', 'resource', coalesce((parties[2]).node.identifier, btrim(target)),
            'no address, endpoint or front door of its own leads to it from the source'
        ))
        else '{}'
    end);
    if (parties[1]).host.why_stopped is not null then
        paths := array(
            select j from unnest(paths) p, unnest(awsrel_net_join(
                awsrel_net_first_path(p.host, '{}', ports), awsrel_net_pass_state(inquiry, array[p.flow], (parties[1]).host)
            )) j
        );
    end if;

    -- The best path gets furthest; then it is the widest, the least guarded and the shortest.
    paths := array(
        select p from unnest(paths) p
        order by (p.flow).verdict desc,
                 (select count(*) from unnest((p.flow).hops) h where h.verdict = (p.flow).verdict and h.verdict < 'reachable'),
                 (p.flow).clients && awsrel_net_family(4) desc, awsrel_net_size((p.flow).clients) desc,
                 awsrel_net_size((p.flow).servers) desc, p.authentication <> '{}', cardinality((p.flow).hops), (p.flow).hops
    );
    best := paths[1];
    certain := (select coalesce(range_agg(span), '{}') from unnest(paths) p, unnest((p.flow).ports) span where (p.flow).verdict = 'reachable');

    verdict := (best.flow).verdict;
    select t.table_name, t.cq_id, coalesce(t.identifier, awsrel_net_party_name(parties[2])), t.name, t.account_id, t.region,
           s.table_name, s.cq_id, coalesce(s.identifier, awsrel_net_party_name(parties[1])), s.name
    into "table", cq_id, identifier, name, account_id, region, source_table, source_cq_id, source_identifier, source_name
    from unnest(array[(parties[1]).node]) s, unnest(array[(parties[2]).node]) t;
    traffic := awsrel_net_describe_ports(ports);
    open_ports := awsrel_net_list_ports(certain);
    unknown_ports := awsrel_net_list_ports((
        select range_agg(span) - certain from unnest(paths) p, unnest((p.flow).ports) span where (p.flow).verdict = 'unknown'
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
                   'route', w.route, 'front_doors', awsrel_net_fronts(inquiry, w.fronts), 'hops', awsrel_net_hops_as_json(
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
