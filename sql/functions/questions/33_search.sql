-- `find`: every resource that has an address, a host name, a part of a name or some tags.

-- All that the text leads to. An ARN, a URL or an id that names something needs no search through every name.
create function awsrel_search_hits(typed text, in_account text, in_region text, picked text) returns awsrel_hit[]
language plpgsql stable as $$
declare
    words constant text := awsrel_unquoted(typed);
    address constant inet := awsrel_as_address(words);
    hits awsrel_hit[];
begin
    if address is not null then
        return awsrel_address_hits(address, picked) || awsrel_range_hits(address, picked);
    end if;
    hits := awsrel_named_hits(typed, in_account, in_region, picked);
    if words like 'arn:%' then  -- Its forms also match what the resource is a part of.
        hits := array(select h from unnest(hits) h where h.rank = (select min(rank) from unnest(hits)));
    end if;
    if hits = '{}' and words ~ '^arn:|://|-[0-9a-f]{8,17}$'
        and exists (select from awsrel_missing_matches(words, in_account, in_region, null, picked))
    then
        return hits;
    elsif hits = '{}' then
        hits := awsrel_loose_hits(words, picked);
    end if;
    if words like '%*%' or hits <> '{}' and (
        words ~ '^arn:|://|-[0-9a-f]{8,17}$' or exists (select from unnest(hits) where matched_by <> 'name' or rank > 4)
    ) then
        return hits;
    end if;
    return hits || awsrel_glob_hits(case when words like 'arn:%' then '' else '*' end || words || '*', picked);
end
$$;

-- Says what keeps an address from being found.
create function awsrel_note_address(address inet, is_found boolean, picked text) returns void
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    subnets text[];
begin
    if exists (select from awsrel_lacking('addresses') where table_name = 'aws_ec2_network_interfaces') then
        raise notice 'aws_ec2_network_interfaces was not read, so the addresses of most managed services are unknown.';
    end if;
    if not is_found then
        subnets := array(
            select distinct concat(r.name, ' (', a.address, ' in ', a.vpc_id, ')')
            from awsrel_addresses(moment) a
            join awsrel_rows(picked) r on (r.cq_id, r.table_name) = (a.row_id, a.row_table)
            where a.address >>= awsrel_note_address.address and a.row_table = 'aws_ec2_subnets'
        );
        if subnets <> '{}' then
            raise notice 'No synced resource had this address at the time of the sync. It lies in the subnets %.',
                awsrel_some(subnets);
        end if;
    end if;
end
$$;

-- A row's tags. It is a function of its own so that a role that may not read them never plans this query.
create function awsrel_tags_of(of_table text, of_id uuid, moment awsrel_moment) returns jsonb
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
begin
    return coalesce(
        (select t.tags from awsrel_detail_tags(moment) t where t.row_id = of_id and t.row_table = of_table limit 1), '{}'
    );
end
$$;

create function awsrel_search_body(
    words text default null, with_tags text[] default null, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 500
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, type text, account_id text, account_name text, region text,
    state text, tags jsonb, matched_by text, matched text, interface_id text, certain boolean, missing boolean,
    id text, truncated boolean
)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    picked constant text := awsrel_search_body.sync_group;
    moment constant awsrel_moment := awsrel_now(picked);
    account constant text := awsrel_account_id(in_account);
    tables constant text[] := awsrel_tables_named(in_table);
    address constant inet := awsrel_as_address(awsrel_unquoted(words));
    may_read_tags constant boolean := awsrel_may_read_details();
    hits awsrel_hit[];
    listed integer := 0;
    line record;
