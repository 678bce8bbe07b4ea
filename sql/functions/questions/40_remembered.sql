-- What earlier runs saw and has since gone. A reference may spell it in another way than its row did.

-- The name in an ARN, without an IAM path, or a bare name or host; in one spelling.
create function awsrel_loose_name(identifier text) returns text immutable
return btrim(lower(case
    when identifier like 'arn:%' then regexp_replace(identifier, '^arn:[^:]*:iam:.*/|^arn:([^:]*:){4}[^:/]*[:/]', '')
    when identifier like 'dualstack.%' then substr(identifier, 11)
    else identifier
end), '/:*.');

create function awsrel_loose_names(departed awsrel_departed_rows) returns setof text immutable
begin atomic
    select distinct awsrel_loose_name(name collate "default")
    from unnest(departed.aliases || array[departed.own_arn, departed.identifier, departed.cq_id::text] collate "C") name
    where name is not null;
end;

create type awsrel_memory as (name text, node awsrel_node, gone_since timestamptz);

-- The departed rows of some tables that go by some loose names, the latest for each name and place.
-- A row whose table, account or region has left the sync may well still exist, so it is not among them.
create function awsrel_remembered(tables text[], names text[], picked text) returns setof awsrel_memory
language plpgsql stable as $$
#variable_conflict use_column
begin
    return query
    with found as materialized (
        select distinct on (d.table_name, loose, d.account_id, d.region) loose, d.*
        from awsrel_departed_rows d, awsrel_loose_names(d) loose
        where d.table_name collate "default" in (
                select table_name from awsrel_tables where readable and table_name = any(tables)
            )
            and loose in (select unnest(names)) is true
            and not exists (select from awsrel_row(d.table_name collate "default", d.cq_id, picked, false))
        order by d.table_name, loose, d.account_id, d.region, d.run_id desc
    ), synced as materialized (
        select distinct account_id, region
        from awsrel_rows(picked)
        where exists (select from found) and account_id in (select account_id from found)
            and table_name in (select table_name from awsrel_table_facts where role = 'resource')
    )
    select f.loose, owner, f.synced_at
    from found f, awsrel_owner(f.table_name collate "default", f.cq_id, null, picked, true) owner
    where case
        when f.account_id is null then true
        when f.region is null or f.own_arn is not null and awsrel_arn_region(f.own_arn) is null
            then f.account_id in (select account_id from synced)
        else (f.account_id, f.region) in (table synced) is true
    end;
end
$$;

-- The public addresses and delegated zones that DNS records name. No gap notes them, as most are simply someone else's.
create function awsrel_dns_values(picked text)
returns table (row_table text, row_id uuid, name text, target_tables text[]) stable
begin atomic
    select a.row_table collate "default", a.row_id, host(a.address),
           '{aws_ec2_eips, aws_ec2_instances, aws_ec2_network_interfaces}'::text[]
    from (select awsrel_now(picked) as moment offset 0) present, awsrel_addresses(present.moment) a
    -- A private address may be that of another VPC than the departed row's.
    where a.kind = 'record'
        and not a.address <<= any('{10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10}'::inet[])
        and not exists (
            select from awsrel_addresses(present.moment) held
            where held.address = a.address and held.kind in ('public', 'private')
            offset 0
        )
    union all
    select d.row_table collate "default", d.row_id, d.zone_name, '{aws_route53_hosted_zones}'
    from (select awsrel_now(picked) as moment offset 0) present, awsrel_delegations(present.moment) d
    where not exists (
        select from awsrel_rows(picked) zone
        where zone.aliases @> array[d.zone_name collate "C"] and zone.table_name = 'aws_route53_hosted_zones'
        offset 0
    );
end;

-- Each table and loose name that a reference was looked for under, in vain.
create function awsrel_unjoined_names() returns table (table_name text, name text) stable
begin atomic
    select distinct unnest(target_tables), awsrel_loose_name(name)
    from (
        select target_tables, target_name as name from awsrel_row_gaps where target_name is not null
        union
        select target_tables, name from awsrel_dns_values(null)
    ) named;
end;
