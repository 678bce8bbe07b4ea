-- Finding the resources of one kind that nothing uses, and each reason to doubt that.

create type awsrel_idle as (
    node awsrel_node,
    mentions bigint,
    doubts text[],
    kin text[],  -- the keys of the other idle resources that use it
    size_bytes bigint,
    created_at timestamptz,
    last_used_at timestamptz,
    keys text[],  -- its own, and those of what stands in for it or counts as its part
    shown_by text[],  -- as in awsrel_usage
    shown_here_by text[]
);

-- The resources of a kind that may be this account's to delete, and whose own rows do not say that they are in use.
create function awsrel_candidates(
    kind awsrel_kinds, in_account text, in_region text, used_since timestamptz, picked text
) returns awsrel_node[]
language plpgsql stable as $$
begin
    return array(
        select distinct on (owner.key) owner
        from (
            select r.cq_id
            from awsrel_rows(picked) r
            where r.table_name = kind.table_name collate "C"
                and awsrel_is_in(r.account_id, r.region, null, in_account, in_region)
                and coalesce(awsrel_arn_part(r.own_arn, 'account') in ('', r.account_id), true)
                and not exists (select from unnest(r.aliases) alias where alias like any(kind.exempt))
                and not exists (
                    select from awsrel_usage u
                    where (u.row_id, u.row_table, u.row_group) = (r.cq_id, r.table_name, r.sync_group)
                        and u.removed_in is null and (u.in_use or u.last_used_at > used_since)
                    offset 0
                )
                -- Most resources have a plain use, which is much quicker to find than all their links.
                and (kind.needs_targets or not exists (
                    select from awsrel_edges(picked) e
                    join awsrel_table_facts f on f.table_name = e.source_table
                    where (e.target_cq_id, e.target_table) = (r.cq_id, kind.table_name)
                        and e.source_table <> all(kind.table_name || kind.stand_ins || kind.observers)
                        and f.role = 'resource' and not f.secondary and awsrel_meaning(f, e.source_column) = 'uses'
                    offset 0
                ))
            offset 0
        ) r, awsrel_owner(kind.table_name, r.cq_id, null, picked) owner
        order by owner.key, owner.rank, owner.cq_id
    );
end
$$;

-- Some resources with what counts as their parts, such as a load balancer's listeners, each under its owner's key.
create function awsrel_with_included(kind awsrel_kinds, nodes awsrel_node[], picked text)
returns table (key text, node awsrel_node)
language plpgsql stable as $$
#variable_conflict use_column
begin
    return query select n.key, n from unnest(nodes) n;
    return query
    with near as materialized (
        select distinct s.from_key, s.node
        from awsrel_step(nodes, '{uses, used_by, mutual}', '{mutual}', null, picked) s
        where kind.includes <> '{}' and (s.node).table_name = any(kind.includes)
    )
    select * from near
    union
    -- A target group may be named only by a listener.
    select n.from_key, s.node
    from awsrel_step(array(select distinct node from near), '{}', '{uses}', null, picked) s
    join near n on (n.node).key = s.from_key
    where kind.includes <> '{}' and (s.node).table_name = any(kind.includes) and not (s.node).missing;
end
$$;

-- Those of some candidates that nothing uses, with what their links and their own rows give cause to doubt.
create function awsrel_idle(kind awsrel_kinds, candidates awsrel_node[], picked text) returns setof awsrel_idle
language plpgsql stable as $$
#variable_conflict use_column
declare
    moment constant awsrel_moment := awsrel_now(picked);
    stand_ins awsrel_node[];
    used_stand_ins text[];
