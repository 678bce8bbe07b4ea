-- The rows that have a spelling, an IP address, a host name, a part of a name or some tags.

create type awsrel_hit as (
    rank integer,  -- the lowest is the likeliest
    table_name text,
    cq_id uuid,
    matched_by text,  -- as in awsrel_search
    matched text,
    interface_id text,
    is_certain boolean
);

create function awsrel_is_in(row_account text, row_region text, arn text, in_account text, in_region text)
returns boolean immutable
return (in_account is null or in_account in (row_account, awsrel_arn_account(arn)) is true)
    and (in_region is null or in_region in (row_region, awsrel_arn_region(arn)) is true);

-- The rows with these ARNs and aliases. A table in which an ARN has found a row is not searched for a less likely alias.
create function awsrel_spelled_hits(spellings awsrel_spelling[], picked text) returns awsrel_hit[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    by_arn constant awsrel_hit[] := array(
        select row(s.rank, r.table_name, r.cq_id, 'name', s.spelling, null, true)::awsrel_hit
        from unnest(spellings) s
        cross join lateral (
            select * from awsrel_rows(picked) r
            where hashtext(r.own_arn) = hashtext(s.spelling) and r.own_arn = s.spelling
            offset 0
        ) r
        where s.spelling like 'arn:%' and awsrel_is_in(r.account_id, r.region, r.own_arn, s.account_id, s.region)
    );
begin
    return by_arn || array(
        select row(s.rank, r.table_name, r.cq_id, 'name', s.spelling, null, true)::awsrel_hit
        from (
            select * from unnest(spellings) s
            where s.spelling not like 'arn:%'
                and not exists (select from unnest(by_arn) h where array[h.table_name] = s.tables and h.rank <= s.rank)
            offset 0
        ) s
        cross join lateral (
            select * from awsrel_rows(picked) r where r.aliases @> array[s.spelling] collate "C" offset 0
        ) r
        where (s.tables is null or r.table_name collate "default" = any(s.tables))
            and awsrel_is_in(r.account_id, r.region, r.own_arn, s.account_id, s.region)
    );
end
$$;

-- Replaces each network interface among some hits by what owns it. The interface stays, with rank 1.
create function awsrel_with_owners(hits awsrel_hit[], picked text) returns awsrel_hit[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
begin
    return array(
        select owned.hit
        from unnest(hits) h
        cross join lateral (
            select array(
                select row(0, o.owner_table, o.owner_id, h.matched_by, h.matched, h.interface_id, o.is_certain)::awsrel_hit
                from awsrel_interface_owners(picked) o
                where h.table_name = 'aws_ec2_network_interfaces' and o.interface_id = h.cq_id
                    and exists (select from awsrel_rows(picked) r where (r.cq_id, r.table_name) = (o.owner_id, o.owner_table))
            ) as owners
            offset 0
        ) found
        cross join lateral (
            select owner as hit from unnest(found.owners) owner
            union all
            select row(
                greatest(h.rank, sign(cardinality(found.owners))), h.table_name, h.cq_id, h.matched_by, h.matched,
                h.interface_id, h.is_certain
            )::awsrel_hit
        ) owned
    );
end
$$;

-- What has an address within a range. Rank 0 is what finally owns it. Rank 1 is an interface or an Elastic IP on the way.
create function awsrel_address_hits(wanted inet, picked text) returns awsrel_hit[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    return awsrel_with_owners(array(
        select row(
            (a.distance > min(a.distance) over (partition by a.address, a.vpc_id))::integer,
            a.row_table, a.row_id, 'address', abbrev(a.address), a.interface_id, true
        )::awsrel_hit
        from (
            select a.*, case
                when a.row_table in ('aws_ec2_eips', 'aws_lightsail_static_ips') then 2
                when a.row_table = 'aws_ec2_network_interfaces' then 1
                else 0
            end as distance
            from awsrel_addresses(moment) a
            -- An interface can be given a whole range, as for an instance's pods.
            where a.address && wanted and (a.kind in ('private', 'public') or a.interface_id is not null)
        ) a
    ), picked);
end
$$;

-- The VPCs and subnets that lie within a range, and the DNS records that point into it.
create function awsrel_range_hits(wanted inet, picked text) returns awsrel_hit[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    return array(
        select row(
            case when a.kind = 'range' and network(a.address) = network(wanted) then 0 else 1 end, a.row_table, a.row_id,
            case a.kind when 'range' then 'range' else 'record value' end, abbrev(a.address), null, true
        )::awsrel_hit
        from awsrel_addresses(moment) a
        where a.address <<= wanted and a.kind in ('range', 'record') and a.interface_id is null
    );
end
$$;

-- What has a host name. Rank 0 is its machine or DNS record, and 1 an interface on the way or the record's IPv6 twin.
-- Rank 2 is what is set up to serve it.
create function awsrel_host_hits(wanted text, picked text) returns awsrel_hit[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    return awsrel_with_owners(array(
        select row(
            case
                when h.kind = 'served' then 2
                when h.record_type = 'AAAA' and bool_or(h.record_type = 'A') over (partition by h.zone_id) then 1
                when h.row_table = 'aws_ec2_network_interfaces'
                    and bool_or(h.row_table = 'aws_ec2_instances') over (partition by h.vpc_id) then 1
                else 0
            end,
            h.row_table, h.row_id, 'host name', h.host, null, true
        )::awsrel_hit
        from awsrel_host_names(moment) h
        where h.host = wanted
    ), picked);
end
$$;

-- The same for the closest wildcard, such as *.example.com, that covers a host name.
create function awsrel_wildcard_hits(wanted text, picked text) returns awsrel_hit[]
language plpgsql stable as $$
declare
    hits awsrel_hit[] := '{}';
begin
    while hits = '{}' and wanted like '%.%.%' loop
        wanted := substr(wanted, strpos(wanted, '.') + 1);
        hits := awsrel_host_hits('*.' || wanted, picked);
    end loop;
    return hits;
end
$$;

-- The rows with an alias or a host name that matches a glob, in any case. It reads every row.
create function awsrel_glob_hits(glob text, picked text) returns awsrel_hit[]
language plpgsql stable as $$
declare
    pattern constant text := awsrel_glob(lower(glob));
    moment constant awsrel_moment := awsrel_now(picked);
    -- Looking for the longest run of plain characters in all of a row's aliases at once rules out most rows cheaply.
    needle constant text := coalesce(
        (select run from regexp_split_to_table(lower(glob), '[^a-z0-9./_-]+') run order by length(run) desc limit 1), ''
    );
begin
    return array(
        select row(20, r.table_name, r.cq_id, 'part of a name', found.alias, null, true)::awsrel_hit
        from (
            select * from awsrel_rows(picked) r
            where r.aliases is not null
                and strpos(lower(case when glob like 'arn:%' then r.own_arn else r.name || r.aliases::text end collate "C"), needle) > 0
            offset 0
        ) r
        cross join lateral (
            select alias collate "default"
            from unnest(case when glob like 'arn:%' then array[r.own_arn] else r.name || r.aliases end) alias
            where lower(alias collate "default") like pattern
            limit 1
        ) found
        union all
        select row(20, h.row_table, h.row_id, 'part of a name', h.host, null, true)::awsrel_hit
        from awsrel_host_names(moment) h
        where h.host like pattern and h.row_table <> 'aws_ec2_network_interfaces'
    );
end
$$;

create function awsrel_tag_hits(wanted text[], picked text) returns awsrel_hit[]
language plpgsql stable as $$
begin
    return array(
        select row(30, t.table_name, t.cq_id, 'tag', array_to_string(wanted, ', '), null, true)::awsrel_hit
        from awsrel_tagged_rows(wanted, picked) t
    );
end
$$;
