-- awsrel_exposed: everything that the internet can reach, or might.

create type awsrel_net_finding as (
    verdict text, risk text, "table" text, cq_id uuid, identifier text, name text, account_id text, region text,
    protocol text, ports text, services text[], source text, source_ranges text[], except_ranges text[],
    entry_table text, entry_identifier text, entry_name text, entry_ports text, addresses text[], dns_names text[],
    authentication text[], waf text[], unknowns text[], tables_to_sync text[], front_doors jsonb, hops jsonb,
    lasting_identifier text
);

-- The public addresses of a host that has interfaces of its own.
create function awsrel_net_public_addresses(inquiry awsrel_net_inquiry, host awsrel_detail_net_hosts) returns inet[]
language plpgsql stable as $$
begin
    if host.interfaces is null or host.kind in ('data store', 'function') then
        return '{}';
    end if;
    return array(
        select distinct coalesce(i.public_address, i.address) from awsrel_net_interfaces_of(inquiry, host.interfaces) i
        where i.is_public and (i.public_address is not null or family(i.address) = 6)
        order by 1
    );
end
$$;

create function awsrel_net_services(wanted int4multirange) returns text[]
language plpgsql stable as $$
begin
    return array(select s.service from awsrel_net_sensitive_ports s where s.ports && wanted order by s.ports);
end
$$;

-- Wide is anyone, or as many addresses as a /8.
create function awsrel_net_risk(protocol text, is_sensitive boolean, is_wide boolean, is_authenticated boolean)
returns text immutable
return case
    when protocol like 'icmp%' then 'low'
    when is_wide and is_sensitive and not is_authenticated then 'critical'
    when is_wide and is_sensitive then 'high'
    when is_wide and not is_authenticated or is_sensitive then 'medium'
    else 'low'
end;

-- The exposures of the resources that pass the filters, named and put into words, with how many clients each has.
-- What a row has in common with the one before it is not looked up again.
create function awsrel_net_findings(
    inquiry awsrel_net_inquiry, earlier awsrel_net_inquiry, asked int4multirange, in_account text, in_region text,
    tables text[]
) returns table (finding awsrel_net_finding, width numeric)
language plpgsql stable as $$
declare
    exposure record;
    key text;
    host awsrel_detail_net_hosts;
    resource awsrel_resources;
    entry_key text;
    entry_host awsrel_detail_net_hosts;
    entry awsrel_resources;
    fronts text[];
    ports int4multirange;
    entry_ports int4multirange;
    clients nummultirange;
    hops awsrel_net_hop[];
begin
    for exposure in
        select e.*, h as host_row, r as own_resource, exists (
            select from awsrel_detail_net_forwards(inquiry.moment) f
            where f.target = coalesce(e.fronts[1], e.host)
            offset 0
        ) as has_step_to_entry
        from awsrel_net_listed_exposures(inquiry, earlier, asked) e
        left join lateral awsrel_net_host_row(inquiry.moment, e.host) h on true
        left join lateral awsrel_net_own_resource(h.row_table, h.row_id, h.row_group) r on true
    loop
        if exposure.host is distinct from key then
            key := exposure.host;
            host := exposure.host_row;
            resource := exposure.own_resource;
            if resource.identifier is null then  -- Most hosts are named by the joins, which is quicker.
                host := awsrel_net_host(inquiry, key);
                resource := awsrel_net_resource(inquiry, key, host);
            end if;
            finding."table" := resource.table_name;
            finding.cq_id := resource.cq_id;
            finding.identifier := resource.identifier;
            finding.name := resource.name;
            finding.account_id := resource.account_id;
            finding.region := resource.region;
            finding.lasting_identifier := coalesce(
                case when host.kind = 'task' then host.part_of end, resource.identifier
            );
        end if;
        continue when finding.cq_id is null or finding."table" <> all(tables)
            or in_account is not null and finding.account_id is distinct from in_account
            or in_region is not null and finding.region is distinct from in_region;

        if coalesce(exposure.fronts[1], key) is distinct from entry_key then
            entry_key := coalesce(exposure.fronts[1], key);
            entry_host := case when entry_key = key then host else awsrel_net_host(inquiry, entry_key) end;
            entry := case
                when entry_key = key then resource
                else awsrel_net_resource(inquiry, entry_key, entry_host)
            end;
            finding.entry_table := entry.table_name;
            finding.entry_identifier := entry.identifier;
            finding.entry_name := entry.name;
            finding.addresses := awsrel_net_public_addresses(inquiry, entry_host);
            finding.dns_names := case
                when finding.addresses = '{}' and not exposure.has_step_to_entry then '{}'
                else awsrel_net_dns_names(inquiry, entry_key, finding.addresses::inet[])
            end;
        end if;
        if exposure.fronts is distinct from fronts then
            fronts := exposure.fronts;
            finding.front_doors := case when fronts = '{}' then '[]' else awsrel_net_fronts(inquiry, fronts) end;
        end if;
        if exposure.ports is distinct from ports then
            ports := exposure.ports;
            finding.ports := split_part((awsrel_net_list_ports(ports))[1], ' ', 2);
            finding.services := awsrel_net_services(ports);
        end if;
        if exposure.entry_ports is distinct from entry_ports then
            entry_ports := exposure.entry_ports;
            finding.entry_ports := case when entry_ports is not null then awsrel_net_describe_ports(entry_ports) end;
        end if;

        if exposure.clients is distinct from clients or exposure.is_anyone <> (finding.source = 'anyone') then
            clients := exposure.clients;
            if exposure.is_anyone then
                finding.source := 'anyone';
                finding.source_ranges := array_replace(
                    array_replace(exposure.families::text[], '4', '0.0.0.0/0'), '6', '::/0'
                );
                finding.except_ranges := awsrel_net_blocks(
                    awsrel_net_public() * awsrel_net_family(
                        case when cardinality(exposure.families) = 1 then exposure.families[1] end
                    )
                    - clients
                );
                width := 2 ^ 32;
            else
                finding.source := 'ranges';
                finding.source_ranges := awsrel_net_blocks(clients);
                finding.except_ranges := '{}';
                width := awsrel_net_size(clients * awsrel_net_family(4));
            end if;
        end if;
        finding.risk := awsrel_net_risk(
            exposure.protocol, finding.services <> '{}' or host.kind is not distinct from 'data store', width >= 2 ^ 24,
            exposure.authentication <> '{}'
        );

        -- Without child tables any function might be exposed. Those whose policies say so must stand out.
        if exposure.verdict = 'unknown' and host.invited = '{}' then
            finding.risk := 'low';
        end if;

        if exposure.hops is distinct from hops or exposure.verdict::text <> finding.verdict then
            hops := exposure.hops;
            finding.hops := awsrel_net_hops_as_json(hops);
            finding.unknowns := '{}';
            finding.tables_to_sync := '{}';
            if exposure.verdict = 'unknown' then
                finding.unknowns := array(
                    select distinct awsrel_net_sentence(h) from unnest(hops) h where h.verdict = 'unknown' order by 1
                );
                finding.tables_to_sync := awsrel_net_tables_to_sync(inquiry, hops);
            end if;
        end if;
        finding.verdict := exposure.verdict;
        finding.protocol := exposure.protocol;
        finding.authentication := exposure.authentication;
        finding.waf := exposure.waf;
        return next;
    end loop;
