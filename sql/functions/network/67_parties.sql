-- From what the user typed as the source and the target of `reach` to hosts and ends.

-- A source or a target, as the user named it.
create type awsrel_net_party as (
    node awsrel_node,  -- its resource, if it is one
    host awsrel_detail_net_hosts,  -- NULL if it is no resource, or one of a kind that is not modelled
    ends awsrel_net_end[],
    is_part boolean  -- It is only one interface or address of its host.
);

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

-- The ends at some addresses, going by the addresses alone: in each subnet of some VPCs that has any, or else
-- elsewhere.
create function awsrel_net_bare_ends(inquiry awsrel_net_inquiry, block inet, vpc_ids text[], is_source boolean)
returns awsrel_net_end[]
language plpgsql stable as $$
declare
    unplaced nummultirange := awsrel_net_addresses(block);
    own awsrel_net_end := awsrel_net_remote_end(abbrev(block), 'vpc', unplaced, true);
    subnet awsrel_detail_net_subnets;
    ends awsrel_net_end[];
begin
    own.is_public := false;
    if not is_source or inquiry.lacking ? 'aws_ec2_network_interfaces' then
        own.groups := null;
    end if;
    for subnet in
        select * from awsrel_detail_net_subnets(inquiry.moment) s
        where s.vpc_id = any(vpc_ids) and s.addresses && unplaced
            and (s.addresses @> unplaced or not unplaced && awsrel_net_public())
        order by array_position(vpc_ids, s.vpc_id collate "default"), s.subnet_id
    loop
        continue when not subnet.addresses && unplaced;  -- A nearer VPC has the same addresses.
        own.addresses := subnet.addresses * unplaced;
        own.vpc_id := subnet.vpc_id;
        own.subnet_id := subnet.subnet_id;
        own.zone := coalesce(subnet.zone_id, subnet.zone);
        ends := ends || own;
        unplaced := unplaced - subnet.addresses;
    end loop;
    if unplaced && awsrel_net_public() then
        return array[awsrel_net_remote_end(own.label, 'internet', unplaced * awsrel_net_public(), true)];
    elsif not isempty(unplaced) then
        ends := ends || awsrel_net_remote_end(own.label, 'outside', unplaced, true);
    end if;
    return ends;
end
$$;

-- The party at an address. Since VPCs may share private addresses, one is looked for near the other party's end.
create function awsrel_net_party_at(inquiry awsrel_net_inquiry, address inet, near awsrel_net_end, is_source boolean)
returns awsrel_net_party
language plpgsql stable as $$
declare
    picked constant text := (inquiry.moment).sync_group;
    bare awsrel_net_party;
    party awsrel_net_party;
    own awsrel_net_end;
    keys text[];
begin
    bare.ends := awsrel_net_bare_ends(
        inquiry, address, near.vpc_id || awsrel_net_neighbours(inquiry, near.vpc_id), is_source
    );
    own := bare.ends[1];
    if address <> host(address)::inet then
        return bare;
    elsif own.place = 'internet' and is_source and own.family = 4 then
        return bare;  -- Traffic from a resource's public address arrives like any other from the internet.
    elsif own.place = 'outside' and near.place = 'vpc' and exists (
        select from unnest(awsrel_net_routes(inquiry, near, own, false)) r where r.action in ('remote', 'appliance')
    ) then
        return bare;  -- The routes lead to another network, so a resource with that address is not the one meant.
    end if;

    keys := awsrel_net_hosts_at(inquiry, address, nullif(array[own.vpc_id], '{null}'));
    if cardinality(keys) > 1 and own.vpc_id is null then
        perform awsrel_require(false, format(
            '%s resources have the address %s. Name one of them:%s', cardinality(keys), abbrev(address),
            awsrel_listing(array(select awsrel_net_node(awsrel_net_host(inquiry, key), picked) from unnest(keys) key))
        ));
    end if;
    party.host := awsrel_net_host(inquiry, keys[1]);
    party.node := awsrel_net_node(party.host, picked);
    party.ends := awsrel_net_ends(inquiry, party.host, null, address);
    party.is_part := true;
    return case when party.ends = '{}' then bare else party end;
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
        select a.address into address from awsrel_addresses(inquiry.moment) a
        where a.row_id = node.cq_id and a.kind = 'public';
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
            parties[side] := awsrel_net_party_at(inquiry, addresses[side], (parties[3 - side]).ends[1], side = 1);
        end if;
    end loop;
    return parties;
end
$$;
