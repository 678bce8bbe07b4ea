-- What the answers of `reach` and `exposed` share: their checks, their caveats, and how they name resources and hops.

-- Refuses a question that the facts cannot answer yet.
create function awsrel_net_begin(picked text) returns void
language plpgsql stable as $$
begin
    perform awsrel_require_details(), awsrel_begin(picked), awsrel_require_facts(picked);
end
$$;

-- What keeps `exposed` from seeing some resources at all. Those that `is_grave` may hide any kind, and become rows.
create function awsrel_net_blind_spots(inquiry awsrel_net_inquiry)
returns table (table_name text, account_id text, region text, detail text, is_grave boolean, "position" integer) stable
begin atomic
    select t.spellings[1], null, null, case
               when l.reason = 'absent' then 'the table is not synced'
               when l.reason = 'read' then 'the table lacks the columns ' || array_to_string(l.columns, ', ')
               else 'the table is ' || l.reason
           end,
           t.position = 0 or l.reason in ('skipped', 'unreadable'), t.position
    from awsrel_net_entry_tables t
    join awsrel_lacking('network') l on l.table_name = t.spellings[1]
    where (inquiry).lacking ?& t.spellings
    union all
    select d.table_name, d.account_id, d.region, 'the sync looks partial: ' || d.message, true, -1
    from awsrel_sync_doubts(((inquiry).moment).sync_group) d
    where d.table_name is null or exists (select from awsrel_net_entry_tables t where d.table_name = any(t.spellings))
    union all
    select u.row_table collate "default", awsrel_net_account(u.row_scope), null,
           format('%s of its rows do not have the shape that AWS documents', count(*)), true, -1
    from awsrel_unread_rows((inquiry).moment) u
    where u.analysis = 'network'
    group by 1, 2;
end;

create function awsrel_net_note_absent_tables(inquiry awsrel_net_inquiry) returns void
language plpgsql stable as $$
declare
    absent constant text[] := array(
        select b.table_name from awsrel_net_blind_spots(inquiry) b where b.position >= 0 order by b.position
    );
begin
    if absent <> '{}' then
        raise notice 'The internet may reach more, since these tables are not synced or may lack rows: %.',
            awsrel_some(absent);
    end if;
end
$$;

-- The resource that a host's row is.
create function awsrel_net_own_resource(host_table text, host_id uuid, host_group text) returns setof awsrel_resources
stable
begin atomic
    select * from awsrel_resources r
    where r.cq_id = host_id and r.table_name = host_table and r.sync_group = host_group
    limit 1;
end;

-- A host's row in the graph. A bucket behind CloudFront is no host, and is found by its ARN.
create function awsrel_net_resource(inquiry awsrel_net_inquiry, key text, host awsrel_detail_net_hosts)
returns awsrel_resources
language plpgsql stable as $$
declare
    own awsrel_resources;
begin
    if host.host is null then
        select * into own from awsrel_rows((inquiry.moment).sync_group) r
        where hashtext(r.own_arn) = hashtext(key) and r.own_arn = key and r.parent_cq_id is null
        limit 1;
    else
        select * into own from awsrel_net_own_resource(host.row_table, host.row_id, host.row_group);
    end if;
    own.identifier := coalesce(own.identifier, own.own_arn, key);
    return own;
end
$$;

-- A resource's columns, for the JSON that lists front doors.
create function awsrel_net_fronts(inquiry awsrel_net_inquiry, keys text[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_agg(jsonb_build_object(
            'table', r.table_name, 'cq_id', r.cq_id, 'identifier', r.identifier, 'name', r.name,
            'account_id', r.account_id, 'region', r.region
        ) order by position), '[]')
        from unnest(keys) with ordinality k (key, position)
        cross join awsrel_net_resource(inquiry, key, awsrel_net_host(inquiry, key)) r
    );
end
$$;

-- The name in an ARN. A load balancer's ends with a random id.
create function awsrel_net_short_name(id text) returns text immutable
return case
    when id like 'arn:%:loadbalancer/%/%/%' then split_part(id, '/', -2)
    when id like 'arn:%' then split_part(split_part(id, ':', -1), '/', -1)
    else id
end;

create function awsrel_net_hops_as_json(hops awsrel_net_hop[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'verdict', h.verdict, 'step', h.step, 'id', h.id, 'name', awsrel_net_short_name(h.id), 'detail', h.detail
        ))), '[]')
        from unnest(hops) h
    );
end
$$;

-- The tables that would settle some hops. Interfaces that are synced already have no more to tell.
create function awsrel_net_tables_to_sync(inquiry awsrel_net_inquiry, hops awsrel_net_hop[]) returns text[]
language plpgsql stable as $$
begin
    return array(
        select distinct name
        from unnest(hops) h, unnest(h.tables_to_sync) name
        where name <> 'aws_ec2_network_interfaces' or inquiry.lacking ? name
        order by name
    );
end
$$;

create function awsrel_net_sentence(hop awsrel_net_hop) returns text stable
return concat_ws(' ', (hop).step, awsrel_net_short_name((hop).id)) || ': ' || (hop).detail;
