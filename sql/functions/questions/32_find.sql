-- From what people type to one resource.

-- An account's id, given that or its name.
create function awsrel_account_id(typed text) returns text stable
return case when typed ~ '^\d{12}$' then typed else coalesce(
    (select min(account) from awsrel_account_names where lower(name) = lower(typed) having count(distinct account) = 1),
    typed
) end;

-- A bare id, or a bucket's ARN, does not say where its resource was.
create function awsrel_may_be_in(node awsrel_node, in_account text, in_region text) returns boolean immutable
return (node.account_id <> in_account or node.region <> in_region) is not true;

-- The rows that the text names outright: by their ARN, an alias, a form of either, a host name or an address.
create function awsrel_named_hits(typed text, in_account text, in_region text, picked text) returns awsrel_hit[]
language plpgsql stable as $$
declare
    words constant text := awsrel_unquoted(typed);
    address constant inet := awsrel_as_address(words);
    spellings awsrel_spelling[];
    hits awsrel_hit[] := awsrel_spelled_hits(
        array[
            row(3, typed, null, in_account, in_region), row(4, nullif(words, typed), null, in_account, in_region)
        ]::awsrel_spelling[],
        picked
    );
begin
    if address is not null then
        return hits || case
            when address = host(address)::inet then awsrel_address_hits(address, picked)
            else array(select h from unnest(awsrel_range_hits(address, picked)) h where h.rank = 0)
        end;
    elsif words ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then
        return hits || array(
            select row(5, r.table_name, r.cq_id, 'name', words, null, true)::awsrel_hit
            from awsrel_rows(picked) r
            where r.cq_id = words::uuid
        );
    elsif words !~ '[.:]' or words like 'arn:%' and hits <> '{}' then
        return hits;
    end if;
    spellings := awsrel_other_spellings(words);
    if awsrel_is_plain_host(spellings) then
        hits := hits || awsrel_host_hits(awsrel_host_in(words), picked);
    end if;
    return hits || awsrel_spelled_hits(spellings, picked);
end
$$;

-- The rows that the text may mean if it names none outright. Each way is tried only if those before it find nothing.
create function awsrel_loose_hits(words text, picked text) returns awsrel_hit[]
language plpgsql stable as $$
declare
    hits awsrel_hit[] := awsrel_spelled_hits(awsrel_shorter_names(words), picked);
begin
    if hits = '{}' and words not like '%*%' and awsrel_is_plain_host(awsrel_other_spellings(words)) then
        hits := awsrel_wildcard_hits(awsrel_host_in(words), picked);
    end if;
    if hits = '{}' and words ~ '^[^=]+=' and words !~ '^arn:|://' and awsrel_may_read_details()
        and exists (select from awsrel_derivation)
    then
        hits := awsrel_tag_hits(array[words], picked);
    end if;
    -- A part of a name counts only with `*`, or the name of something deleted would mean a longer one that is not.
    if hits = '{}' and words like '%*%' then
        hits := awsrel_glob_hits(words, picked);
    end if;
    return hits;
end
$$;

-- The resources of the best hits that pass the filters.
create function awsrel_best(
    hits awsrel_hit[], words text, in_account text, in_region text, tables text[], picked text
)
returns setof awsrel_node
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    prefix constant text := substring(words from '^(.+)-[0-9a-f]{8,17}$');
begin
    return query
    with ranked as (
        -- A record may repeat a resource's name, a tag its id, and a longer name may end with it.
        -- A zone's NS and SOA records repeat the zone's name.
        select owner as node, rank() over (
            order by h.rank, owner.is_record, h.table_name = 'aws_route53_hosted_zone_resource_record_sets',
                     not exists (
                         select from awsrel_table_facts t
                         where t.table_name = h.table_name and prefix = any(t.id_prefixes)
                             and right(owner.key, length(words)) = words
                     ),
                     right(h.name, length(words) + 1) = '/' || words is true
        ) as place
        from (
            select h.*, r.name
            from unnest(hits) h
            cross join lateral (
                select * from awsrel_rows(picked) r where r.cq_id = h.cq_id and r.table_name = h.table_name limit 1
            ) r
            where awsrel_is_in(r.account_id, r.region, r.own_arn, in_account, in_region)
            offset 0
        ) h
        cross join awsrel_owner(h.table_name, h.cq_id, null, picked) owner
        where tables is null or tables && array[h.table_name, owner.table_name]
    )
    select distinct on ((node).key) (node).*
    from ranked
    where place = 1
    order by (node).key, (node).rank, (node).table_name collate "C", (node).account_id, (node).region, (node).cq_id;
end
$$;