end
$$;

-- A row that names no resource, because rows that could name some were not seen.
create function awsrel_net_blind_finding(table_name text, account_id text, region text, detail text)
returns awsrel_net_finding
language plpgsql stable as $$
declare
    hop constant awsrel_net_hop := awsrel_net_hop('unknown', 'table', table_name, detail);
    finding awsrel_net_finding := jsonb_populate_record(null::awsrel_net_finding, '{
        "verdict": "unknown", "services": [], "source_ranges": [], "except_ranges": [], "addresses": [],
        "dns_names": [],
        "authentication": [], "waf": [], "front_doors": []
    }');
begin
    finding."table" := table_name;
    finding.account_id := account_id;
    finding.region := region;
    finding.unknowns := array[awsrel_net_sentence(hop)];
    finding.tables_to_sync := array_remove(array[table_name], null);
    finding.hops := awsrel_net_hops_as_json(array[hop]);
    return finding;
end
$$;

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
language plpgsql stable
-- The search is many small look-ups by key, whose plans must not depend on statistics that may be out of date.
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
set work_mem = '64MB' as $$
declare
    inquiry awsrel_net_inquiry;
    earlier awsrel_net_inquiry;
    asked int4multirange;
    tables text[];
begin
    perform awsrel_net_begin(sync_group);
    in_account := awsrel_account_id(in_account);
    perform awsrel_require_place(in_account, in_region, sync_group);
    asked := awsrel_net_asked_ports(only_protocol, port);
    tables := awsrel_tables_named(in_table);
    inquiry := awsrel_net_inquire(awsrel_now(sync_group), false);
    if only_new then
        perform awsrel_require(
            sync_group is null, 'What is new is known only for the current graph, not for a sync group.'
        );
        perform awsrel_require(
            (awsrel_before()).before_pass is not null,
            'There is no earlier sync to compare with. What is new can be told once `awsrel-pg run` has read two.'
        );
        earlier := awsrel_net_inquire(awsrel_before(), false);
    end if;
    perform awsrel_net_note_absent_tables(inquiry);

    return query
    select f.*
    from (
        select * from awsrel_net_findings(inquiry, earlier, asked, in_account, in_region, tables)
        union all
        select awsrel_net_blind_finding(b.table_name, b.account_id, b.region, b.detail), 0
        from awsrel_net_blind_spots(inquiry) b
        where b.is_grave and (b.account_id = in_account and b.region = in_region) is not false
    ) found
    cross join unnest(array[found.finding]) f
    order by f.verdict, array_position('{critical,high,medium,low}', f.risk), found.width desc, f.account_id, f.region,
             f."table" collate "C", f.identifier collate "C", f.protocol <> 'tcp', f.protocol, f.ports,
             f.entry_identifier collate "C", f.source_ranges, f.authentication, f.waf, f.hops;
end
$$;

comment on function awsrel_exposed_body is
    'What the internet can reach or might, directly or through a front door, the widest and most sensitive first.';
