-- What the questions need besides the graph. Only awsrel_settings is public.

create table awsrel_settings (
    only_row boolean primary key default true check (only_row),
    history_runs integer not null default 100 check (history_runs >= 0),
    history_edges bigint not null default 2000000 check (history_edges >= 0)
);
insert into awsrel_settings default values;

-- catalog/questions, as the last run worked it out. The fields are LIKE patterns over source_column.
create table awsrel_table_facts (
    table_name text primary key,
    role text not null,  -- resource, part, record or listing
    parents text[] not null,
    secondary boolean not null,
    id_prefixes text[] not null,
    shared boolean not null,
    uses text[] not null,
    used_by text[] not null,
    mutual text[] not null,
    mention text[] not null,
    shared_fields text[] not null
);

create table awsrel_kinds (
    kind text primary key,
    table_name text not null,
    used_by text[] not null,
    exempt text[] not null,
    stand_ins text[] not null,
    used_if text[] not null,
    caveat text
);

-- What was passed over by the run that last wrote each sync group's slots.
create table awsrel_readings (
    run_id bigint not null,
    sync_group text not null,
    slots int4multirange not null,
    skipped_tables text[] not null,
    narrowed_tables text[] not null,  -- --skip-columns may have hidden a use in them
    skipped_columns text[] not null,
    skipped_types text[] not null,
    rows_without_id jsonb not null,  -- by table
    primary key (sync_group, run_id)
);

-- The runs that wrote edges. The shards that together make one run share a pass, named after the first of them.
-- The oldest pass is where history starts, and has no changes of its own.
create table awsrel_history (
    run_id bigint primary key,
    pass_id bigint not null,
    finished_at timestamptz not null,
    slots int4range not null,
    settings jsonb not null,
    code text not null,  -- a fingerprint of the package, its catalog and the user's rules
    unread_groups text[] not null,  -- newer than the graph, since the run was of another group
    change_count bigint not null default 0
);

-- The edges that entered or left the current graph. awsrel_diff works out which links that changed.
create table awsrel_edge_changes (
    run_id bigint not null,
    delta integer not null,
    source_table text not null,
    source_cq_id uuid not null,
    source_column text not null,
    target_table text not null,
    target_cq_id uuid not null,
    target_identifier text
);
-- These two have no key, and DELETE needs one of some sort in a published table.
alter table awsrel_edge_changes replica identity full;

-- The rows that left the current graph, so that old changes still have their names.
create table awsrel_departed_rows (
    run_id bigint not null,
    table_name text collate "C" not null,
    cq_id uuid not null,
    account_id text,
    region text,
    arn text,
    identifier text,
    name text,
    aliases text[] collate "C",
    parent_table text,
    parent_cq_id uuid
);
alter table awsrel_departed_rows replica identity full;
create index awsrel_departed_rows_by_id on awsrel_departed_rows (cq_id);

-- The superseded sync groups as history last saw them.
create table awsrel_noted_groups (
    sync_group text,
    source_name text,
    account_id text,
    primary key (sync_group, source_name, account_id)
);
