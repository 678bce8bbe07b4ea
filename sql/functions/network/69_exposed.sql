-- awsrel_exposed: everything that the internet can reach, or might.

-- Whether some addresses of one family are all of the internet's, or all but a hundredth.
create function awsrel_net_is_anyone(clients nummultirange) returns boolean immutable
return case
    when clients @> (awsrel_net_public() * awsrel_net_family(4)) then true
    when clients && awsrel_net_family(4) then awsrel_net_size(clients) >= 0.99 * awsrel_net_size(awsrel_net_public() * awsrel_net_family(4))
    else awsrel_net_size(clients) >= 0.99 * awsrel_net_size(awsrel_net_public() * awsrel_net_family(6))
end;

create type awsrel_net_exposure as (
    host text,
    fronts text[],
    verdict awsrel_net_verdict,
    authentication text[],
    waf text[],
    family integer,
    clients nummultirange,
    is_anyone boolean,
    ports int4multirange,
    entry_ports int4multirange,
    hops awsrel_net_hop[]  -- of one of the paths that it sums up
);

-- The paths from the internet, summed up: for each host and way in, which clients get to which ports.
create function awsrel_net_exposures(inquiry awsrel_net_inquiry, asked int4multirange) returns setof awsrel_net_exposure
stable
begin atomic
    select host, fronts, verdict, authentication, waf, family, clients, awsrel_net_is_anyone(clients), ports, entry_ports, hops
    from (
        select p.host, p.fronts, (p.flow).verdict, p.authentication, p.waf, family, (p.flow).ports * asked as ports,
               p.entry_ports, range_agg(span) as clients, min((p.flow).hops) as hops
        from awsrel_net_paths(inquiry, null, awsrel_net_the_internet()) p
        cross join unnest('{4,6}'::integer[]) family
        cross join unnest((p.flow).clients * awsrel_net_family(family)) span
        where (p.flow).ports && asked
        group by 1, 2, 3, 4, 5, 6, 7, 8
    ) merged;
end;

-- The exposures at one moment that were not there at another: more ports, more clients, a new way in, or fewer guards.
-- A service's new task has what its old tasks had.
create function awsrel_net_new_exposures(inquiry awsrel_net_inquiry, earlier awsrel_net_inquiry, asked int4multirange)
returns setof awsrel_net_exposure
language plpgsql stable as $$
begin
    return query
    with moments as (
        select true as is_now, e, e.host, inquiry as asked_in from awsrel_net_exposures(inquiry, asked) e
        union all
        select false, e, e.host, earlier from awsrel_net_exposures(earlier, asked) e
    ), ways as (
        select array_agg(m.e) filter (where m.is_now) as present, array_agg(m.e) filter (where not m.is_now) as past
        from moments m
        group by coalesce(case when m.host like 'arn:%:task/%' then (awsrel_net_host(m.asked_in, m.host)).part_of end, m.host),
                 (m.e).fronts[1], (m.e).family
    )
    select e.host, e.fronts, e.verdict, e.authentication, e.waf, e.family, e.clients, e.is_anyone, opened.ports,
           e.entry_ports, e.hops
    from ways, unnest(ways.present) e
    cross join lateral (
        select e.ports - coalesce(range_agg(span), '{}') as ports
        from unnest(ways.past) old, unnest(old.ports) span
        where old.clients @> e.clients and old.verdict >= e.verdict
            and (old.authentication = '{}' or e.authentication <> '{}') and (old.waf = '{}' or e.waf <> '{}')
    ) opened
    where not isempty(opened.ports);
end
$$;

-- An entry point's public addresses and DNS names.
create function awsrel_net_entry(inquiry awsrel_net_inquiry, key text, out addresses text[], out dns_names text[])
language plpgsql stable as $$
declare
    host constant awsrel_detail_net_hosts := awsrel_net_host(inquiry, key);
    own inet[];
begin
    if host.interfaces is not null and host.kind not in ('data store', 'function') then
        own := array(
            select distinct coalesce(i.public_address, i.address)
            from awsrel_detail_net_interfaces(inquiry.moment) i
            where (i.owner = host.interfaces or i.interface_id = host.interfaces) and i.is_public
            order by 1
        );
    end if;
    addresses := array(select abbrev(unnest(own)));
    dns_names := awsrel_net_dns_names(inquiry, key, own);
end
$$;

