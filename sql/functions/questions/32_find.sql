-- From what people type to one resource.

-- What the text may stand for, likeliest first. A form that names a table, account or region is held to them.
create function awsrel_spellings(typed text)
returns table (rank integer, spelling text, tables text, account_id text, region text) immutable
begin atomic
    with clean (words) as (
        select regexp_replace(
            typed, '^[\s"''`\u00a0\u2018-\u201d\ufeff]+|[\s"''`,\u00a0\u2018-\u201d]+$', '', 'g'
        )
    ), url (address) as (
        -- Without its scheme, user, port and query, and with the host as DNS compares it.
        select lower(part[1]) || coalesce(part[2], '')
        from clean, regexp_match(
            words,
            '^(?:[\w:+.-]+://)?(?:[^/]*@)?(?:dualstack\.)?((?:[\w*-]+\.)+[\w-]+)\.?(?::\d+)?(/[^?#]*)?(?:[?#].*)?$', 'i'
        ) part
        where part is not null
    ), formed (spelling, tables, account_id, region) as (
        select regexp_replace(words, form.pattern, form.spelling), form.tables,
               nullif(regexp_replace(words, form.pattern, form.account_id), ''),
               nullif(regexp_replace(words, form.pattern, form.region), '')
        from (table clean union table url) texts
        join (values
            ('^(arn:[^:]+:logs:[^:]+:\d+:log-group:[^:]+).*$', '\1:*', '%', '', ''),
            ('^(arn:[^:]+:logs:[^:]+:\d+:log-group:[^:]+):.*$', '\1', '%', '', ''),
            ('^(arn:[^:]+:s3:::[^/]+)/.*$', '\1', '%', '', ''),
            ('^(arn:[^:]+:dynamodb:[^/]+/[^/]+)/(?:index/.*|\*)$', '\1', '%', '', ''),
            ('^(arn:[^:]+:lambda:.+:function:[^:]+):(\d+|\$LATEST|\*)$', '\1', '%', '', ''),
            ('^(arn:[^:]+:secretsmanager:.+:secret:[^:]+):.*$', '\1', '%', '', ''),
            ('^arn:[^:]+:secretsmanager:([^:]+):(\d+):secret:([^:]+).*$', '\3', 'aws_secretsmanager_secrets', '\2', '\1'),
            ('^arn:[^:]+:ssm:([^:]+):(\d+):parameter(/.+)$', '\3', 'aws_ssm_parameters', '\2', '\1'),
            ('^arn:[^:]+:ssm:([^:]+):(\d+):parameter/([^/]+)$', '\3', 'aws_ssm_parameters', '\2', '\1'),
            ('^arn:[^:]+:sts::(\d+):assumed-role/([^/]+)/.*$', '\2', 'aws_iam_roles', '\1', ''),
            ('^arn:[^:]+:ec2:[^/]+/([a-z-]+-[0-9a-f]{8,17})$', '\1', 'aws_ec2_%', '', ''),
            ('^[sS]3[an]?://([^/]+).*$', '\1', 'aws_s3_buckets', '', ''),
            ('^([^/]+)\.s3(?:[.-][a-z0-9-]+)*\.amazonaws\.com(?:\.cn)?(?:/.*)?$', '\1', 'aws_s3_buckets', '', ''),
            ('^s3(?:[.-][a-z0-9-]+)*\.amazonaws\.com(?:\.cn)?/([^/]+).*$', '\1', 'aws_s3_buckets', '', ''),
            ('^sqs(?:-fips)?\.([a-z0-9-]+)\.[^/]+/(\d+)/([^/]+)/?$', '\3', 'aws_sqs_queues', '\2', '\1'),
            ('^([a-z0-9-]+)\.queue\.[^/]+/(\d+)/([^/]+)/?$', '\3', 'aws_sqs_queues', '\2', '\1'),
            ('^queue\.amazonaws\.com/(\d+)/([^/]+)/?$', '\2', 'aws_sqs_queues', '\1', 'us-east-1'),
            ('^(\d+)\.dkr\.ecr\.([a-z0-9-]+)\.[^/]+/([^:@]+).*$', '\3', 'aws_ecr_repositories', '\1', '\2'),
            ('^(\w+)\.execute-api\.([a-z0-9-]+)\..*$', '\1', 'aws_apigateway%apis', '', '\2')
        ) form (pattern, spelling, tables, account_id, region) on words ~ form.pattern
    )
    select 1, typed, '%', null, null
    union all
    select 2, words, '%', null, null from clean
    union all
    select 3, * from formed
    union all
    -- s3://www.example.com is a bucket or nothing, though a DNS record has that name.
    select 4, spelling, '%', null, null
    from url, split_part(address, '/', 1) host, unnest(array[host, host || '.', 'https://' || host || '/']) spelling
    where not exists (select from formed);
end;

