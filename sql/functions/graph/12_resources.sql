-- From synced rows to resources. One resource can have several rows: each account and table that lists it has one,
-- and so has each of its parts. Everywhere in the SQL, `picked` is a sync group, or NULL for the current graph.
-- The SQL functions here are inlined into their callers, and BEGIN ATOMIC binds their names whatever the search_path.

create type awsrel_node as (
    key text,  -- the same for all rows of one resource
    table_name text,
    cq_id uuid,
    identifier text,
    name text,
    account_id text,
    region text,
    missing boolean,  -- edges name it, but it has no row
    is_record boolean,
    rank integer,  -- the row with the lowest stands for the resource
    lasting_key text  -- the same in every sync, even with random ids
);

-- The rows of the graph. awsrel_all_edges repeats this condition, because PostgreSQL does not inline a boolean function
-- that has a subquery, and a set-returning one would add a join to every query.
create function awsrel_rows(picked text) returns setof awsrel_resources stable
begin atomic
    select *
    from awsrel_resources r
    where r.sync_group = picked or picked is null and not exists (
        select from awsrel_groups g
        where g.superseded
            and (g.sync_group, g.source_name, g.account_id)
                = (r.sync_group, coalesce(r.source_name, ''), coalesce(r.account_id, ''))
    );
end;

-- The rows that an edge can reach: a reference leaves its group for the accounts that the group does not hold.
create function awsrel_targets(picked text) returns setof awsrel_resources stable
begin atomic
    select * from awsrel_rows(picked)
    union all
    select *
    from awsrel_rows(null) r
    where picked is not null
        and not exists (
            select from awsrel_groups g where g.sync_group = picked and g.account_id = coalesce(r.account_id, '')
        )
        and not exists (
            select from awsrel_groups g where g.sync_group = picked and g.source_name = coalesce(r.source_name, '')
        );
end;

create type awsrel_edge as (
    sync_group text, source_table text, source_cq_id uuid, source_column text, relationship_type text,
    target_table text, target_cq_id uuid, target_identifier text, source_account_id text
);

create function awsrel_all_edges(picked text) returns setof awsrel_edge stable
begin atomic
    select e._cq_sync_group_id, e.source_table, e.source_cq_id, e.source_column, e.relationship_type,
           e.target_table, e.target_cq_id, e.target_identifier, e.source_account_id
    from aws_resource_relationships e
    where e._cq_sync_group_id = picked or picked is null and not exists (
        select from awsrel_groups g
        where g.superseded
            and (g.sync_group, g.source_name, g.account_id)
                = (e._cq_sync_group_id, coalesce(e._cq_source_name, ''), coalesce(e.source_account_id, ''))
    );
end;

-- The edges between resources. Being in the same account or region does not connect two of them.
create function awsrel_edges(picked text) returns setof awsrel_edge stable
begin atomic
    select * from awsrel_all_edges(picked) where relationship_type not in ('account_reference', 'region_reference');
end;

-- An ARN's service, region or account, or its resource as far as the next colon. NULL if the text is no ARN.
create function awsrel_arn_part(arn text, part text) returns text immutable
return case when arn like 'arn:%' then
    split_part(arn, ':', case part
        when 'service' then 3 when 'region' then 4 when 'account' then 5 when 'resource' then 6
    end)
end;

-- NULL also for what AWS itself owns.
create function awsrel_arn_account(arn text) returns text immutable
return case when length(awsrel_arn_part(arn, 'account')) = 12 then awsrel_arn_part(arn, 'account') end;

create function awsrel_arn_region(arn text) returns text immutable
return nullif(awsrel_arn_part(arn, 'region'), '');

-- An EC2 id is unique by itself, but a listing of a shared image or a peering connection has an ARN of its own account.
-- An ECS service's old form of ARN lacks its cluster, so two services can share one, and it is no key.
create function awsrel_arn_key(arn text) returns text immutable
return case when arn like 'arn:%:ec2:%' and arn ~ '^arn:[^:]+:ec2:[^:]*:\d*:[a-z-]+/[a-z-]+-[0-9a-f]{8,17}$'
            then awsrel_arn_part(arn, 'resource')
            when arn like 'arn:%:ecs:%:service/%' and arn not like '%/%/%' then null
            else arn end;