begin
    perform awsrel_begin(picked), awsrel_require_facts(picked);
    with_tags := nullif(with_tags, '{}');
    perform awsrel_require(
        coalesce(words ~ '[^\s"'']', with_tags is not null or tables is not null),
        'Say what to find: an IP address, a CIDR range, a host name, a part of a name, --tag KEY=VALUE or --table.'
    );
    perform awsrel_require(length(words) <= 4096 is not false, 'A resource is named in at most 4,096 characters.'),
            awsrel_require(max_rows > 0, 'The limit must be at least 1.'),
            awsrel_require(
                not exists (select from unnest(with_tags) tag where tag ~ '^[^=]' is not true),
                'Give a tag as KEY=VALUE, or as KEY for any value.'
            ),
            awsrel_require(
                address is not null or awsrel_unquoted(words) ~ '^(\d+\.){3}\d+(/\d+)?$' is not true,
                format('"%s" is not a valid IP address or range.', awsrel_plain(words))
            ),
            awsrel_require_place(account, in_region, picked);
    if with_tags is not null then
        perform awsrel_require_details();
    elsif not may_read_tags then
        raise notice 'Tags are left out, because this role may not read them. See awsrel_grant_details.';
    end if;

    if words is not null then
        hits := awsrel_search_hits(words, account, in_region, picked);
    elsif with_tags is not null then
        hits := awsrel_tag_hits(with_tags, picked);
    else
        hits := array(
            select row(0, r.table_name, r.cq_id, 'table', null, null, true)::awsrel_hit
            from awsrel_rows(picked) r
            where r.table_name = any(tables)
        );
    end if;
    if address is not null then
        perform awsrel_note_address(address, exists (select from unnest(hits) where matched_by = 'address'), picked);
    end if;

    for line in
        with places as (
            select h.*, r.name, r.account_id, r.region, coalesce(f.role in ('record', 'listing'), false) as is_record
            from unnest(hits) h
            left join lateral (
                select * from awsrel_rows(picked) r where r.cq_id = h.cq_id and r.table_name = h.table_name limit 1
            ) r on true
            left join awsrel_table_facts f on f.table_name = h.table_name
            where awsrel_is_in(r.account_id, r.region, r.own_arn, account, in_region)
                -- Unless a table is asked for, an interface is listed as its owner, and only an exact name finds a record.
                and (tables is not null or not (
                    h.rank = 1 and (h.matched_by = 'address' or h.table_name = 'aws_ec2_network_interfaces')
                    or h.rank >= 20 and f.role in ('part', 'record', 'listing') is true
                ))
                and (tables is null or h.table_name = any(tables) or f.role = 'part' and h.rank < 20)
                and case
                    when words is null or with_tags is null then true
                    else awsrel_has_tags(awsrel_tags_of(h.table_name, h.cq_id, moment), with_tags)
                end
        ), best as (
            -- Several rows can be one resource, so more than the limit are followed to theirs.
            select * from places
            order by rank, is_record, table_name, name collate "C", account_id, region, cq_id
            limit least(max_rows, 100000000) * 10 + 100
        )
        select *, count(*) over () as total
        from (
            select distinct on (owner.key) owner as node, h.rank, h.matched_by, h.matched, h.interface_id, h.is_certain
            from best h, awsrel_owner(h.table_name, h.cq_id, null, picked) owner
            where tables is null or tables && array[h.table_name, owner.table_name]
            order by owner.key, h.rank, h.is_certain desc, owner.rank, owner.table_name collate "C", owner.account_id,
                     owner.cq_id, h.matched, h.interface_id
        ) found
        order by rank, (node).is_record, (node).table_name collate "C", (node).name collate "C", (node).account_id,
                 (node).region, (node).key collate "C"
        limit max_rows
    loop
        select (line.node).table_name, (line.node).cq_id, (line.node).identifier, (line.node).name,
               awsrel_type_name((line.node).table_name), (line.node).account_id,
               awsrel_account_name((line.node).account_id, picked), (line.node).region,
               (
                   select min(s.state) from awsrel_states(moment) s
                   where s.row_id = (line.node).cq_id and s.row_table = (line.node).table_name
               ),
               case when may_read_tags then awsrel_tags_of((line.node).table_name, (line.node).cq_id, moment) end,
               line.matched_by, line.matched, line.interface_id, line.is_certain, (line.node).missing, (line.node).key,
               line.total > max_rows
        into "table", cq_id, identifier, name, type, account_id, account_name, region, state, tags, matched_by, matched,
             interface_id, certain, missing, id, truncated;
        listed := listed + 1;
        return next;
    end loop;
    if truncated then
        perform awsrel_note_cut(format('it lists the first %s resources. Narrow it, or raise --limit', max_rows));
    end if;

    if listed = 0 and address is null and words is not null and with_tags is null then
        return query
        select distinct on (m.key) m.table_name, m.cq_id, m.identifier, m.name, awsrel_type_name(m.table_name),
               m.account_id, awsrel_account_name(m.account_id, picked), m.region, null::text, null::jsonb, 'name',
               m.identifier, null::text, true, true, m.key, false
        from awsrel_missing_matches(awsrel_unquoted(words), account, in_region, tables, picked) m
        order by m.key, m.cq_id
        limit max_rows;
    end if;
end
$$;

comment on function awsrel_search_body is
    'Lists the resources that have an IP address, a host name, a part of a name or some tags.';