create function awsrel_is_in(row_account text, row_region text, arn text, in_account text, in_region text)
returns boolean immutable
return (in_account is null or in_account in (row_account, awsrel_arn_account(arn)) is true)
    and (in_region is null or in_region in (row_region, awsrel_arn_region(arn)) is true);

-- A bare id, or a bucket's ARN, does not say where its resource was.
create function awsrel_may_be_in(node awsrel_node, in_account text, in_region text) returns boolean immutable
return (node.account_id <> in_account or node.region <> in_region) is not true;

-- The resources that best match the text. One without a row comes once for each id that edges give it.
create function awsrel_matches(typed text, in_account text, in_region text, in_table text, picked text)
returns setof awsrel_node
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    tables text[] := array[in_table, 'aws_' || in_table];
    words text := (select spelling from awsrel_spellings(typed) where rank = 2);
    row_id uuid := case when words ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then words end;
    prefix text := substring(words from '^(.+)-[0-9a-f]{8,17}$');
begin
    return query
    with found as (
        select s.rank, r.table_name, r.cq_id, r.account_id, r.region, r.own_arn, r.name
        from (
            select min(rank) as rank, spelling, s.tables, account_id, region from awsrel_spellings(typed) s
            group by 2, 3, 4, 5
        ) s
        cross join lateral (
            select * from awsrel_rows(picked) r where hashtext(r.own_arn) = hashtext(s.spelling) and r.own_arn = s.spelling
            union all
            select * from awsrel_rows(picked) r
            where s.spelling not like 'arn:%' and r.aliases @> array[s.spelling] collate "C"
            offset 0
        ) r
        where r.table_name like s.tables and awsrel_is_in(r.account_id, r.region, r.own_arn, s.account_id, s.region)
        union all
        select 5, r.table_name, r.cq_id, r.account_id, r.region, r.own_arn, r.name
        from awsrel_rows(picked) r
        where r.cq_id = row_id
    ), ranked as (
        -- A record may repeat a resource's name, a tag its id, and a longer name may end with it.
        select owner as node, rank() over (
            order by f.rank, owner.is_record,
                     not exists (
                         select from awsrel_table_facts t
                         where t.table_name = f.table_name collate "default" and prefix = any(t.id_prefixes)
                             and right(owner.key, length(words)) = words
                     ),
                     right(f.name, length(words) + 1) = '/' || words is true
        ) as place
        from (select * from found where awsrel_is_in(account_id, region, own_arn, in_account, in_region) offset 0) f
        cross join awsrel_owner(f.table_name collate "default", f.cq_id, null, picked) owner
        where in_table is null or tables && array[f.table_name collate "default", owner.table_name]
    )
    select distinct on ((node).key) (node).*
    from ranked
    where place = 1
    order by (node).key, (node).rank, (node).table_name collate "C", (node).account_id, (node).region, (node).cq_id;
    if found then
        return;
    end if;

    -- Only an identifier is known of what has no row, and a name is the end of it.
    return query
    with spellings as materialized (
        select distinct s.spelling, s.tables, s.account_id, s.region from awsrel_spellings(typed) s
    )
    select owner.*
    from (
        select e.target_table, e.target_cq_id, min(e.target_identifier) as named
        from awsrel_edges(picked) e
        where e.target_cq_id = row_id or e.target_identifier like any(array(
            select '%' || regexp_replace(s.spelling, '[\\%_]', '\\\&', 'g') from spellings s
        ))
        group by 1, 2
    ) e
    cross join awsrel_owner(e.target_table, e.target_cq_id, e.named, picked) owner
    cross join lateral (
        select from spellings s
        where e.target_cq_id = row_id
            or right(':' || e.named, length(s.spelling) + 1) in (':' || s.spelling, '/' || s.spelling)
                and e.target_table like s.tables and awsrel_may_be_in(owner, s.account_id, s.region)
        limit 1
    ) fits
    where owner.missing and awsrel_may_be_in(owner, in_account, in_region)
        and (in_table is null or e.target_table = any(tables))
    order by owner.key, e.target_cq_id;
end
$$;

-- Resources whose names hold a third of the text, ranked by how many of its three-letter runs they share.
create function awsrel_near(typed text, picked text) returns setof awsrel_node
language plpgsql stable as $$
declare
    words text := left(lower(regexp_replace(
        (select spelling from awsrel_spellings(typed) where rank = 2), '^arn:.*[:/](?=.)', ''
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

-- The lines of a message that lists resources.
create function awsrel_listing(nodes awsrel_node[]) returns text stable
return (
    select string_agg(
        E'\n  ' || awsrel_plain(concat_ws(
            '  ', n.table_name, n.account_id, n.region, n.identifier,
            case when n.identifier not like '%' || n.name then '(' || n.name || ')' end,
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
    perform awsrel_require(typed ~ '[^\s"'']', 'Name a resource by its ARN, id, name, URL or host name.'),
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