create function awsrel_meaning(facts awsrel_table_facts, source_column text) returns text immutable
return case
    when source_column like any(facts.used_by) then 'used_by'
    when source_column like any(facts.mutual) then 'mutual'
    when source_column like any(facts.mention) and not source_column like any(facts.uses) then 'mention'
    else 'uses'
end;

-- How the target of a field depends on its holder, besides what the field's meaning says.
create function awsrel_supplies(facts awsrel_table_facts, source_column text) returns text immutable
return case
    when source_column like any(facts.sends_to) then 'sends_to'
    when source_column like any(facts.serves) then 'serves'
    when source_column like any(facts.serves_within) then 'serves_within'
end;

-- `wanted` lists meanings, and may also list values of `supplies`.
create function awsrel_is_wanted(meaning text, supplies text, wanted text[]) returns boolean immutable
return meaning = any(wanted) or meaning = 'uses' and supplies = any(wanted);

-- Patterns that every wanted field of a table matches. Most fields are plain uses, and a table may have no others.
create function awsrel_wanted_fields(row_table text, wanted text[]) returns table (patterns text[]) stable
begin atomic
    select array['%'] where wanted && '{uses, mention, record}'
    union all
    select f.used_by || f.mutual || f.sends_to || f.serves || f.serves_within
    from awsrel_table_facts f
    where wanted <> '{}' and not wanted && '{uses, mention, record}' and f.table_name = row_table
        and f.used_by || f.mutual || f.sends_to || f.serves || f.serves_within <> '{}';
end;

-- What is known of one row. With `past`, a row that has left the graph is found too, and is marked `gone`.
create function awsrel_row(row_table text, row_id uuid, picked text, past boolean)
returns table (
    table_name text, cq_id uuid, account_id text, region text, arn text, identifier text, name text, aliases text[],
    parent_table text, parent_cq_id uuid, gone boolean, is_part boolean
) stable
begin atomic
    select found.*, (select f.role = 'part' from awsrel_table_facts f where f.table_name = row_table)
    from (
        select row_table, r.cq_id, r.account_id, r.region, r.own_arn, r.identifier, r.name, r.aliases collate "default",
               r.parent_table, r.parent_cq_id, false
        from awsrel_targets(picked) r
        where r.cq_id = row_id and r.table_name = row_table
        union all
        select row_table, r.cq_id, r.account_id, r.region, r.own_arn, r.identifier, r.name, r.aliases collate "default",
               r.parent_table, r.parent_cq_id, true
        from awsrel_departed_rows r
        where past and r.cq_id = row_id and r.table_name = row_table
        union all
        select row_table, r.cq_id, r.account_id, r.region, r.own_arn, r.identifier, r.name, r.aliases collate "default",
               r.parent_table, r.parent_cq_id, true
        from awsrel_resources r
        where past and r.cq_id = row_id and r.table_name = row_table
        limit 1
    ) found;
end;

-- The resource that a row is, or is a part of. `named` is an edge's target_identifier, in case there is no row.
create function awsrel_owner(row_table text, row_id uuid, named text, picked text, past boolean default false)
returns setof awsrel_node stable
begin atomic
    with recursive lineage as (
        select r.*, 0 as height from awsrel_row(row_table, row_id, picked, past) r
        union all
        select p.*, child.height + 1
        from lineage child, awsrel_row(child.parent_table, child.parent_cq_id, picked, past) p
        where child.is_part and child.height < 8
    )
    select coalesce(shared.key, top.table_name || '/' || top.cq_id),
           top.table_name, top.cq_id, coalesce(top.identifier, top.arn, top.cq_id::text), top.name,
           top.account_id, top.region, top.missing,
           coalesce(f.role in ('record', 'listing'), false),
           4 * top.missing::int + 2 * coalesce(f.secondary, false)::int
               + ((awsrel_arn_account(top.arn), awsrel_arn_region(top.arn))
                  <> (top.account_id, top.region) is true)::int,
           coalesce(shared.key, concat_ws(
               ' ', top.table_name, top.account_id, top.region,
               coalesce(top.identifier, array_to_string(top.aliases, ' '))
           ))
    from (
        select table_name, cq_id, account_id, region, arn, identifier, name, aliases, gone as missing, height
        from lineage
        union all
        select row_table, row_id, awsrel_arn_account(named), awsrel_arn_region(named),
               case when named like 'arn:%' then named end, named, null, null, true, -1
        order by height desc
        limit 1
    ) top
    left join lateral (select * from awsrel_table_facts f where f.table_name = top.table_name offset 0) f on true
    cross join lateral (
        select coalesce(awsrel_arn_key(top.arn), case when f.id_prefixes <> '{}' then top.identifier end) as key
        offset 0
    ) shared;
