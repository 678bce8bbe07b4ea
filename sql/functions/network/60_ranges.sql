-- Addresses and ports as multiranges, so that one value can stand for any set of them.
-- An address is its number. IPv6 reserves the numbers below 2^32, which leaves them to IPv4.
-- A port is its protocol's number times 65536, plus the port or the ICMP type.

create function awsrel_net_family(family integer) returns nummultirange immutable
return case family when 4 then '{[0,4294967296)}'::nummultirange
                   when 6 then '{[4294967296,340282366920938463463374607431768211456)}'
                   else '{[0,340282366920938463463374607431768211456)}' end;

create function awsrel_net_addresses(block inet) returns nummultirange
language plpgsql immutable strict as $$
declare
    first numeric := 0;
    octets bytea;
begin
    if family(block) = 4 then
        first := network(block) - '0.0.0.0';
        return nummultirange(numrange(first, first + (1::bigint << 32 - masklen(block))));
    end if;
    octets := substr(inet_send(network(block)), 5);
    for position in 0 .. 15 loop
        first := first * 256 + get_byte(octets, position);
    end loop;
    return nummultirange(numrange(first, first + trunc(2::numeric ^ (128 - masklen(block))))) * awsrel_net_family(6);
end
$$;

-- The fewest CIDR blocks that make up a set of addresses.
create function awsrel_net_blocks(addresses nummultirange) returns cidr[]
language plpgsql immutable strict as $$
declare
    blocks cidr[] := '{}';
    span numrange;
    first numeric;
    size numeric;
    length integer;
begin
    if isempty(addresses) then
        return blocks;
    end if;
    for span in
        select unnest(addresses * awsrel_net_family(4)) union all select unnest(addresses * awsrel_net_family(6))
    loop
        first := case when lower(span) = 4294967296 then 0 else lower(span) end;
        while first < upper(span) loop
            length := case when lower(span) < 4294967296 then 32 else 128 end;
            size := 1;
            while length > 0 and mod(first, size * 2) = 0 and first + size * 2 <= upper(span) loop
                size := size * 2;
                length := length - 1;
            end loop;
            if lower(span) < 4294967296 then
                blocks := blocks || set_masklen('0.0.0.0'::inet + first::bigint, length)::cidr;
            else
                blocks := blocks || (
                    select string_agg(
                        to_hex(mod(div(first, trunc(65536::numeric ^ word)), 65536)::integer), ':' order by word desc
                    )
                        || '/' || length
                    from generate_series(0, 7) word
                )::cidr;
            end if;
            first := first + size;
        end loop;
    end loop;
    return blocks;
end
$$;

create function awsrel_net_size(addresses nummultirange) returns numeric
language plpgsql immutable as $$
begin
    return (select coalesce(sum(upper(span) - lower(span)), 0) from unnest(addresses) span);
end
$$;

-- The union of some sets of addresses. PostgreSQL 14 has no aggregate for multiranges.
create function awsrel_net_union(sets nummultirange[]) returns nummultirange
language plpgsql immutable as $$
begin
    if cardinality(sets) <= 2 then
        return sets[1] + coalesce(sets[2], '{}');
    end if;
    return (select range_agg(span) from unnest(sets) addresses, unnest(addresses) span);
end
$$;

-- The addresses that the internet routes. Those set aside for documentation count, since examples and tests use them.
create function awsrel_net_public() returns nummultirange immutable
return awsrel_net_family(4) + awsrel_net_addresses('2000::/3')
    - awsrel_net_addresses('0.0.0.0/8') - awsrel_net_addresses('10.0.0.0/8') - awsrel_net_addresses('100.64.0.0/10')
    - awsrel_net_addresses('127.0.0.0/8') - awsrel_net_addresses('169.254.0.0/16')
    - awsrel_net_addresses('172.16.0.0/12') - awsrel_net_addresses('192.168.0.0/16')
    - awsrel_net_addresses('198.18.0.0/15') - awsrel_net_addresses('224.0.0.0/3');

-- Whether the addresses are so many, a quarter of their family's, that they must include some of any large provider's
-- and some that no prefix list holds.
create function awsrel_net_is_wide(addresses nummultirange) returns boolean immutable
return awsrel_net_size(addresses) >= case when addresses && awsrel_net_family(4) then 2 ^ 30 else 2 ^ 123 end;

create function awsrel_net_describe_addresses(addresses nummultirange) returns text stable
return case
    when awsrel_net_is_wide(addresses) then 'the internet'
    else awsrel_some(array(select abbrev(block::inet) from unnest(awsrel_net_blocks(addresses)) block))
end;

