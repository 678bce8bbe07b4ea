-- Hosts: finding one, where it is in its VPC, and the ports on which it listens.
-- PL/pgSQL sets up every subquery of an expression, needed or not, so those that are seldom needed have their own `if`.

create function awsrel_net_setting(inquiry awsrel_net_inquiry, wanted_subject text, wanted text) returns text[]
language plpgsql stable as $$
begin
    return (
        select s.value from awsrel_detail_net_settings(inquiry.moment) s
        where s.subject = wanted_subject and s.setting = wanted
        limit 1
    );
end
$$;

-- A shared subnet has a row in each account, and each account has its own names for the zones.
create function awsrel_net_subnet(inquiry awsrel_net_inquiry, id text, in_account text)
returns setof awsrel_detail_net_subnets stable
begin atomic
    select * from awsrel_detail_net_subnets((inquiry).moment) s
    where s.subnet_id = id order by s.account <> in_account limit 1;
end;

-- The hosts that an interface may belong to. Where a service describes all its interfaces alike, they may be several.
create function awsrel_net_owners(inquiry awsrel_net_inquiry, id text, owner_key text) returns text[]
language plpgsql stable as $$
declare
    key text;
    owners text[];
begin
    foreach key in array case when id = owner_key then array[id] else array[id, owner_key] end loop
        owners := array(select h.host from awsrel_detail_net_hosts(inquiry.moment) h where h.interfaces = key);
        exit when owners <> '{}';
    end loop;
    return nullif(owners, '{}');
end
$$;

-- An interface whose owner has no row is a host of its own. The result's `host` is NULL if there is no such interface.
create function awsrel_net_lone_interface(inquiry awsrel_net_inquiry, id text) returns awsrel_detail_net_hosts
language plpgsql stable as $$
declare
    interface awsrel_detail_net_interfaces;
    lone awsrel_detail_net_hosts;
begin
    select * into interface
    from awsrel_detail_net_interfaces(inquiry.moment) i
    where i.interface_id = id and i.row_table = 'aws_ec2_network_interfaces'
    limit 1;
    if not found or awsrel_net_owners(inquiry, id, interface.owner) is not null then
        return lone;
    end if;
    lone.row_table := interface.row_table;
    lone.row_id := interface.row_id;
    lone.row_group := interface.row_group;
    lone.host := id;
    lone.kind := case interface.kind when 'balancer' then 'balancer' else 'interface' end;
    lone.account := interface.account;
    lone.region := interface.region;
    lone.why_closed := interface.why_closed;
    lone.doubt := case
        when interface.kind <> 'interface' then 'its owner is not synced, so its ports are not known'
    end;
    lone.interfaces := id;
    lone.vpc_id := interface.vpc_id;
    lone.groups := case when interface.kind <> 'interface' then interface.groups end;
    lone.is_in_one_subnet := false;
    lone.has_ipv6 := false;
    lone.has_members := false;
    return lone;
end
$$;

-- DocumentDB's and Neptune's tables repeat RDS's rows, and Elasticsearch's those of OpenSearch.
create function awsrel_net_host_row(moment awsrel_moment, key text) returns setof awsrel_detail_net_hosts stable
begin atomic
    select * from awsrel_detail_net_hosts(moment) h where h.host = key order by h.row_table desc limit 1;
end;

-- A host by its key. What its row does not say is taken from its service or cluster.
create function awsrel_net_host(inquiry awsrel_net_inquiry, key text) returns awsrel_detail_net_hosts
language plpgsql stable as $$
declare
    one awsrel_detail_net_hosts;
    whole awsrel_detail_net_hosts;
