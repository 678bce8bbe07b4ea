-- Implied links: those that no field states, but that follow from the rows. They are never in the edge table.
-- A run keeps each row's half of such a link, and these functions join the halves.

create type awsrel_found as (table_name text, cq_id uuid, named text);

-- The same as `hashed` in awsrel_pg/analyses/implied/readers.py. An index on awsrel_host_names repeats the expression.
create function awsrel_host_key(host text) returns bytea immutable
return substr(sha256(decode(replace(host collate "C", '\', '\\'), 'escape')), 1, 12);

-- The VPCs that one row says it is in. A hosted zone that has any is private.
create function awsrel_vpcs_named_by(row_table text, row_id uuid, picked text) returns setof text stable
begin atomic
    select split_part(e.target_identifier, '/', -1)
    from awsrel_edges(picked) e
    where (e.source_cq_id, e.source_table, e.target_table) = (row_id, row_table, 'aws_ec2_vpcs')
        and e.source_column ilike '%vpc%id' and e.source_column not like 'tags%';
end;

-- The VPCs that a reference's holder is in, as its own row or its parent's says.
create function awsrel_vpcs_of(reference awsrel_implied_references, picked text) returns text[]
language plpgsql stable as $$
begin
    return array(
        select vpc
        from awsrel_row(reference.row_table, reference.row_id, picked, false) r
        cross join lateral (values (r.table_name, r.cq_id), (r.parent_table, r.parent_cq_id)) holder (name, id)
        cross join awsrel_vpcs_named_by(holder.name, holder.id, picked) vpc
    );
end
$$;

-- The VPCs to which a host name is confined, or none if it can be looked up from anywhere.
create function awsrel_vpcs_seeing(name awsrel_host_names, picked text) returns table (vpcs text[]) stable
begin atomic
    select case
        when name.kind = 'record'
            then array(select * from awsrel_vpcs_named_by('aws_route53_hosted_zones', name.zone_id, picked))
        else array_remove(array[name.vpc_id], null)
    end
    offset 0;
end;

-- What a host name leads to, for one holder. As in DNS, a private zone of its VPC answers before a public one, and an
-- exact name before a wildcard. Every record of a weighted or failover set is an answer.
create function awsrel_hosts_meant(reference awsrel_implied_references, moment awsrel_moment)
returns setof awsrel_found
language plpgsql stable as $$
declare
    own_vpcs text[];
    own_record awsrel_host_names;
begin
    if not exists (
        select from awsrel_host_names(moment) h where awsrel_host_key(h.host) in (reference.key, reference.other_key)
    ) then
        return;
    end if;
    own_vpcs := awsrel_vpcs_of(reference, moment.sync_group);
    select * into own_record
    from awsrel_host_names(moment) h
    where (h.row_id, h.row_table, h.kind) = (reference.row_id, reference.row_table, 'record');

    return query
    select row_table collate "default", row_id, null
    from (
        select h.row_table, h.row_id, h.host,
               case
                   when h.zone_id = own_record.zone_id then 1
                   when reference.field = 'alias_target.DNSName' then null  -- an alias stays within its zone
                   when visible.vpcs && own_vpcs then 2
                   when visible.vpcs = '{}' then case h.kind when 'record' then 4 else 6 end
                   -- Many holders, such as a task definition, do not say which VPC they run in.
                   when own_vpcs <> '{}' or reference.is_public then null
                   when split_part(h.row_scope, E'\t', 3) = split_part(reference.row_scope, E'\t', 3) then 4
                   when h.kind = 'record' then 5
               end as preference
        from awsrel_host_names(moment) h
        cross join awsrel_vpcs_seeing(h, moment.sync_group) visible
        where awsrel_host_key(h.host) in (reference.key, reference.other_key)
            and (reference.field = 'alias_target.DNSName' and h.record_type <> own_record.record_type) is not true
        offset 0
    ) answers
    where preference is not null
    order by preference, host like '*%'
    fetch first 1 row with ties;
end
$$;

-- Whether it is a range of IPv4 addresses that an interface hands out, as to Kubernetes pods.
create function awsrel_is_delegated_prefix(a awsrel_addresses) returns boolean immutable
return a.kind = 'range' and a.interface_id is not null and family(a.address) = 4 and masklen(a.address) = 28;

-- The rows that have a private address within the holder's VPC.
create function awsrel_addresses_meant(reference awsrel_implied_references, moment awsrel_moment)
returns setof awsrel_found
language plpgsql stable as $$
declare
    own_vpcs constant text[] := awsrel_vpcs_of(reference, moment.sync_group);
begin
    return query
    with holding as materialized (
        select *, awsrel_is_delegated_prefix(a) as is_delegated
        from awsrel_addresses(moment) a
        where own_vpcs <> '{}' and a.address >>= reference.named::inet
    ), in_vpc as (
        select * from holding where vpc_id = any(own_vpcs) and (kind = 'private' or is_delegated)
    )
    select row_table collate "default", row_id, null from in_vpc
    union
    -- An ECS task gives its interface but not its VPC.
    select row_table, row_id, null from holding
    where kind = 'private' and vpc_id is null and interface_id in (select interface_id from in_vpc);
end
$$;

-- The rows that an ARN, id or name in user data stands for.
create function awsrel_names_meant(reference awsrel_implied_references, picked text) returns setof awsrel_found
language plpgsql stable as $$
begin
    return query
    select r.table_name collate "default", r.cq_id, null
    from awsrel_row(reference.row_table, reference.row_id, picked, false) holder
    cross join lateral (
        select * from awsrel_targets(picked) t
        where hashtext(t.own_arn) = hashtext(reference.named) and t.own_arn = reference.named collate "default"
        union all
        select * from awsrel_targets(picked) t
        where t.aliases @> array[reference.named] collate "C"
            and coalesce(t.table_name::text = any(reference.tables), t.identifier like '%' || reference.named)
        offset 0
    ) r
    where (r.account_id <> coalesce(nullif(reference.account, ''), holder.account_id)
           and reference.account is not null) is not true
        and (r.region <> coalesce(nullif(reference.region, ''), holder.region)
             and reference.region is not null) is not true;
end
$$;

-- The targets that have a holder's key.
create function awsrel_keys_meant(reference awsrel_implied_references, moment awsrel_moment) returns setof awsrel_found
language plpgsql stable as $$
begin
    return query
    select t.row_table collate "default", t.row_id, null
    from awsrel_implied_targets(moment) t
    where t.key = reference.key
        and not exists (select from awsrel_implied_targets(moment) other where other.key = reference.other_key)
        and (t.region is null or t.region = (
            select o.region from awsrel_owner(reference.row_table, reference.row_id, null, moment.sync_group) o
        ));
    if not found and reference.tables is not null then
        return next row(reference.tables[1], encode(reference.key || '\x00000000', 'hex')::uuid, reference.named::text)
            ::awsrel_found;
    end if;
end
$$;

-- The rows that one implied reference leads to. Only a rule that is met has its queries planned.
create function awsrel_rows_meant(reference awsrel_implied_references, moment awsrel_moment) returns setof awsrel_found
language plpgsql stable rows 1 as $$
begin
    case reference.rule
        when 'host_name' then return query select * from awsrel_hosts_meant(reference, moment);
        when 'private_address' then return query select * from awsrel_addresses_meant(reference, moment);
        when 'user_data' then return query select * from awsrel_names_meant(reference, moment.sync_group);
        else return query select * from awsrel_keys_meant(reference, moment);
    end case;
end
$$;

-- The implied references that could lead to a row. awsrel_rows_meant says which of them do.
-- Each OFFSET 0 keeps the planner from reading all the references where one look-up will do.
create function awsrel_references_near(target awsrel_member, moment awsrel_moment)
returns setof awsrel_implied_references stable
begin atomic
    select r.*
    from awsrel_implied_targets(moment) t
    cross join lateral (select * from awsrel_implied_references(moment) r where r.key = t.key offset 0) r
    where t.row_id = target.cq_id
    union all
    select r.*
    from awsrel_host_names(moment) h
    cross join awsrel_vpcs_seeing(h, moment.sync_group) visible
    cross join lateral (
        select * from awsrel_implied_references(moment) r
        where (r.key = awsrel_host_key(h.host) or r.rule = 'host_name' and r.other_key = awsrel_host_key(h.host))
            -- Each environment's private zone often has the same names, so rule out the other VPCs' holders early.
            and (visible.vpcs = '{}'
                or (nullif(awsrel_vpcs_of(r, moment.sync_group), '{}') && visible.vpcs) is not false)
        offset 0
    ) r
    where h.row_id = target.cq_id
    union all
    select r.*
    from awsrel_addresses(moment) a
    -- An IPv4 prefix that is delegated to an interface has 16 addresses.
    cross join generate_series(0, case when a.kind = 'private' then 0 else 15 end) step
    cross join lateral (
        select * from awsrel_implied_references(moment) r where r.named = host(network(a.address)::inet + step) offset 0
    ) r
    where a.row_id = target.cq_id and (a.kind = 'private' or awsrel_is_delegated_prefix(a))
    union all
    select r.*
    from awsrel_resources own
    cross join lateral (
        select * from awsrel_implied_references(moment) r
        where r.named = any(own.aliases || (own.own_arn collate "C")) and r.rule = 'user_data'
        offset 0
    ) r
    where (own.cq_id, own.table_name) = (target.cq_id, target.table_name)
        and exists (select from awsrel_implied_references r where r.named is not null and r.rule = 'user_data');
end;

-- A link as seen from the resource at `key`. Where `meaning` is NULL, the field gives it.
create type awsrel_end as (
    key text, direction text, source_table text, source_column text, far_table text, far_id uuid, named text,
    meaning text, supplies text, implied text
);

-- The links between network interfaces and what owns them. An instance's own fields give edges to its interfaces.
create function awsrel_interface_ends(gathered awsrel_gathered, picked text) returns awsrel_end[]
language plpgsql stable as $$
declare
    -- Few rows can be either end, and it is much quicker to rule the others out first.
    candidates constant awsrel_member[] := array(
        select m
        from unnest(gathered.members) m
        where m.table_name = 'aws_ec2_network_interfaces' or m.table_name <> 'aws_ec2_instances' and (
            exists (select from awsrel_interface_claims c where c.row_id = m.cq_id offset 0)
            or m.cq_id in (
                select (r).cq_id from (select unnest(gathered.referrers) as r) referrers
                where ((r).source_table, (r).source_column) = ('aws_ec2_network_interfaces', 'description')
            )
        )
    );
begin
    if candidates = '{}' then
        return '{}';
    end if;
    return array(
        select distinct row(
            m.key, o.direction, o.source_table, o.field, o.far_table, o.far_id, null, 'uses',
            -- An interface that several functions share outlasts each of them.
            case when not exists (
                select from awsrel_interface_owners(picked) other
                where other.interface_id = o.interface_id and other.owner_id <> o.owner_id
            ) then 'owns' end,
            'interface_owner'
        )::awsrel_end
        from unnest(candidates) m
        cross join lateral (
            select *,
                   case field when 'description' then 'aws_ec2_network_interfaces' else owner_table end as source_table
            from (
                select *, 'incoming' as direction, owner_table as far_table, owner_id as far_id
                from awsrel_interface_owners(picked)
                where m.table_name = 'aws_ec2_network_interfaces' and interface_id = m.cq_id
                union all
                select *, 'outgoing', 'aws_ec2_network_interfaces', interface_id
                from awsrel_interface_owners(picked)
                where (owner_id, owner_table) = (m.cq_id, m.table_name)
            ) owned
            where owner_table <> 'aws_ec2_instances'
            offset 0
        ) o
    );
end
$$;

-- Rows of one table, and patterns for the fields whose references are wanted.
create type awsrel_holders as (members awsrel_member[], patterns text[]);

-- The implied references that the holders have, and those that lead to the targets.
-- This and the functions above rely on the planner settings of awsrel_step.
create function awsrel_implied_ends(holders awsrel_holders[], targets awsrel_member[], picked text)
returns awsrel_end[]
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    return array(
        select row(
            m.key, 'outgoing', r.row_table, r.field, meant.table_name, meant.cq_id, meant.named, null, null, r.rule
        )::awsrel_end
        from unnest(holders) h
        cross join unnest(h.members) m
        cross join lateral (
            select * from awsrel_implied_references(moment) r
            where (r.row_id, r.row_table) = (m.cq_id, m.table_name) and r.field like any(h.patterns)
            offset 0
        ) r
        cross join awsrel_rows_meant(r, moment) meant
        union
        select row(m.key, 'incoming', r.row_table, r.field, r.row_table, r.row_id, null, null, null, r.rule)::awsrel_end
        from unnest(targets) m
        cross join lateral (select * from awsrel_references_near(m, moment) offset 0) r
        cross join awsrel_rows_meant(r, moment) meant
        where (meant.table_name, meant.cq_id) = (m.table_name, m.cq_id)
    );
end
$$;
