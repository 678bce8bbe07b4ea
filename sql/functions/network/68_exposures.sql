-- Summing up the paths from the internet as exposures, and telling which of them are new.

-- Whether some addresses of one family are all of the internet's, or all but a hundredth.
create function awsrel_net_is_anyone(clients nummultirange) returns boolean immutable
return case
    when clients @> (awsrel_net_public() * awsrel_net_family(4)) then true
    when clients && awsrel_net_family(4)
        then awsrel_net_size(clients) >= 0.99 * awsrel_net_size(awsrel_net_public() * awsrel_net_family(4))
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
    select host, fronts, verdict, authentication, waf, family, clients, awsrel_net_is_anyone(clients), ports,
           entry_ports, hops
    from (
        select p.host, p.fronts, (p.flow).verdict, p.authentication, p.waf, family, (p.flow).ports * asked as ports,
               p.entry_ports, awsrel_net_union(array_agg((p.flow).clients * awsrel_net_family(family))) as clients,
               min((p.flow).hops) as hops
        from awsrel_net_paths(inquiry, null, awsrel_net_the_internet()) p
        join (values (4), (6)) families (family) on (p.flow).clients && awsrel_net_family(family)
        where (p.flow).ports && asked
        group by 1, 2, 3, 4, 5, 6, 7, 8
        offset 0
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
        group by coalesce(
            case when m.host like 'arn:%:task/%' then (awsrel_net_host(m.asked_in, m.host)).part_of end, m.host
        ),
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

-- The exposures as `exposed` lists them, one for each protocol, and with those of one entry point together.
-- With `earlier`, only the new ones.
create function awsrel_net_listed_exposures(
    inquiry awsrel_net_inquiry, earlier awsrel_net_inquiry, asked int4multirange
)
returns table (
    host text, fronts text[], verdict awsrel_net_verdict, authentication text[], waf text[], is_anyone boolean,
    protocol text, ports int4multirange, entry_ports int4multirange, families integer[], clients nummultirange,
    hops awsrel_net_hop[]
) stable
begin atomic
    with found as (
        select * from awsrel_net_exposures(inquiry, asked) where (earlier).explains is null
        union all
        select * from awsrel_net_new_exposures(inquiry, earlier, asked) where (earlier).explains is not null
    ), widest as (
        select f.*,
               range_agg(span) filter (where f.is_anyone) over (
                   partition by f.host, f.family
                   order by f.verdict desc, f.is_anyone desc, cardinality(f.fronts), f.fronts, f.authentication, f.waf
                   groups between unbounded preceding and 1 preceding
               ) as open_by_a_surer_way,
               range_agg(span) filter (
                   where f.verdict = 'reachable' and f.clients @> (awsrel_net_public() * awsrel_net_family(f.family))
               ) over (partition by f.host, f.family, f.fronts, f.authentication, f.waf) as open_by_this_way,
               int4multirange(span) as own_ports
        from found f, unnest(f.ports) span
    ), by_clients as (
        -- What is open to anyone is not listed again for some ranges, and what might be is listed by its shortest way.
        select w.host, w.fronts, w.verdict, w.authentication, w.waf, w.family, w.clients, w.is_anyone,
               p.name as protocol,
               range_agg(span) as ports, range_agg(entry_span) as entry_ports, min(w.hops) as hops
        from widest w
        cross join awsrel_net_protocols() p
        cross join unnest(p.ports * w.own_ports - coalesce(
            case when w.verdict = 'unknown' then w.open_by_a_surer_way when not w.is_anyone then w.open_by_this_way end,
            '{}'
        )) span
        left join unnest(w.entry_ports) entry_span on true
        where p.ports && w.own_ports
        group by 1, 2, 3, 4, 5, 6, 7, 8, 9
    )
    -- The clients of both families make one row.
    select c.host, c.fronts, c.verdict, c.authentication, c.waf, c.is_anyone, c.protocol, c.ports, c.entry_ports,
           array_agg(distinct c.family),
           awsrel_net_union(array_agg(c.clients)),
           coalesce(min(c.hops) filter (where c.family = 4), min(c.hops))
    from by_clients c
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9
    order by coalesce(c.fronts[1], c.host) collate "C", c.fronts, c.host;
end;
