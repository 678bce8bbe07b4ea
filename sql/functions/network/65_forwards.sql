-- Following the steps from a front door to the hosts behind it, and back from a host to its front doors.
-- awsrel_pg/analyses/network/tables.py explains the steps.

-- A chain of steps, from the internet or a front door to a host, an address or a scope.
create type awsrel_net_forward as (
    target text,
    address inet,
    listener int4multirange,  -- the ports at which the chain starts
    ports int4multirange,  -- and those at which it ends, if they are others
    clients nummultirange,
    delivery text,
    sender text,
    vpc_id text,
    family integer,
    authentication text[],
    waf text[],
    verdict awsrel_net_verdict,
    hops awsrel_net_hop[]
);

create function awsrel_net_is_scope(name text) returns boolean immutable
return name like 'any %';

create function awsrel_net_is_stage(name text) returns boolean immutable
return name like '% %' and name not like 'any %';

-- Whether a Cloud Map service has instances with no row. CloudQuery keeps one row for each instance id in an account and
-- region, whichever services use it. Where the service does not count its instances, any other's may have replaced one.
create function awsrel_net_may_lack_instances(inquiry awsrel_net_inquiry, registry text) returns boolean
language plpgsql stable as $$
declare
    said constant text[] := awsrel_net_setting(inquiry, registry, 'instances');
    own_stage constant text := said[1];
    all_registries constant text := said[2];
    counted constant integer := said[3];
begin
    if counted is not null then
        return counted > (select count(*) from awsrel_detail_net_forwards(inquiry.moment) f where f.source = own_stage);
    end if;
    return exists (
        select
        from awsrel_detail_net_forwards(inquiry.moment) other
        join awsrel_detail_net_forwards(inquiry.moment) instances on instances.source = other.target
        join awsrel_detail_net_forwards(inquiry.moment) instance on instance.source = instances.target
        where other.source = all_registries and other.target <> registry
    );
end
$$;

-- Whether a step is known to exist, or stands in for rows that are lacking.
create function awsrel_net_counts(inquiry awsrel_net_inquiry, source text, if_unseen text[], row_scope text)
returns boolean stable
return case
    when if_unseen is null then true
    -- Without their table, another step stands for all of a service's instances.
    when source like 'registry %' then not (inquiry).lacking ?| if_unseen and awsrel_net_may_lack_instances(inquiry, source)
    else ((inquiry).has_doubts or (inquiry).lacking ?| if_unseen)
        and awsrel_net_unseen(inquiry, if_unseen, awsrel_net_account(row_scope), null) is not null
end;

-- The chains that start at a front door or at the internet. With `steps`, only those that are made of these.
create function awsrel_net_forwards(inquiry awsrel_net_inquiry, front text, steps awsrel_detail_net_forwards[])
returns awsrel_net_forward[]
language plpgsql stable as $$
declare
    id constant text := nullif(front, 'the internet');
    kind constant text := case when id is null then 'endpoint' else 'front door' end;
begin
    return array(
        with recursive chain as (
            select front collate "C" as target, null::inet as address, awsrel_net_ports(null) as listener,
                   null::int4multirange as ports, null::nummultirange as clients, null as delivery, null as sender,
                   null as vpc_id, null::integer as family, '{}'::text[] as authentication, '{}'::text[] as waf,
                   'reachable'::awsrel_net_verdict as verdict, '{}'::awsrel_net_hop[] as hops,
                   '{}'::text[] collate "C" as stages
            union
            select f.target, f.address,
                   case when c.ports is null then coalesce(c.listener * f.accepts, c.listener) else c.listener end,
                   coalesce(f.sends, c.ports * f.accepts, c.ports),
                   coalesce(c.clients * f.clients, c.clients, f.clients),
                   coalesce(f.delivery, c.delivery), coalesce(f.sender, c.sender), coalesce(f.vpc_id, c.vpc_id),
                   coalesce(f.family, c.family),
                   array_remove(c.authentication || f.authentication, null), array_remove(c.waf || f.waf, null),
                   least(c.verdict, (step.hop).verdict),
                   case when (step.hop).verdict is null then c.hops else c.hops || step.hop end,
                   c.stages || c.target
            from chain c
            cross join lateral (
                select * from awsrel_detail_net_forwards(inquiry.moment) f where steps is null and f.source = c.target
                union all
                select * from unnest(steps) f where f.source = c.target
                offset 0
            ) f
            cross join lateral (
                select case
                    when f.why_closed is not null then awsrel_net_hop('blocked', kind, id, f.why_closed)
                    when f.if_unseen is not null then awsrel_net_hop(
                        'unknown', kind, id,
                        coalesce(f.doubt, 'not all of the rows that say where it leads are synced'),
                        awsrel_net_unseen(inquiry, f.if_unseen, awsrel_net_account(f.row_scope), null)
                    )
                    when f.doubt is not null then awsrel_net_hop('unknown', kind, id, f.doubt)
                    -- A balancer's listener had its hop when the traffic arrived.
                    when f.summary is not null and (f.source is distinct from id or f.accepts is null)
                        then awsrel_net_hop('reachable', kind, id, f.summary)
                end as hop
                offset 0
            ) step
            where (c.stages = '{}' or awsrel_net_is_stage(c.target))
                and c.target <> all(c.stages) and cardinality(c.stages) < 16  -- DNS names can form loops.
                and (f.why_closed is null or inquiry.explains)
                and awsrel_net_counts(inquiry, f.source, f.if_unseen, f.row_scope)
        )
        select distinct on (
                   target, address, listener, ports, clients, delivery, sender, family, authentication, waf, verdict
               )
               row(
                   target, address, listener, ports, clients, delivery, sender, vpc_id, family, authentication, waf,
                   verdict, hops
               )::awsrel_net_forward
        from chain
        where stages <> '{}' and (address is not null or not awsrel_net_is_stage(target)) and isempty(ports) is not true
        order by target, address, listener, ports, clients, delivery, sender, family, authentication, waf, verdict, hops
    );