begin
    select * into one from awsrel_net_host_row(inquiry.moment, key);
    if not found then
        return awsrel_net_lone_interface(inquiry, key);
    elsif one.kind = 'balancer' and one.has_ipv6 and one.public_families = '{}' then
        -- An internal balancer's IPv6 addresses are public ones, which only an attribute shields.
        if awsrel_net_setting(inquiry, key, 'admits_public_ipv6') is not null then
            one.public_families := '{6}';
        end if;
    end if;
    if one.part_of is null then
        return one;
    end if;

    whole := awsrel_net_host(inquiry, one.part_of);
    one.groups := coalesce(one.groups, whole.groups);
    if one.kind = 'task' then
        one.public_families := whole.public_families;
    elsif one.subnets is null then
        one.subnet_group := coalesce(one.subnet_group, whole.subnet_group);
    end if;
    if one.doubt is not null and whole.host is not null then
        one.ports := whole.ports;
        one.doubt := whole.doubt;
    end if;
    return one;
end
$$;

create function awsrel_net_is_in_vpc(host awsrel_detail_net_hosts) returns boolean immutable
return num_nonnulls((host).interfaces, (host).subnets, (host).subnet_group, (host).ports) > 0;

-- The addresses of a host's interfaces, given its `interfaces`.
create function awsrel_net_interfaces_of(inquiry awsrel_net_inquiry, key text)
returns setof awsrel_detail_net_interfaces
stable
begin atomic
    select * from awsrel_detail_net_interfaces((inquiry).moment) i where key like 'eni-%' and i.interface_id = key
    union all
    select * from awsrel_detail_net_interfaces((inquiry).moment) i where key not like 'eni-%' and i.owner = key;
end;

-- The ends that a host's interfaces give it. Addresses that every setting sees alike, but for their numbers, make one.
create function awsrel_net_interface_ends(
    inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts, subnet_ids text[], only_interface text, only_address inet
) returns setof awsrel_net_end stable
begin atomic
    with own as (
        -- An interface's own row says more than its instance's or task's.
        select distinct on (i.address) i.*
        from awsrel_net_interfaces_of(inquiry, (host).interfaces) i
        order by i.address, i.row_table <> 'aws_ec2_network_interfaces'
    )
    select min(i.interface_id) collate "default", 'vpc', family(i.address),
           range_agg(
               range_merge(
                   awsrel_net_addresses(case when only_address <<= i.address then only_address else i.address end)
               )
           ),
           count(*) = 1 or (host).kind not in ('data store', 'function'),
           case when (host).groups = '{}' then (host).groups else coalesce(nullif(i.groups, '{}'), (host).groups) end,
           coalesce(i.vpc_id, s.vpc_id), i.subnet_id, coalesce(s.zone_id, s.zone),
           case when (host).kind = 'task' then coalesce(i.is_public, family(i.address) = any((host).public_families))
                else coalesce(family(i.address) = any((host).public_families), i.is_public) end,
           range_agg(range_merge(awsrel_net_addresses(i.public_address))),
           bool_or(i.is_primary), (host).is_in_one_subnet and (host).zone is not null, null::boolean
    from own i
    left join lateral awsrel_net_subnet(inquiry, i.subnet_id, (host).account) s on true
    where ((host).kind not in ('data store', 'function') or subnet_ids is null or i.subnet_id = any(subnet_ids))
        and (s.zone = (host).zone and i.interface_id = only_interface) is not false
        and (only_address is null or only_address <<= i.address or only_address = i.public_address)
    group by family(i.address), i.groups, i.vpc_id, s.vpc_id, i.subnet_id, s.zone_id, s.zone, i.is_public
    order by bool_or(i.is_primary) desc, 3, 1;
end;

-- The ends that a host has somewhere in some subnets, going by its own row. A NULL among them is an unknown subnet.
create function awsrel_net_subnet_ends(inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts, subnet_ids text[])
returns setof awsrel_net_end stable
begin atomic
    select (host).host collate "default", 'vpc', family,
           coalesce(
               s.addresses, awsrel_net_family(null) - awsrel_net_public() + awsrel_net_family(6)
           ) * awsrel_net_family(family),
           false, (host).groups, coalesce(s.vpc_id collate "default", (host).vpc_id), subnet,
           coalesce(s.zone_id, s.zone),
           family = any((host).public_families), null::nummultirange, true, (host).is_in_one_subnet, null::boolean
    from unnest(subnet_ids) subnet
    left join lateral awsrel_net_subnet(inquiry, subnet, (host).account) s on true
    cross join unnest(case when (host).has_ipv6 then '{4,6}' else '{4}' end::integer[]) family
    where s.zone = (host).zone is not false and s.addresses && awsrel_net_family(family) is not false;