end;

-- A resource's own rows, without its parts: every row that has its ARN or prefixed id.
create function awsrel_own_rows(node awsrel_node, picked text) returns table (table_name text, cq_id uuid) stable
begin atomic
    select node.table_name, node.cq_id
    union
    select r.table_name collate "default", r.cq_id
    from awsrel_rows(picked) r
    where node.key like 'arn:%' and hashtext(r.own_arn) = hashtext(node.key) and r.own_arn = node.key
    union
    select r.table_name collate "default", r.cq_id
    from awsrel_rows(picked) r
    where node.key not like 'arn:%' and r.aliases @> array[split_part(node.key, '/', -1)] collate "C"
        and awsrel_arn_key(coalesce(r.own_arn, r.identifier)) = node.key;
end;

create type awsrel_member as (key text, table_name text, cq_id uuid);

-- An edge that leads to a member, from any row but a part of that member.
create type awsrel_referrer as (
    key text, table_name text, cq_id uuid, source_table text, source_cq_id uuid, source_column text
);

create type awsrel_gathered as (members awsrel_member[], referrers awsrel_referrer[]);

-- All the rows of some resources, with their parts. Parts are found by their edges, so the other edges that lead to
-- the rows can be had from the same read. This is a loop because the planner would size a recursive query for the
-- resource that has the most edges.
create function awsrel_gather(nodes awsrel_node[], with_referrers boolean, picked text) returns awsrel_gathered
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    members awsrel_member[] := '{}';
    referrers awsrel_referrer[] := '{}';
    level awsrel_member[] := array(
        select distinct row(n.key, own.table_name, own.cq_id)::awsrel_member
        from unnest(nodes) n, awsrel_own_rows(n, picked) own
    );
    parts_of constant jsonb := (
        select jsonb_object_agg(parent, parts)
        from (
            select parent, array_agg(f.table_name) as parts
            from awsrel_table_facts f, unnest(f.parents) parent
            where f.role = 'part'
            group by parent
        ) families
    );
    more_referrers awsrel_referrer[];
begin
    for height in 0 .. 8 loop
        members := members || level;
        with edges as materialized (
            select m.*, e.*
            from unnest(level) m
            cross join lateral (
                select e.source_table, e.source_cq_id, e.source_column, e.sync_group,
                       e.relationship_type = 'parent_reference' as is_to_parent,
                       parts_of -> m.table_name ? e.source_table is true as may_be_part
                from awsrel_edges(picked) e
                where (with_referrers or parts_of ? m.table_name)
                    and (e.target_cq_id, e.target_table) = (m.cq_id, m.table_name)
                offset 0
            ) e
            where with_referrers or e.may_be_part
        ), judged as materialized (
            select e.*, e.may_be_part and (
                e.is_to_parent
                or (e.source_cq_id, e.cq_id, e.source_table) in (
                    select p.source_cq_id, p.cq_id, p.source_table from edges p where p.is_to_parent
                ) is true
                -- A run may have left out parent edges, but most parts also name their parent.
                or exists (
                    select from awsrel_resources r
                    where (r.cq_id, r.table_name, r.sync_group) = (e.source_cq_id, e.source_table, e.sync_group)
                        and r.parent_cq_id = e.cq_id
                    offset 0
                )
            ) as is_part
            from edges e
        )
        select array(
                   select row(key, source_table, source_cq_id)::awsrel_member from judged
                   where is_part and (key, source_table, source_cq_id) in (select * from unnest(members)) is not true
                   group by source_cq_id, source_table, key
               ),
               array(
                   select row(key, table_name, cq_id, source_table, source_cq_id, source_column)::awsrel_referrer
                   from judged
                   where with_referrers and not is_part
               )
        into level, more_referrers;
        referrers := referrers || more_referrers;
        exit when level = '{}';
    end loop;
    return row(members, referrers);
end
$$;

create function awsrel_members(nodes awsrel_node[], picked text) returns setof awsrel_member
language plpgsql stable rows 100 as $$
begin
    return query select * from unnest((awsrel_gather(nodes, false, picked)).members);
end
$$;
