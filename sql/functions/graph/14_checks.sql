-- What every question checks first. Refusals have SQLSTATE AW002; caveats are notices.

create function awsrel_require(holds boolean, message text) returns void
language plpgsql stable as $$
begin
    if holds is not true then
        raise exception using errcode = 'AW002', message = message;
    end if;
end
$$;

-- Other people's text in a message must not start a line or steer a terminal.
create function awsrel_plain(words text) returns text immutable
return regexp_replace(words, '[\x01-\x1f\x7f-\x9f]', '?', 'g');

-- The first few of a list, for a message.
create function awsrel_some(names text[]) returns text immutable
return awsrel_plain(array_to_string(names[:5], ', '))
    || case when cardinality(names) > 5 then ' and ' || (cardinality(names) - 5)::text || ' more' else '' end;

create function awsrel_graph_readings(picked text) returns setof awsrel_readings stable
begin atomic
    select *
    from awsrel_readings r
    where r.sync_group = picked or picked is null and (
        select bool_and(g.superseded) from awsrel_groups g where g.sync_group = r.sync_group
    ) is not true;
end;

-- Whether every shard has run, and on the same synced rows.
create function awsrel_is_whole(picked text) returns boolean stable
return (select count(distinct rows_fingerprint) = 1 from awsrel_slots) and not exists (
    select from awsrel_graph_readings(picked) r, unnest(r.slots) part
    group by r.sync_group
    having not range_agg(part) @> int4range(0, 256)
);

-- The accounts whose tables are in several current groups. A name in one of them does not find its row in another.
create function awsrel_split_accounts() returns text[] stable
return array(
    select account_id from awsrel_groups where not superseded and account_id <> ''
    group by account_id having count(distinct sync_group) > 1 order by 1
);

-- What, besides the run's settings, may keep a use from being seen.
create function awsrel_blind_spots(picked text) returns setof text stable
begin atomic
    select format(words, awsrel_some(names))
    from (values
        ('no run has read the latest sync of the groups %s',
         (select unread_groups from awsrel_history order by run_id desc limit 1)),
        ('a name does not resolve across sync groups, and several hold the accounts %s',
         case when picked is null then awsrel_split_accounts() end),
        ('this is one sync group, and the current graph also has %s',
         array(select distinct sync_group from awsrel_groups where not superseded and sync_group <> picked order by 1))
    ) doubts (words, names)
    where names <> '{}'
    union all
    select 'these tables are a transformed copy, which may lack rows and values'
    from pg_catalog.pg_class own
    join pg_catalog.pg_class register using (relnamespace)
    where own.oid = 'awsrel_history'::regclass and register.relname = 'awsrel_transform_copies';
end;

create function awsrel_require_graph(picked text) returns void
language plpgsql stable as $$
begin
    perform awsrel_require(
        exists (select from awsrel_history), 'There is no graph yet. Build it with `awsrel-pg run`.'
    );
    if picked is not null and not exists (select from awsrel_readings where sync_group = picked) then
        perform awsrel_require(false, format(
            'No run has written sync group "%s". %s', awsrel_plain(picked),
            coalesce('The groups are ' || nullif(awsrel_some(array(
                select sync_group from awsrel_groups group by 1 order by max(sync_time) desc, 1
            )), '') || '.', 'The sync uses no groups.')
        ));
    end if;
end
$$;

-- Says when the rows were synced, and whether that sync looks partial.
create function awsrel_note_sync(picked text) returns void
language plpgsql stable as $$
declare
    newest constant text := awsrel_utc(awsrel_synced_at_body(picked));
    oldest constant text := (select awsrel_utc(min(oldest_sync)) from awsrel_sources where picked is null);
    partial constant text := awsrel_why_partial(picked);
begin
    if oldest <> newest then
        raise notice 'The rows were synced between % and %.', oldest, newest;
    elsif newest is not null then
        raise notice 'The rows were synced at %.', newest;
    end if;
    if partial is not null then
        raise notice 'The sync looks partial, so rows may be missing: %.', awsrel_plain(partial);
    end if;
end
$$;

-- Refuses a graph that does not exist, and says what is known to be missing from one that does.
create function awsrel_begin(picked text) returns void
language plpgsql stable as $$
declare
    doubt text;
    setting record;
begin
    perform awsrel_require_graph(picked), awsrel_note_sync(picked);
    if not awsrel_is_whole(picked) then
        raise notice 'Links may be missing or out of date: not every shard has run on the latest sync.';
    end if;
    for doubt in select awsrel_blind_spots(picked) loop
        raise notice 'Links may be missing: %.', doubt;
    end loop;
    for setting in
        select s.flag, array_agg(distinct value) as names
        from awsrel_graph_readings(picked) r
        cross join lateral (
            values ('tables', r.skipped_tables), ('columns', r.skipped_columns), ('types of edge', r.skipped_types)
        ) s (flag, names)
        cross join unnest(s.names) value
        where value not in ('account_reference', 'region_reference')
        group by s.flag
        order by s.flag
    loop
        raise notice 'Links may be missing: the last run skipped the % %.', setting.flag, awsrel_some(setting.names);
    end loop;
end
$$;

-- A mistyped filter must not read as an empty answer.
create function awsrel_require_place(in_account text, in_region text, picked text) returns void stable
return awsrel_require(
    num_nonnulls(in_account, in_region) = 0 or exists (
        select from awsrel_rows(picked) r
        where (in_account is null or r.account_id = in_account) and (in_region is null or r.region = in_region)
    ),
    'Nothing is synced in ' || awsrel_plain(concat_ws(' and ', 'account ' || in_account, 'region ' || in_region))
        || '. Give an account by its 12-digit id or its name, and a region as in us-east-1.'
);

create function awsrel_note_cut(cut text) returns void
language plpgsql stable as $$
begin
    if cut is not null then
        raise notice 'This answer was cut: %.', cut using errcode = 'AW001';
    end if;
end
$$;

-- Where some tables have rows, as a set to ask with awsrel_has_rows.
create function awsrel_places(tables text[], picked text) returns jsonb stable
return (
    select coalesce(jsonb_object_agg(place, true), '{}')
    from (
        select distinct r.table_name, coalesce(r.account_id, '') as account_id, coalesce(r.region, '') as region
        from awsrel_targets(picked) r
        where r.table_name in (select unnest(tables)) is true
    ) p
    cross join unnest(array[
        p.table_name, p.table_name || ' ' || p.account_id, p.table_name || ' ' || p.account_id || ' ' || p.region
    ]) place
);

-- NULL is any account or region. A row without one is in all of them.
create function awsrel_has_rows(places jsonb, table_name text, account_id text, region text) returns boolean immutable
return case
    when account_id is null then places ? table_name
    else places ? (table_name || ' ' || account_id || coalesce(' ' || region, ''))
        or places ? (table_name || ' ' || account_id || ' ')
        or places ? (table_name || ' ')
end;