end;

-- Where a host is in its VPC. It can be narrowed to one of its interfaces or addresses.
create function awsrel_net_ends(
    inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts, only_interface text default null,
    only_address inet default null
) returns awsrel_net_end[]
language plpgsql stable as $$
declare
    subnet_ids text[] := host.subnets;
    ends awsrel_net_end[] := '{}';
    own awsrel_net_end;
begin
    if not awsrel_net_is_in_vpc(host) then
        return ends;
    elsif host.has_members then
        ends := array(
            select distinct on (e.subnet_id, e.groups, e.family, e.is_public) e
            from (
                select distinct h.host from awsrel_detail_net_hosts(inquiry.moment) h
                where h.part_of = (awsrel_net_ends.host).host
            ) keys
            cross join awsrel_net_host(inquiry, keys.host) member
            cross join unnest(awsrel_net_ends(inquiry, member)) e
            where member.why_stopped is null
            order by e.subnet_id, e.groups, e.family, e.is_public, e.label
        );
        if ends <> '{}' then
            return ends;
        end if;
    end if;

    if host.subnet_group is not null then
        subnet_ids := awsrel_net_setting(inquiry, host.subnet_group, 'subnets');
    end if;
    if host.kind <> 'instance' then  -- Asking first is much quicker for a host that has none.
        perform from awsrel_net_interfaces_of(inquiry, host.interfaces) limit 1;
    end if;
    if host.kind = 'instance' or found then
        ends := array(
            select e from awsrel_net_interface_ends(inquiry, host, subnet_ids, only_interface, only_address) e
        );
    end if;
    if num_nonnulls(only_interface, only_address) > 0 then
        return ends;
    elsif ends = '{}' then
        ends := array(select e from awsrel_net_subnet_ends(inquiry, host, subnet_ids) e);
    elsif host.kind in ('balancer', 'function') then  -- These are in all their subnets, whichever interfaces are synced.
        foreach own in array ends loop
            subnet_ids := array_remove(subnet_ids, own.subnet_id);
        end loop;
        if subnet_ids <> '{}' then
            ends := ends || array(
                select e from awsrel_net_subnet_ends(
                    inquiry, host, array(select distinct unnest(subnet_ids) order by 1)
                ) e
            );
        end if;
    end if;
    if ends = '{}' then
        ends := array(select e from awsrel_net_subnet_ends(inquiry, host, '{null}') e);
    end if;
    return ends;
end
$$;

-- The interfaces that have a private or an IPv6 address, by itself or in a delegated prefix.
create function awsrel_net_interfaces_at(inquiry awsrel_net_inquiry, wanted inet)
returns setof awsrel_detail_net_interfaces stable
begin atomic
    select * from awsrel_detail_net_interfaces((inquiry).moment) i
    where i.address in (wanted, network(set_masklen(wanted, case family(wanted) when 4 then 28 else 80 end)));
end;

-- The hosts that have an address: a public one anywhere, or a private one in some VPCs. NULL is any VPC.
create function awsrel_net_hosts_at(inquiry awsrel_net_inquiry, wanted inet, vpc_ids text[])
returns text[]
language plpgsql stable as $$
begin
    return array(
        select distinct key
        from (
            select * from awsrel_detail_net_interfaces(inquiry.moment) i where i.public_address = wanted
            union all
            select * from awsrel_net_interfaces_at(inquiry, wanted) i
            where i.vpc_id = any(vpc_ids) is not false or i.is_public and family(wanted) = 6
        ) i
        cross join unnest(coalesce(
            awsrel_net_owners(inquiry, i.interface_id, i.owner), array[i.interface_id collate "default"]
        )) key
        order by key
    );
end
$$;

