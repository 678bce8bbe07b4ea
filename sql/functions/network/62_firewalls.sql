-- Security groups and network ACLs.

-- A prefix list's entries, or all that it might hold if they are not synced.
create function awsrel_net_prefix_list(inquiry awsrel_net_inquiry, id text)
returns table (name text, addresses nummultirange, is_exact boolean) stable
begin atomic
    select p.name, p.addresses, p.is_exact from awsrel_detail_net_prefix_lists((inquiry).moment) p
    where p.prefix_list_id = id
    union all
    select null, awsrel_net_family(null), false
    order by is_exact desc, name nulls last
    limit 1;
end;

-- What a security group's rule that names a prefix list does for a peer. It may match no address.
create function awsrel_net_prefix_list_rule(
    inquiry awsrel_net_inquiry, list_id text, ports int4multirange, group_id text, summary text, peer awsrel_net_end
) returns awsrel_net_rule
language plpgsql stable as $$
declare
    list record;
    hop awsrel_net_hop := awsrel_net_hop('reachable', 'security group', group_id, summary);
begin
    select * into list from awsrel_net_prefix_list(inquiry, list_id);
    if list.name like 'com.amazonaws.global.%cloudfront.origin-facing' then
        if peer.label = 'CloudFront' or peer.label = 'the front door' and 'CloudFront' = any(peer.groups) is not false
        then
            hop.detail := hop.detail || ', which is CloudFront';
            return awsrel_net_rule(null, ports, hop);
        elsif peer.label <> 'the internet' then
            return awsrel_net_rule('{}', ports, hop);
        end if;
        hop.verdict := 'unknown';
        hop.detail := hop.detail
            || ', which is CloudFront, where a distribution in any account could name it as an origin';
    elsif not list.is_exact then
        hop.verdict := 'unknown';
        hop.detail := hop.detail || ', a prefix list whose entries are never synced';
    end if;
    if list.name ~ '^com\.amazonaws\.[^.]+\.(s3|dynamodb)$' and (peer.is_client or peer.place <> 'internet') then
        -- These services have only public addresses, and open no connections from them.
        return awsrel_net_rule('{}', ports, hop);
    end if;
    return awsrel_net_rule(list.addresses, ports, hop);
end
$$;

-- The security groups of one end: its outbound rules if it is the client, and otherwise its inbound rules.
-- They are stateful, so a reply needs no rule.
create function awsrel_net_pass_groups(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], own awsrel_net_end, peer awsrel_net_end
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    rules awsrel_net_rule[];
begin
    if flows = '{}' or own.groups = '{}' then
        return flows;
    elsif own.groups is null then
        return awsrel_net_step(inquiry, flows, awsrel_net_hop(
            'unknown', 'security group', own.label, 'no row gives its security groups', '{aws_ec2_network_interfaces}'
        ));
    end if;

    rules := array(
        select case
            when g.list is null then awsrel_net_rule(null, null, awsrel_net_hop(
                'unknown', 'security group', id, 'its rules are not synced', '{aws_ec2_security_groups}'
            ))
            when r.reference like 'pl-%'
                then awsrel_net_prefix_list_rule(inquiry, r.reference, r.ports, id, r.summary, peer)
            when r.reference is not null and peer.groups is null then awsrel_net_rule(null, r.ports, awsrel_net_hop(
                'unknown', 'security group', id, format('%s, and no row gives the groups of %s', r.summary, peer.label)
            ))
            else awsrel_net_rule(r.peers, r.ports, awsrel_net_hop('reachable', 'security group', id, r.summary))
        end
        from unnest(own.groups) id
        left join lateral (
            select case when peer.is_client then g.inbound else g.outbound end as list
            from awsrel_detail_net_groups(inquiry.moment) g
            where g.group_id = id
            limit 1
        ) g on true
        left join lateral (select * from awsrel_detail_net_rules r where r.list = g.list order by r.position) r on true
        where g.list is null or r.peers && peer.addresses or r.reference like 'pl-%' or r.reference = any(peer.groups)
            or r.reference is not null and peer.groups is null
    );
    return awsrel_net_filter(inquiry, flows, rules, peer, awsrel_net_hop(
        'blocked', 'security group', array_to_string(own.groups, ', '),
        case when peer.is_client then 'no inbound rule allows %s from %s' else 'no outbound rule allows %s to %s' end
    ));
end
$$;

-- The ACL of a subnet, in one direction. It is stateless, so a reply needs a rule too.
-- Given several subnets, of which traffic passes one, it lets through what any of theirs does.
create function awsrel_net_pass_acl(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], vpc text, subnet_ids text[], direction text,
    peer awsrel_net_end, is_reply boolean
) returns awsrel_net_flow[]
language plpgsql stable as $$
declare
    prefix constant text := case when is_reply then 'for the reply, ' else '' end;
    rules awsrel_net_rule[] := '{}';
    moment constant awsrel_moment := inquiry.moment;
    addresses constant nummultirange := peer.addresses;
    subnet text;
    acl record;
begin
    if flows = '{}' then
        return flows;
    end if;
    foreach subnet in array subnet_ids loop
        select a.acl_id, list, array(
            select awsrel_net_rule(r.peers, r.ports, awsrel_net_hop(
                case r.action when 'allow' then 'reachable'::awsrel_net_verdict else 'blocked' end,
                'network ACL', a.acl_id, prefix || r.summary
            ))
            from awsrel_detail_net_rules r
            where r.list = own.list and r.peers && addresses
            order by r.position
        ) as rules
        into acl
        from awsrel_detail_net_acls(moment) a,
             lateral (select case direction when 'inbound' then a.inbound else a.outbound end as list) own
        where a.vpc_id = vpc and subnet = any(a.subnets);
        if acl.list is null then
            return awsrel_net_step(inquiry, flows, awsrel_net_hop(
                'unknown', 'subnet', subnet, 'its network ACL is not synced', '{aws_ec2_network_acls}'
            ));
        end if;
        rules := rules || acl.rules;
    end loop;
    return awsrel_net_filter(inquiry, flows, rules, peer, awsrel_net_hop(
        'blocked', 'network ACL', acl.acl_id,
        'no ' || direction || ' rule allows ' || case when is_reply then 'the reply to ' else '' end
            || case direction when 'inbound' then '%s from %s' else '%s to %s' end
    ), is_reply);
end
$$;

-- The ACL of an end's own subnet, if it has one.
create function awsrel_net_pass_acl(
    inquiry awsrel_net_inquiry, flows awsrel_net_flow[], own awsrel_net_end, direction text, peer awsrel_net_end,
    is_reply boolean
) returns awsrel_net_flow[] stable
return case
    when (own).place <> 'vpc' or (own).subnet_id is null then flows  -- An unknown subnet has its own hop.
    else awsrel_net_pass_acl(inquiry, flows, (own).vpc_id, array[(own).subnet_id], direction, peer, is_reply)
end;