-- A hash of the end of an identifier, as in the index awsrel_row_gaps_by_last_word.
create function awsrel_last_word(identifier text) returns integer immutable
return hashtext(split_part(translate(rtrim(identifier, ':*'), ':', '/'), '/', -1));

-- The resources with no row that edges name. Only an identifier is known of one, and a name is the end of it.
create function awsrel_missing_matches(words text, in_account text, in_region text, tables text[], picked text)
returns setof awsrel_node
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    row_id constant uuid := case when words ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then words end;
    spellings constant awsrel_spelling[] :=
        row(0, words, null, null, null)::awsrel_spelling || awsrel_other_spellings(words);
    ids uuid[];
begin
    if exists (select from awsrel_derivation) then
        ids := row_id || array(
            select distinct e.target_cq_id
            from unnest(spellings) s
            cross join lateral (
                select * from awsrel_row_gaps g
                where g.has_edge and awsrel_last_word(g.target_name) = awsrel_last_word(s.spelling)
                    and right(g.target_name, length(s.spelling)) = s.spelling
                offset 0
            ) g
            cross join lateral (
                select e.target_cq_id from awsrel_edges(picked) e
                where (e.source_cq_id, e.source_table, e.target_identifier) = (g.source_cq_id, g.source_table, g.target_name)
                offset 0
            ) e
        );
    else  -- Between an upgrade and the next run, the gaps have no names.
        ids := row_id || array(
            select distinct e.target_cq_id from awsrel_edges(picked) e
            where awsrel_last_word(e.target_identifier) in (select awsrel_last_word(spelling) from unnest(spellings))
        );
    end if;
    return query
    select owner.*
    from (
        select e.target_table, e.target_cq_id, min(e.target_identifier) as named
        from unnest(ids) id, lateral (select * from awsrel_edges(picked) e where e.target_cq_id = id offset 0) e
        group by 1, 2
    ) e
    cross join awsrel_owner(e.target_table, e.target_cq_id, e.named, picked) owner
    cross join lateral (
        select from unnest(spellings) s
        where e.target_cq_id = row_id
            or right(':' || e.named, length(s.spelling) + 1) in (':' || s.spelling, '/' || s.spelling)
                and (s.tables is null or e.target_table = any(s.tables))
                and awsrel_may_be_in(owner, s.account_id, s.region)
        limit 1
    ) fits
    where owner.missing and awsrel_may_be_in(owner, in_account, in_region)
        and (tables is null or e.target_table = any(tables))
    order by owner.key, e.target_cq_id;
end
$$;

-- The resources that best match the text. One without a row comes once for each id that edges give it.
create function awsrel_matches(typed text, in_account text, in_region text, in_table text, picked text)
returns setof awsrel_node
language plpgsql stable as $$
declare
    tables constant text[] := awsrel_tables_named(in_table);
    account constant text := awsrel_account_id(in_account);
    words constant text := awsrel_unquoted(typed);
begin
    return query
    select * from awsrel_best(awsrel_named_hits(typed, account, in_region, picked), words, account, in_region, tables, picked);
    if not found then
        return query select * from awsrel_missing_matches(words, account, in_region, tables, picked);
    end if;
    if not found then
        return query select * from awsrel_best(awsrel_loose_hits(words, picked), words, account, in_region, tables, picked);
    end if;
end
$$;

-- Resources whose names hold a third of the text, ranked by how many of its three-letter runs they share.
create function awsrel_near(typed text, picked text) returns setof awsrel_node
language plpgsql stable as $$
declare
    words text := left(lower(regexp_replace(
        awsrel_unquoted(typed), '^arn:.*[:/](?=.)', ''
    )), 200);
    third integer := greatest(2, length(words) / 3);
    runs text[] := array(select substr('  ' || words || ' ', i, 3) from generate_series(1, length(words) + 1) i);
begin
    return query
    with names as (
        select alias, min(r.cq_id || r.table_name) as example
        from awsrel_rows(picked) r, unnest(r.aliases) alias
        where strpos(lower(alias), left(words, third)) > 0 or strpos(lower(alias), right(words, third)) > 0
            or strpos(lower(alias), substr(words, third + 1, third)) > 0
        group by alias
    ), scored as (
        select n.*, shared / greatest(cardinality(runs), sqrt(cardinality(runs) * (length(alias) + 1))) as score
        from names n
        cross join lateral (
            select count(*) as shared from unnest(runs) run where strpos('  ' || lower(alias) || ' ', run) > 0
        ) s
        order by score desc, alias
        limit 5
    )
    select (node).*
    from (
        select owner as node, s.score
        from scored s,
             awsrel_owner(substr(s.example, 37) collate "default", left(s.example, 36)::uuid, null, picked) owner
        where s.score >= 0.33
    ) near
    group by node
    order by max(score) desc, (node).key;