-- From 1, which is critical, to 4. Wide is anyone, or as many addresses as a /8.
create function awsrel_net_risk(protocol text, is_sensitive boolean, is_wide boolean, is_authenticated boolean)
returns integer immutable
return case
    when protocol like 'icmp%' then 4
    when is_wide and is_sensitive and not is_authenticated then 1
    when is_wide and is_sensitive then 2
    when is_wide and not is_authenticated or is_sensitive then 3
    else 4
end;

create function awsrel_exposed_body(
    in_account text default null, in_region text default null, in_table text default null, port integer default null,
    only_protocol text default null, only_new boolean default false, sync_group text default null
)
returns table (
    verdict text, risk text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text,
    protocol text, ports text, services text[], source text, source_ranges text[], except_ranges text[],
    entry_table text, entry_identifier text, entry_name text, entry_ports text, addresses text[], dns_names text[],
    authentication text[], waf text[], unknowns text[], tables_to_sync text[], front_doors jsonb, hops jsonb,
    lasting_identifier text
)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
#variable_conflict use_column
declare
    inquiry awsrel_net_inquiry;
    earlier awsrel_net_inquiry;
    asked int4multirange;
    tables text[];
begin
    perform awsrel_net_begin(sync_group), awsrel_require_place(in_account, in_region, sync_group);
    asked := awsrel_net_asked_ports(only_protocol, port);
    tables := awsrel_tables_named(in_table);
    inquiry := awsrel_net_inquire(awsrel_now(sync_group), false);
    if only_new then
        perform awsrel_require(sync_group is null, 'What is new is known only for the current graph, not for a sync group.'),
                awsrel_require((awsrel_before()).before_pass is not null, 'There is no earlier sync to compare with. '
                    'What is new can be told once `awsrel-pg run` has read two.');
        earlier := awsrel_net_inquire(awsrel_before(), false);
    end if;
    perform awsrel_net_note_absent_tables(inquiry);

    return query
    with found as (
        select * from awsrel_net_exposures(inquiry, asked) where only_new is not true
        union all
        select * from awsrel_net_new_exposures(inquiry, earlier, asked) where only_new
    ), widest as (
        -- What is open to anyone need not be listed again for some ranges, or as a possibility.
        select f.*,
               array_agg(f.ports) filter (where f.is_anyone and f.verdict = 'reachable')
                   over (partition by f.host, f.family) as open_by_any_way,
               array_agg(f.ports) filter (where f.is_anyone and f.verdict = 'reachable')
                   over (partition by f.host, f.family, f.fronts, f.authentication, f.waf) as open_by_this_way
        from found f
    ), by_clients as (
        select w.host, w.fronts, w.verdict, w.authentication, w.waf, w.family, w.clients, w.is_anyone, p.protocol,
               range_agg(span) as ports, range_agg(entry_span) as entry_ports, min(w.hops) as hops
        from widest w
        cross join lateral (
            select w.ports - coalesce(range_agg(span), '{}') as ports
            from unnest(case when w.verdict = 'unknown' then w.open_by_any_way when not w.is_anyone then w.open_by_this_way end) open,
                 unnest(open) span
        ) remaining
        cross join awsrel_net_by_protocol(remaining.ports) p
        cross join unnest(p.own_ports) span
        left join unnest(w.entry_ports) entry_span on true
        group by 1, 2, 3, 4, 5, 6, 7, 8, 9
    ), by_ports as (
        -- Anyone over IPv4 and anyone over IPv6 make one row.
        select c.host, c.fronts, c.verdict, c.authentication, c.waf, c.is_anyone, c.protocol, c.ports, c.entry_ports,
               array_agg(distinct c.family) as families, range_agg(span) as clients,
               coalesce(min(c.hops) filter (where c.family = 4), min(c.hops)) as hops
        from by_clients c, unnest(c.clients) span
        group by 1, 2, 3, 4, 5, 6, 7, 8, 9
    ), entries as materialized (
        select keys.key, keys.fronts, r.table_name, r.identifier, r.name, e.addresses, e.dns_names,
               case when keys.fronts = '{}' then '[]' else awsrel_net_fronts(inquiry, keys.fronts) end as front_doors
        from (select distinct coalesce(b.fronts[1], b.host) as key, b.fronts from by_ports b) keys
        cross join awsrel_net_resource(inquiry, keys.key) r
        cross join awsrel_net_entry(inquiry, keys.key) e
    ), resources as materialized (
        select keys.host, r.*
        from (select distinct b.host from by_ports b) keys
        cross join awsrel_net_resource(inquiry, keys.host) r
        where (in_account is null or r.account_id = in_account) and (in_region is null or r.region = in_region)
            and (tables is null or r.table_name = any(tables))
    ), port_sets as materialized (
        select sets.ports, (select p.listed from awsrel_net_by_protocol(sets.ports) p) as listed, array(
            select s.service from awsrel_net_sensitive_ports s where s.ports && sets.ports order by s.ports
        ) as services
        from (select distinct b.ports from by_ports b) sets
    ), client_sets as materialized (
        select sets.*, awsrel_net_size(sets.clients * awsrel_net_family(4)) as width,
               case when sets.is_anyone
                   then array(select case family when 4 then '0.0.0.0/0' else '::/0' end from unnest(sets.families) family)
                   else awsrel_net_blocks(sets.clients)::text[]
               end as source_ranges,
               case when sets.is_anyone then awsrel_net_blocks(
                   awsrel_net_public() * awsrel_net_family(case when cardinality(sets.families) = 1 then sets.families[1] end)
                   - sets.clients
               )::text[] else '{}' end as except_ranges
        from (select distinct b.clients, b.is_anyone, b.families from by_ports b) sets
    ), listed as (
        select b.verdict, risk.rank, c.width, r.kind, r.table_name, r.cq_id, r.identifier, r.name, r.account_id, r.region,
               b.protocol, p.listed, p.services, case when b.is_anyone then 'anyone' else 'ranges' end as source,
               c.source_ranges, c.except_ranges, e.table_name as entry_table, e.identifier as entry_identifier,
               e.name as entry_name, case when b.entry_ports is not null then awsrel_net_describe_ports(b.entry_ports) end as entry_ports,
               e.addresses, e.dns_names, b.authentication, b.waf, e.front_doors, b.hops,
               coalesce(r.lasting_identifier, r.identifier) as lasting_identifier
        from by_ports b
        join resources r on r.host = b.host
        join entries e on (e.key, e.fronts) = (coalesce(b.fronts[1], b.host), b.fronts)
        join port_sets p on p.ports = b.ports
        join client_sets c on (c.clients, c.is_anyone) = (b.clients, b.is_anyone)
        cross join awsrel_net_risk(
            b.protocol, p.services <> '{}' or r.kind = 'data store' is true, b.is_anyone or c.width >= 2 ^ 24,
            b.authentication <> '{}'
        ) risk (rank)
        union all
        select 'unknown', 5, 0, null, b.table_name, null, null, null, b.account_id, b.region, null, null, '{}', null, '{}', '{}',
               null, null, null, null, '{}', '{}', '{}', '{}', '[]', array[awsrel_net_hop(
                   'unknown', 'table', b.table_name, b.detail, array_remove(array[b.table_name], null)
               )], null
        from awsrel_net_blind_spots(inquiry) b
        where b.is_grave and (b.account_id = in_account and b.region = in_region) is not false
    )
    select l.verdict::text, ('{critical,high,medium,low}'::text[])[l.rank], l.table_name, l.cq_id, l.identifier, l.name,
           l.account_id, l.region, l.protocol, l.listed, l.services, l.source, l.source_ranges, l.except_ranges,
           l.entry_table, l.entry_identifier, l.entry_name, l.entry_ports, l.addresses, l.dns_names, l.authentication, l.waf,
           case when l.verdict = 'reachable' then '{}' else array(
               select distinct awsrel_net_sentence(h) from unnest(l.hops) h where h.verdict = 'unknown' order by 1
           ) end,
           case when l.verdict = 'reachable' then '{}' else awsrel_net_tables_to_sync(inquiry, l.hops) end,
           l.front_doors, awsrel_net_hops_as_json(l.hops), l.lasting_identifier
    from listed l
    order by l.verdict desc, l.rank, l.width desc, l.kind = 'data store' desc nulls last, l.account_id, l.region,
             l.table_name collate "C", l.identifier collate "C", l.protocol <> 'tcp', l.protocol, l.listed,
             l.entry_identifier collate "C", l.source_ranges, l.authentication, l.waf, l.hops;
end
$$;

comment on function awsrel_exposed_body is
    'What the internet can reach or might, directly or through a front door, the widest and most sensitive first.';
