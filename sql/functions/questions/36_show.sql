-- What a resource refers to and what refers to it, and so on to `max_depth`. docs/questions.md describes the columns.

create function awsrel_show_body(
    resource text, max_depth integer default 1, in_account text default null, in_region text default null,
    in_table text default null, sync_group text default null, max_rows integer default 1000
)
returns table (
    "table" text, cq_id uuid, identifier text, name text, account_id text, region text, missing boolean, depth integer,
    direction text, source_table text, source_column text, meaning text, fields text[], id text, parent_id text,
    truncated boolean, implied text
)
language plpgsql stable set work_mem = '64MB' as $$
declare
    meanings constant text[] := '{uses, used_by, mutual, mention}';
    max_records constant integer := 20;
    starts awsrel_node[];
    links record;
    records record;
begin
    perform awsrel_begin(sync_group);
    starts := awsrel_resolve(resource, in_account, in_region, in_table, sync_group);
    links := awsrel_walk(starts, meanings, max_depth, max_rows, sync_group, with_implied => true);
    -- Apart, so that a million objects cannot crowd out what uses their bucket.
    records := awsrel_next(starts, seen => '{}', meanings => '{record}', max_rows => max_records, picked => sync_group);
    perform awsrel_note_cut(links.cut),
            awsrel_note_cut(case when records.cut then format('it lists only %s of the records', max_records) end);
    return query
    select (h.node).table_name, (h.node).cq_id, (h.node).identifier, (h.node).name, (h.node).account_id,
           (h.node).region, (h.node).missing, coalesce(h.depth, 1), h.direction, h.source_table, h.source_column,
           h.meaning, h.fields, (h.node).key, h.from_key, links.cut is not null or records.cut, h.implied
    from unnest(links.hops || array(
        select r from unnest(records.hops) r order by (r.node).table_name, (r.node).key limit max_records
    )) h;
end
$$;

comment on function awsrel_show_body is 'What a resource refers to, and what refers to it.';