-- The ports on which a host listens in its VPC, as rules. NULL if that is any.
create function awsrel_net_listeners(inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts) returns awsrel_net_rule[]
language plpgsql stable as $$
begin
    if host.why_closed is not null then
        return array[awsrel_net_rule(null, null, awsrel_net_hop('blocked', 'resource', host.host, host.why_closed))];
    elsif host.doubt is not null then
        return array[awsrel_net_rule(null, host.ports, awsrel_net_hop('unknown', 'resource', host.host, host.doubt))];
    elsif host.ports is not null then
        return array[awsrel_net_rule(null, host.ports, awsrel_net_hop(
            'reachable', 'resource', host.host, 'it listens on ' || awsrel_net_describe_ports(host.ports)
        ))];
    elsif host.kind is distinct from 'balancer' then
        return null;
    end if;
    return array(
        select awsrel_net_rule(null, f.accepts, case
            when f.summary is not null then awsrel_net_hop('reachable', 'resource', host.host, f.summary)
            else awsrel_net_hop('unknown', 'resource', host.host, 'its listeners are not synced', f.if_unseen)
        end)
        from awsrel_detail_net_forwards(inquiry.moment) f
        where f.source = (awsrel_net_listeners.host).host and f.accepts is not null
            and (f.if_unseen is null or awsrel_net_unseen(inquiry, f.if_unseen, host.account, host.region) is not null)
        order by f.accepts
    );
end
$$;

create function awsrel_net_pass_state(inquiry awsrel_net_inquiry, flows awsrel_net_flow[], host awsrel_detail_net_hosts)
returns awsrel_net_flow[] immutable
return case
    when (host).why_stopped is null then flows
    else awsrel_net_step(inquiry, flows, awsrel_net_hop('blocked', 'resource', (host).host, (host).why_stopped))
end;

-- Cuts some ports down to those on which a host listens, listener by listener, so that each gets its own explanation.
-- If it listens on none of them, they stay as they are.
create function awsrel_net_by_listener(ports int4multirange, listeners awsrel_net_rule[]) returns int4multirange[]
language plpgsql immutable as $$
declare
    listener awsrel_net_rule;
    shares int4multirange[];
begin
    foreach listener in array coalesce(listeners, '{}') loop
        if listener.ports && ports then
            shares := shares || listener.ports * ports;
        end if;
    end loop;
    return coalesce(shares, array[ports]);
end
$$;

-- The last word on flows that came to a host's ends: whether it runs, listens, and is where they came.
create function awsrel_net_arrive(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], host awsrel_detail_net_hosts, ends awsrel_net_end[],
    listeners awsrel_net_rule[]
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    candidates text[];
    certain nummultirange;
    flow awsrel_net_flow;
    settled awsrel_net_flow[] := '{}';
begin
    flows := awsrel_net_pass_state(inquiry, flows, host);
    if listeners is not null then
        flows := awsrel_net_filter(
            inquiry, flows, listeners, awsrel_net_remote_end(host.host, 'vpc', '{}', true),
            awsrel_net_hop('blocked', 'resource', host.host, 'nothing listens on %s')
        );
    end if;
    if flows = '{}' or cardinality(ends) = 1 or host.has_members and (ends[1]).label <> host.host
        or (ends[1]).is_candidate is not true
    then
        return flows;
    end if;

    -- The host is in one of its subnets, so only what gets through to all of them is sure to reach it.
    candidates := array(select distinct subnet_id from unnest(ends) order by 1);
    certain := (
        select range_intersect_agg((
            select coalesce(range_agg(span), '{}')
            from unnest(flows) f, unnest(f.clients) span
            where f.subnet_id is not distinct from subnet and f.verdict = 'reachable'
        ))
        from unnest(candidates) subnet
    );
    foreach flow in array flows loop
        if flow.verdict < 'reachable' or certain @> flow.clients then
            settled := settled || flow;
            continue;
        end if;
        settled := settled || awsrel_net_step(inquiry, array[flow], awsrel_net_hop(
            'unknown', 'resource', host.host,
            format('it is in one of %s, which differ, and no row says which', awsrel_some(candidates)),
            '{aws_ec2_network_interfaces}'
        ));
        flow.clients := flow.clients * certain;
        if not isempty(flow.clients) then
            settled := settled || flow;
        end if;
    end loop;
    return settled;
end
$$;