end
$$;

-- The lines of a message that lists resources. A name, account or region is left out if the identifier shows it.
create function awsrel_listing(nodes awsrel_node[]) returns text stable
return (
    select string_agg(
        E'\n  ' || awsrel_plain(concat_ws(
            '  ', n.table_name, case when strpos(n.identifier, n.name) = 0 then n.name end,
            coalesce(
                awsrel_account_name(n.account_id, null) || ' (' || n.account_id || ')',
                case when strpos(n.identifier, n.account_id) = 0 then n.account_id end
            ),
            case when strpos(n.identifier, n.region) = 0 then n.region end,
            n.identifier,
            case when n.key = n.table_name || '/' || n.cq_id and n.identifier <> n.cq_id::text then n.cq_id end
        )),
        '' order by n.ordinality
    )
    from unnest(nodes[:20]) with ordinality n
) || case when cardinality(nodes) > 20 then E'\n  and ' || (cardinality(nodes) - 20)::text || ' more' else '' end;

-- The one resource that the text names, or a refusal. `lenient` drops the filters that would leave nothing.
create function awsrel_resolve(
    typed text, in_account text, in_region text, in_table text, picked text, lenient boolean default false
)
returns awsrel_node[]
language plpgsql stable as $$
declare
    -- A URL can hold a password.
    shown text := awsrel_plain(regexp_replace(btrim(typed), '(?<=://)[^/]*@', ''));
    filters record;
    nodes awsrel_node[];
    choices awsrel_node[];
begin
    perform awsrel_require(typed ~ '[^\s"'']', 'Name a resource by its ARN, id, name, URL, host name or IP address.'),
            awsrel_require(length(typed) <= 4096, 'A resource is named in at most 4,096 characters.');
    for filters in
        select a, r, t
        from (values
            (1, in_account, in_region, in_table), (2, in_account, in_region, null), (3, in_account, null, in_table),
            (4, in_account, null, null), (5, null, null, null)
        ) f (place, a, r, t)
        where place = 1 or lenient
        group by a, r, t
        order by min(place)
    loop
        nodes := array(select m from awsrel_matches(typed, filters.a, filters.r, filters.t, picked) m);
        exit when nodes <> '{}';
    end loop;

    if nodes = '{}' then
        if num_nonnulls(in_account, in_region, in_table) > 0 then
            choices := array(select m from awsrel_matches(typed, null, null, null, picked) m);
            perform awsrel_require(choices = '{}', format(
                'No resource matches "%s" in that account, region or table. Elsewhere it matches:%s',
                shown, awsrel_listing(choices)
            ));
        end if;
        perform awsrel_require(false, format('No resource matches "%s". %s', shown, coalesce(
            'Did you mean one of these?' || awsrel_listing(array(select n from awsrel_near(shown, picked) n)),
            'Check the spelling, and that its table and account are synced.'
        )));
    end if;

    if (select count(distinct key) > 1 from unnest(nodes)) then
        choices := array(
            select n from (select distinct on (key) * from unnest(nodes)) u, lateral (select u::awsrel_node as n) one
            order by u.table_name collate "C", u.account_id, u.region, u.key collate "C"
        );
        perform awsrel_require(false, format(
            '"%s" matches %s resources. Give the ARN or id, or narrow it with --account, --region or --table:%s',
            shown, cardinality(choices), awsrel_listing(choices)
        ));
    end if;
    if awsrel_host_in(awsrel_unquoted(typed)) is not null and (nodes[1]).table_name like '%\_record\_sets' then
        raise notice '"%" is taken as the DNS record %. `find` lists what else has that name, and --table picks another.',
            shown, awsrel_plain((nodes[1]).name);
    end if;
    if (nodes[1]).missing then
        raise notice '% has no row: it is gone or not synced. References to it by a bare name are not seen.',
            awsrel_plain((nodes[1]).identifier);
    end if;
    return nodes;
end
$$;

-- Every resource that the text could name.
create function awsrel_find_body(
    resource text, in_account text default null, in_region text default null, in_table text default null,
    sync_group text default null
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, id text
)
language plpgsql stable as $$
begin
    perform awsrel_begin(sync_group);
    return query
    select distinct on (m.key) m.table_name, m.cq_id, m.identifier, m.name, m.account_id, m.region, m.missing, m.key
    from awsrel_matches(left(resource, 4096), in_account, in_region, in_table, sync_group) m
    order by m.key, m.cq_id;
end
$$;

comment on function awsrel_find_body is 'Every resource that the text could name.';