end
$$;

-- The scopes that a host is in.
create function awsrel_net_scopes(host awsrel_detail_net_hosts, vpc text) returns text[] immutable
return case
    when (host).kind = 'function' then array[concat_ws(' ', 'any function', (host).account, (host).region)]
    when not awsrel_net_is_in_vpc(host) or (host).why_closed is not null then '{}'
    else array['any host', 'any address ' || vpc] || case (host).kind
        when 'instance' then array['any instance ' || vpc]
        when 'balancer' then array[
            'any balancer', 'any balancer ' || vpc, concat_ws(' ', 'any balancer', (host).account, (host).region)
        ] || case when (host).host like '%:loadbalancer/net/%' then array['any network balancer'] end
    end
end;

-- All the steps that could lead to a host, with the front doors on the way.
create function awsrel_net_steps_to(
    inquiry awsrel_net_inquiry, goal text, out hosts text[], out steps awsrel_detail_net_forwards[]
)
language plpgsql stable as $$
declare
    position integer := 1;
    host awsrel_detail_net_hosts;
    ends awsrel_net_end[];
    vpc_ids text[];
    names text[];
    has_every_vpc boolean := false;
    found_steps awsrel_detail_net_forwards[];
    found_step awsrel_detail_net_forwards;
begin
    hosts := array[goal];
    steps := '{}';
    while position <= cardinality(hosts) loop
        host := awsrel_net_host(inquiry, hosts[position]);
        position := position + 1;
        continue when host.host is null and position > 2;
        ends := awsrel_net_ends(inquiry, host);
        vpc_ids := awsrel_net_fronting_vpcs(inquiry, (ends[1]).vpc_id);
        names := hosts[position - 1] || awsrel_net_scopes(host, (ends[1]).vpc_id);
        if host.why_closed is null and vpc_ids is not null then
            names := names || array(select 'any address ' || unnest(vpc_ids));
        elsif host.why_closed is null and (ends[1]).vpc_id is not null and not has_every_vpc then
            has_every_vpc := true;
            names := names || array(
                select distinct f.target from awsrel_detail_net_forwards(inquiry.moment) f
                where f.target like 'any address %' and awsrel_net_counts(inquiry, f.source, f.if_unseen, f.row_scope)
            );
        end if;
        found_steps := array(
            with recursive back (step) as (
                select f::awsrel_detail_net_forwards
                from unnest(names) name
                cross join lateral (
                    select * from awsrel_detail_net_forwards(inquiry.moment) f where f.target = name offset 0
                ) f
                where awsrel_net_counts(inquiry, f.source, f.if_unseen, f.row_scope)
                union
                select f::awsrel_detail_net_forwards
                from unnest(ends) e, unnest(awsrel_net_blocks(e.addresses + coalesce(e.public_addresses, '{}'))) block
                cross join lateral (
                    select * from awsrel_detail_net_forwards(inquiry.moment) f
                    where f.address between host(block)::inet and host(broadcast(block))::inet
                    offset 0
                ) f
                union
                select f::awsrel_detail_net_forwards
                from back
                cross join lateral (
                    select * from awsrel_detail_net_forwards(inquiry.moment) f
                    where f.target = (back.step).source offset 0
                ) f
                where awsrel_net_is_stage((back.step).source)
                    and awsrel_net_counts(inquiry, f.source, f.if_unseen, f.row_scope)
                    and f.vpc_id = any(vpc_ids) is not false  -- Other VPCs may use the same private address.
            )
            select step from back
        );
        foreach found_step in array found_steps loop
            steps := steps || found_step;
        end loop;
        hosts := hosts || array(
            select distinct s.source collate "default" from unnest(found_steps) s
            where s.source not like '% %' and s.source <> all(hosts)
        );
    end loop;
    steps := array(select distinct s from unnest(steps) s);
end
$$;

-- The DNS names that lead to a host or to its public addresses.
create function awsrel_net_dns_names(inquiry awsrel_net_inquiry, key text, addresses inet[]) returns text[]
language plpgsql stable as $$
declare
    newest text[] := array[key];
    stages text[] := '{}';
begin
    if addresses <> '{}' then
        stages := array(
            select f.source from awsrel_detail_net_forwards(inquiry.moment) f
            where f.address = any(addresses) and f.source like 'name %'
        );
        newest := newest || stages;
    end if;
    while newest <> '{}' loop
        newest := array(
            select f.source from awsrel_detail_net_forwards(inquiry.moment) f
            where f.target = any(newest) and f.source <> all(stages) and f.why_closed is null
                and split_part(f.source, ' ', 1) = any('{name,stages,mappings}')
        );
        stages := stages || newest;
    end loop;
    if stages = '{}' then
        return stages;
    end if;
    return array(
        select substr(stage, 6) from unnest(stages) stage where stage like 'name %'
        group by stage
        order by stage collate "C"
    );
end
$$;