begin
    if kind.stand_ins <> '{}' then
        stand_ins := array(
            select distinct s.node from awsrel_step(candidates, '{uses}', '{}', null, picked) s
            where (s.node).table_name = any(kind.stand_ins)
        );
        used_stand_ins := array(
            select s.from_key from awsrel_step(stand_ins, '{uses, mutual}', '{used_by, mutual}', null, picked, true) s
            union
            select n.key from unnest(stand_ins) n where n.name like any(kind.exempt)
        );
    end if;
    return query
    with recursive whole as materialized (
        select * from awsrel_with_included(kind, candidates, picked)
    ), nodes as materialized (
        select array(select distinct node from whole) as nodes
    ), members as materialized (
        select w.key, m.table_name, m.cq_id
        from nodes, awsrel_members(nodes.nodes, picked) m
        join whole w on (w.node).key = m.key
    ), links as materialized (
        select w.key, s.node as other,
               case
                   when (s.node).table_name = any(kind.made_from) and s.meaning = 'mention' and s.direction = 'outgoing'
                       then case when not (s.node).missing then 'source' end
                   when s.meaning = 'mention' then case when s.direction = 'incoming' then 'mention' end
                   when (s.node).table_name = any(kind.observers) then 'mention'
                   when (s.node).table_name = any(kind.stand_ins)
                       then case when (s.node).key in (select unnest(used_stand_ins)) then 'use' else 'stand_in' end
                   when kind.needs_targets
                       then case when (s.node).table_name <> all(kind.table_name || kind.includes) then 'doubt' end
                   when kind.only_each_other and (s.node).table_name = kind.table_name then 'kin'
                   else 'use'
               end as weight
        from nodes, awsrel_step(
            nodes.nodes, '{uses, mutual, mention}',
            '{used_by, mutual}'::text[] || case when kind.made_from <> '{}' then '{mention}'::text[] end, null, picked, true
        ) s
        join whole w on (w.node).key = s.from_key
    ), facts as materialized (
        select m.key, u.*
        from members m
        cross join lateral (
            select * from awsrel_usage(moment) u where (u.row_id, u.row_table) = (m.cq_id, m.table_name) offset 0
        ) u
        where u.kind = kind.kind
    ), used (key) as (
        select key from links
        where weight = 'use' or weight = 'kin' and (other).key in (select n.key from unnest(candidates) n) is not true
        union
        select key from facts where in_use
        union
        select m.key
        from members m
        where kind.used_if <> '{}' and exists (
            select from awsrel_edges(picked) e
            where (e.source_cq_id, e.source_table) = (m.cq_id, m.table_name)
                and e.source_table || '.' || e.source_column like any(kind.used_if)
            offset 0
        )
        union
        -- It says that something uses it, though what that is gave no edge.
        select m.key
        from awsrel_row_gaps g
        join awsrel_table_facts f on f.table_name = g.source_table
        join members m on (m.cq_id, m.table_name) = (g.source_cq_id, g.source_table)
        where g.source_table = kind.table_name and awsrel_meaning(f, g.source_column) in ('used_by', 'mutual')
            and not kind.needs_targets and exists (
                select from awsrel_rows(picked) r
                where (r.cq_id, r.table_name, r.sync_group) = (g.source_cq_id, g.source_table, g.sync_group)
                offset 0
            )
        union
        select l.key from used u join links l on l.weight = 'kin' and (l.other).key = u.key
    ), signs (key, node, mentioner, doubt, kin, also, size_bytes, created_at, last_used_at) as (
        select key, case when (node).key = key then node end, null, null, null, (node).key,
               null::bigint, null::timestamptz, null::timestamptz
        from whole
        union all
        select key, null, case when weight = 'mention' then (other).key end,
               case weight
                   when 'source' then format('it is a backup of %s, which still exists',
                                             coalesce((other).name, (other).identifier))
                   when 'doubt' then format(
                       '%s %s refers to it', awsrel_type_name((other).table_name),
                       coalesce((other).name, (other).identifier)
                   )
               end,
               case when weight = 'kin' then (other).key end, case when weight = 'stand_in' then (other).key end,
               null, null, null
        from links
        union all
        select key, null, null, doubt, null, null, size_bytes, created_at, last_used_at
        from facts left join unnest(doubts) doubt on true
        union all
        select m.key, null, null, d.why, null, null, null, null, null
        from members m join awsrel_named_doubts d on (d.row_id, d.row_table) = (m.cq_id, m.table_name)
    )
    select (array_agg(node) filter (where node is distinct from null))[1], count(distinct mentioner),
           array_remove(array_agg(distinct doubt), null), array_remove(array_agg(distinct kin), null),
           max(size_bytes), min(created_at), max(last_used_at), array_remove(array_agg(distinct also), null),
           max(s.shown_by), max(s.shown_here_by)
    from signs
    left join (select key, shown_by, shown_here_by from facts where shown_by is not null) s using (key)
    where key in (select key from used) is not true
    group by key;
end
$$;

