-- When the rows were synced, and where a partial sync may have left some out. docs/partial-syncs.md has the rules.

create function awsrel_synced_at_body(sync_group text default null) returns timestamptz stable
return case
    when $1 <> '' then (select max(g.sync_time) at time zone 'UTC' from awsrel_groups g where g.sync_group = $1)
    else coalesce(
        (select max(newest_sync) from awsrel_sources),
        -- Between an upgrade and the next run, only the edges know.
        (select max(_cq_sync_time) at time zone 'UTC' from aws_resource_relationships
         where not exists (select from awsrel_sources))
    )
end;

comment on function awsrel_synced_at_body is 'When the newest rows of the current graph, or of a sync group, were synced.';

create function awsrel_utc(moment timestamptz) returns text stable
return to_char(moment at time zone 'UTC', 'YYYY-MM-DD HH24:MI "UTC"');

-- A group that is wholly superseded has only its own doubts.
create function awsrel_sync_doubts(picked text) returns setof awsrel_doubts stable
begin atomic
    select *
    from awsrel_doubts d
    where picked is null or d.sync_group = picked
        or (select bool_and(g.superseded) from awsrel_groups g where g.sync_group = picked) is not true;
end;

-- Whether a doubt reaches a table's rows in an account and region. NULL, on either side, is any.
create function awsrel_reaches(doubt awsrel_doubts, table_name text, account_id text, region text) returns boolean
immutable
return (doubt.table_name = table_name and doubt.account_id = account_id and doubt.region = nullif(region, ''))
    is not false;

create function awsrel_in_doubt(table_name text, account_id text, region text, picked text) returns boolean stable
return exists (select from awsrel_sync_doubts(picked) d where awsrel_reaches(d, $1, $2, $3));

-- The tables that a sync summary shows were synced there without an error, so that no rows means no resources.
create function awsrel_clean_tables(account_id text, region text) returns setof text stable
begin atomic
    select name
    from awsrel_sources s, unnest(s.clean_tables) name
    where concat_ws(' ', $1, nullif($2, '')) = any(s.places)
        and not exists (select from awsrel_doubts d where awsrel_reaches(d, name, $1, $2));
end;

-- When a source last finished a sync that covered a table.
create function awsrel_resynced_at(source awsrel_sources, table_name text) returns timestamptz stable
return greatest((source.covered ->> table_name)::timestamp, (source.covered ->> '')::timestamp) at time zone 'UTC';

-- Whether one table was synced well before another. The sources of one CloudQuery config start minutes apart.
create function awsrel_is_behind(one timestamptz, other timestamptz) returns boolean stable
return one < other - interval '1 hour';

-- When each table was last synced in each account and region, as a map to ask with awsrel_sync_time.
-- It is NULL if all were synced together, as they usually are.
create function awsrel_sync_times(picked text) returns jsonb
language plpgsql stable as $$
begin
    if picked is not null or (select awsrel_is_behind(min(oldest_sync), max(newest_sync)) from awsrel_sources) is not true then
        return null;
    end if;
    return (
        with places as (
            select distinct source_name, table_name, account_id, region from awsrel_rows(null)
        ), times as (
            select p.table_name, p.account_id, p.region,
                   max(least(s.refreshed ->> p.table_name, s.refreshed ->> p.account_id)::timestamp) as synced_at
            from places p
            join awsrel_sources s on s.source_name = coalesce(p.source_name, '') and s.refreshed ? p.table_name
            group by 1, 2, 3
        ), oldest as (
            select place, min(synced_at) at time zone 'UTC' as synced_at
            from times, unnest(array[
                concat_ws(' ', table_name, account_id), concat_ws(' ', table_name, account_id, region)
            ]) place
            group by place
        )
        select jsonb_object_agg(place, synced_at) from oldest
    );
end
$$;

-- NULL if the table has no rows in the account.
create function awsrel_sync_time(times jsonb, table_name text, account_id text, region text) returns timestamptz stable
return coalesce(
    times ->> (table_name || ' ' || account_id || ' ' || region), times ->> (table_name || ' ' || account_id),
    times ->> table_name
)::timestamptz;

-- The rows that left the graph in a sync that looks partial, where it does.
create function awsrel_vanished_rows(picked text) returns setof awsrel_departed_rows stable
begin atomic
    select *
    from awsrel_departed_rows r
    where r.run_id >= (select min(since_run) from awsrel_sync_doubts(picked))
        and exists (
            select from awsrel_sync_doubts(picked) d
            where r.run_id >= d.since_run and awsrel_reaches(d, r.table_name collate "default", r.account_id, r.region)
        )
        and not exists (
            select from awsrel_rows(picked) back where (back.cq_id, back.table_name) = (r.cq_id, r.table_name) offset 0
        );
end;

-- The edges that left the graph because the row at one of their ends vanished.
create function awsrel_vanished_edges(picked text) returns setof awsrel_edge stable
begin atomic
    with vanished as materialized (
        select table_name collate "default", cq_id from awsrel_vanished_rows(picked)
    )
    select distinct '', c.source_table, c.source_cq_id, c.source_column,
           case when c.source_column = '_cq_parent_id' then 'parent_reference' end,
           c.target_table, c.target_cq_id, c.target_identifier, null::text
    from awsrel_edge_changes c
    where exists (select from vanished)
        and c.run_id >= (select min(since_run) from awsrel_sync_doubts(picked)) and c.delta < 0
        and ((c.source_table, c.source_cq_id) in (table vanished) is true
            or (c.target_table, c.target_cq_id) in (table vanished) is true);
end;

-- Why the sync looks partial, in a few words, or NULL if it does not.
create function awsrel_why_partial(picked text) returns text stable
return (
    select string_agg(message, '; ' order by place) filter (where place <= 3)
        || case when count(*) > 3 then format('; and %s more, which `coverage` lists', count(*) - 3) else '' end
    from (
        select message, row_number() over (order by min(num_nonnulls(table_name, region)), message) as place
        from awsrel_sync_doubts(picked)
        group by message
    ) messages
);