-- One port, or with NULL all of a protocol's, or with two NULLs all of every protocol's.
create function awsrel_net_ports(protocol integer, port integer default null) returns int4multirange immutable
return int4multirange(int4range(
    coalesce(protocol, 0) * 65536 + coalesce(port, 0), coalesce(protocol, 255) * 65536 + coalesce(port, 65535) + 1
));

-- Every port of the protocols that have any port in the set.
create function awsrel_net_whole_protocols(ports int4multirange) returns int4multirange
language plpgsql immutable as $$
begin
    return (
        select coalesce(
            range_agg(int4range(lower(span) / 65536 * 65536, ((upper(span) - 1) / 65536 + 1) * 65536)), '{}'
        )
        from unnest(ports) span
    );
end
$$;

-- Where replies go: to a client's port from 1024 up, or back as an echo reply.
create function awsrel_net_reply_ports() returns int4multirange immutable
return awsrel_net_ports(null) - awsrel_net_ports(1) - awsrel_net_ports(58)
    - int4multirange(int4range(6 * 65536, 6 * 65536 + 1024), int4range(17 * 65536, 17 * 65536 + 1024))
    + awsrel_net_ports(1, 0) + awsrel_net_ports(58, 129);

-- Of ICMP, only an echo request waits for a reply.
create function awsrel_net_unanswered_ports() returns int4multirange immutable
return awsrel_net_ports(1) + awsrel_net_ports(58) - awsrel_net_ports(1, 8) - awsrel_net_ports(58, 128);

-- The protocols that have names, and all the others as one, whose `number` is NULL.
create function awsrel_net_protocols() returns table (name text, number integer, ports int4multirange) immutable
begin atomic
    values ('icmp', 1, awsrel_net_ports(1)), ('tcp', 6, awsrel_net_ports(6)), ('udp', 17, awsrel_net_ports(17)),
           ('icmpv6', 58, awsrel_net_ports(58)),
           ('other', null, awsrel_net_ports(null) - awsrel_net_ports(1) - awsrel_net_ports(6) - awsrel_net_ports(17)
               - awsrel_net_ports(58));
end;

-- A set of ports by protocol, such as {"tcp 22,8000-8080", "udp all"}. For `other`, the numbers are the protocols'.
create function awsrel_net_list_ports(wanted int4multirange) returns text[]
language plpgsql immutable as $$
declare
    protocol record;
    span int4range;
    first integer;
    last integer;
    spans text[];
    listed text[] := '{}';
begin
    for protocol in select * from awsrel_net_protocols() p where p.ports && wanted loop
        spans := '{}';
        for span in select unnest(wanted * protocol.ports) loop
            first := case when protocol.number is null then lower(span) / 65536 else lower(span) % 65536 end;
            last := case when protocol.number is null then (upper(span) - 1) / 65536 else (upper(span) - 1) % 65536 end;
            spans := spans || concat_ws('-', first, nullif(last, first));
        end loop;
        listed := listed || (
            protocol.name || ' ' || case when wanted @> protocol.ports then 'all' else array_to_string(spans, ',') end
        );
    end loop;
    return listed;
end
$$;

create function awsrel_net_describe_ports(ports int4multirange) returns text stable
return case
    when ports @> (awsrel_net_ports(6) + awsrel_net_ports(17)) then 'any traffic'
    else regexp_replace(array_to_string(awsrel_net_list_ports(ports), ' or '), '(\w+) all', 'any \1 traffic', 'g')
end;

-- The ports that a question's arguments ask about, or a refusal.
create function awsrel_net_asked_ports(protocol text, port integer) returns int4multirange
language plpgsql stable as $$
declare
    word constant text := lower(btrim(coalesce(protocol, 'all')));
    number constant integer := coalesce(
        (select n.number from awsrel_net_protocols() n where n.name = word),
        case when word ~ '^[0-9]{1,3}$' then word::integer end
    );
begin
    perform awsrel_require(number <= 255 or word in ('all', '-1'), format(
        'There is no protocol "%s". Give tcp, udp, icmp, icmpv6, all, or a number from 0 to 255.',
        awsrel_plain(left(protocol, 40))
    ));
    if port is null then
        return awsrel_net_ports(number);
    elsif number in (1, 58) then
        perform awsrel_require(port between 0 and 255, 'For ICMP, the port is the type: a number from 0 to 255.');
    else
        perform awsrel_require(port between 0 and 65535, 'A port is a number from 0 to 65535.'),
                awsrel_require(number is null or number in (6, 17), format('Protocol %s has no ports.', number));
    end if;
    return case when number is null then awsrel_net_ports(6, port) + awsrel_net_ports(17, port)
                else awsrel_net_ports(number, port) end;
end
$$;