-- When a resource last lost a use, and whether no later sync has yet confirmed that.
create function awsrel_former_use(node awsrel_node, keys text[], picked text)
returns table (unused_since timestamptz, is_recent boolean) stable
begin atomic
    select max(u.unused_since), coalesce(bool_or(coalesce(
        u.unused_since >= (
            select coalesce(awsrel_resynced_at(s, u.user_table), awsrel_resynced_at(s, node.table_name))
            from awsrel_rows(picked) r
            join awsrel_sources s on s.source_name = coalesce(r.source_name, '')
            where (r.cq_id, r.table_name) = (node.cq_id, node.table_name)
            limit 1
        ),
        u.pass_id = (select max(pass_id) from awsrel_history)
    )), false)
    from awsrel_former_uses u
    where u.key = any(keys);
end;

-- Some rows' tags by their ids, or NULL for a role that may not read them.
create function awsrel_tags_of(row_table text, row_ids uuid[], picked text) returns jsonb
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    if not awsrel_may_read_details() then
        return null;
    end if;
    return (
        select jsonb_object_agg(t.row_id, t.tags)
        from awsrel_detail_tags(moment) t
        where t.row_id = any($2) and t.row_table = $1
    );
end
$$;

-- Of the tables that could use a kind, those that have no rows in an account and region, and those that a partial sync
-- may have left short. AWS denies a call in one account and region at a time, so that is where a table must have rows.
create function awsrel_place_doubts(
    kind awsrel_kinds, places jsonb, account_id text, region text, trust_empty boolean, picked text,
    shown_by text[], shown_here_by text[], out empty_tables text[], out partial text[]
)
language plpgsql stable as $$
begin
    empty_tables := array(
        select min(name)
        from (select names from awsrel_users_of(kind) union select array[unnest(shown_here_by)]) users,
             unnest(users.names) name
        where not trust_empty and name in (select t.table_name from awsrel_tables t where t.readable) is true
        group by users.names
        having not bool_or(awsrel_has_rows(places, name, account_id, region))
        order by 1
    );
    if empty_tables <> '{}' and exists (select from awsrel_sources where clean_tables <> '{}') then
        empty_tables := array(select unnest(empty_tables) except select awsrel_clean_tables(account_id, region) order by 1);
    end if;
    partial := array(
        select distinct 'the sync looks partial: ' || d.message
        from awsrel_sync_doubts(picked) d
        where (d.table_name = any(awsrel_tables_of(kind) || shown_by)) is not false
            and (kind.is_shareable or awsrel_reaches(d, null, $3, $4))
        order by 1
        limit 3
    );
end
$$;

-- The doubts about resources whose users' tables were synced before their own, as when a few tables are synced hourly.
-- A table cannot show a use of what is newer than its rows. One that has missed even a weekly sync shows too little.
create function awsrel_outdated_doubts(kind awsrel_kinds, idle awsrel_idle[], times jsonb)
returns table (key text, doubt text)
language plpgsql stable strict as $$
begin
    return query
    with arrivals as (
        select a.cq_id, max(h.synced_at) as synced_at
        from awsrel_arrived_rows a join awsrel_history h using (run_id)
        where a.table_name = kind.table_name collate "C"
        group by a.cq_id
    ), behind as materialized (
        select p.account_id, p.region, name, t.theirs, t.theirs < t.own - interval '8 days' as is_abandoned
        from (select distinct (node).account_id, (node).region from unnest(idle)) p
        cross join unnest(awsrel_tables_of(kind) || array(select distinct unnest(shown_by) from unnest(idle))) name
        cross join lateral (
            select awsrel_sync_time(times, name, p.account_id, p.region) as theirs,
                   awsrel_sync_time(times, kind.table_name, p.account_id, p.region) as own
        ) t
        where awsrel_is_behind(t.theirs, t.own)
    )
    select (i.node).key, 'synced too long before it to show a use: ' || awsrel_some(array_agg(distinct b.name))
    from unnest(idle) i
    join behind b on concat(b.account_id, ' ', b.region) = concat((i.node).account_id, ' ', (i.node).region)
    left join arrivals a on a.cq_id = (i.node).cq_id
    where b.name = any(awsrel_tables_of(kind) || i.shown_by) and (
        b.is_abandoned or b.theirs < coalesce(i.created_at, a.synced_at, (select min(synced_at) from awsrel_history))
    )
    group by 1;
end
$$;
