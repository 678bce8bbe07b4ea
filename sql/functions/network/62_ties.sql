-- Which VPCs may be joined to which, and so where a front door's private targets may be.
--
-- A tie is what some VPCs have in common: a peering connection, a gateway or an appliance to which they are attached or
-- have routes. What lies beyond a VPN, an appliance or a peered transit gateway is never synced, so all the VPCs that
-- have any of these share the tie `beyond`. So do those with a peering connection whose other end no row gives. If
-- routes are missing, all VPCs share the tie `anywhere`.

create function awsrel_net_is_appliance(gateway text) returns boolean immutable
return gateway like 'eni-%' or gateway like 'i-%';

-- A VPC, and those that a peering connection, a transit gateway or a core network ties to it.
create function awsrel_net_neighbours(inquiry awsrel_net_inquiry, vpc text) returns text[]
language plpgsql stable strict as $$
begin
    return array(
        select vpc
        union
        select other.vpc_id collate "default"
        from (
            select distinct a.gateway_id from awsrel_detail_net_attachments(inquiry.moment) a
            where a.vpc_id = vpc and a.fault is null
        ) own
        cross join lateral (
            select * from awsrel_detail_net_attachments(inquiry.moment) a where a.gateway_id = own.gateway_id offset 0
        ) other
        where other.fault is null
    );
end
$$;

-- Whether a gateway may lead to VPCs that are not known to be attached to it. Only a transit gateway's owner sees all
-- that it is attached to. One of its VPCs may also pass traffic on to another gateway.
create function awsrel_net_may_lead_on(inquiry awsrel_net_inquiry, gateway text) returns boolean
language plpgsql stable as $$
begin
    if gateway like 'pcx-%' then
        -- Without its own row, it is known only to the VPCs that have a route to it. The other may use another way.
        return (
            select count(distinct a.vpc_id) < 2 from awsrel_detail_net_attachments(inquiry.moment) a
            where a.gateway_id = gateway
        );
    elsif gateway not like 'tgw-%' then
        return gateway not like 'igw-%';
    end if;
    return awsrel_net_setting(inquiry, gateway, 'leads_on') is not null or not exists (
        select from awsrel_detail_net_attachments(inquiry.moment) a
        where a.gateway_id = gateway and a.is_seen_by_owner and awsrel_net_unseen(
            inquiry, '{aws_ec2_transit_gateway_attachments}', awsrel_net_account(a.row_scope), null
        ) is null
    ) or exists (
        select
        from awsrel_detail_net_attachments(inquiry.moment) a
        cross join lateral (
            select * from awsrel_detail_net_attachments(inquiry.moment) other where other.vpc_id = a.vpc_id offset 0
        ) other
        where a.gateway_id = gateway and a.fault is null
            and other.gateway_id <> gateway and other.gateway_id !~ '^(igw|pcx)-' and other.fault is null
    );
end
$$;

-- The ties of some VPCs.
create function awsrel_net_ties(inquiry awsrel_net_inquiry, vpc_ids text[]) returns table (vpc text, tie text)
language plpgsql stable as $$
begin
    if awsrel_net_unseen(inquiry, '{aws_ec2_route_tables}', null, null) is not null then
        return query select distinct unnest(vpc_ids), 'anywhere';
        return;
    end if;
    return query
    select distinct unnest(gateway.members), named.tie
    from (
        select a.gateway_id collate "default" as id, array_agg(a.vpc_id collate "default") as members
        from awsrel_detail_net_attachments(inquiry.moment) a
        where a.vpc_id = any(vpc_ids) and a.fault is null and a.gateway_id not like 'igw-%'
        group by 1
        offset 0
    ) gateway
    cross join lateral (
        select case when awsrel_net_may_lead_on(inquiry, gateway.id) then 'beyond' else gateway.id end as tie offset 0
    ) named;
end
$$;

-- Those of some other VPCs that share a tie with a VPC.
create function awsrel_net_tied_to(inquiry awsrel_net_inquiry, own text, others text[]) returns text[]
language plpgsql stable as $$
begin
    return array(
        with ties as materialized (select * from awsrel_net_ties(inquiry, own || others))
        select distinct t.vpc from ties t where t.vpc <> own and t.tie in (select tie from ties where vpc = own)
    );
end
$$;

-- An appliance may send traffic on from an address of its own, so the VPC that it leads to needs no tie for the reply.
create function awsrel_net_has_appliance(inquiry awsrel_net_inquiry, vpc text) returns boolean
language plpgsql stable as $$
begin
    return exists (
        select from awsrel_detail_net_attachments(inquiry.moment) a
        where a.vpc_id = vpc and awsrel_net_is_appliance(a.gateway_id)
    );
end
$$;

-- Some VPCs, among which are all whose front doors may have targets in one VPC. NULL is any.
create function awsrel_net_fronting_vpcs(inquiry awsrel_net_inquiry, own text) returns text[]
language plpgsql stable strict as $$
begin
    if exists (select from awsrel_net_ties(inquiry, array[own]) t where t.tie in ('anywhere', 'beyond')) then
        return null;
    end if;
    return awsrel_net_neighbours(inquiry, own) || array(
        select a.vpc_id collate "default" from awsrel_detail_net_attachments(inquiry.moment) a
        where awsrel_net_is_appliance(a.gateway_id)
    );
end
$$;
