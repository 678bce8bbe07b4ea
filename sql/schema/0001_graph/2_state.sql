-- What a run keeps besides the edges. All of it is private.

create table awsrel_runs (
    id bigint generated always as identity primary key,
    started_at timestamptz not null,
    finished_at timestamptz not null,
    outcome text not null,
    first_slot smallint not null,
    last_slot smallint not null,
    settings jsonb not null,
    summary jsonb not null
);

-- One row for each synced row that is a source or a target.
create table awsrel_resources (
    table_name text collate "C" not null,
    cq_id uuid not null,
    sync_group text not null,
    source_name text,
    account_id text,
    region text,
    arn text,
    identifier text,  -- as in target_identifier, but NULL where that is the _cq_id
    name text,  -- to show
    aliases text[] collate "C",  -- the ids, names, URLs and host names that people may type for it
    parent_table text,
    parent_cq_id uuid,
    pinned boolean not null,  -- it is not from its table's latest sync, so its edges keep their own sync time
    -- A run scans the row again only if its digest differs, or the answers to its lookups do.
    digest bigint not null,
    lookups bytea not null,
    answers bigint,
    tally text not null,  -- what it adds to a run's summary
    constraint awsrel_resources_pkey primary key (cq_id, table_name, sync_group)
);

-- An ARN can be longer than an index entry.
create index awsrel_resources_by_arn on awsrel_resources (hashtext(arn)) where arn is not null;
create index awsrel_resources_by_alias on awsrel_resources using gin (aliases) with (fastupdate = off)
    where aliases is not null;
create index awsrel_resources_by_table on awsrel_resources (table_name, sync_group);

-- The tables that the last run found.
create table awsrel_tables (
    table_name text primary key,
    row_count bigint not null,
    readable boolean not null,
    scanned boolean not null
);

-- Empty unless the sync uses groups. A missing source name or account is ''.
create table awsrel_groups (
    sync_group text not null,
    source_name text not null,
    account_id text not null,
    sync_time timestamp,
    superseded boolean not null default false,  -- by a newer group of this source name and account
    primary key (sync_group, source_name, account_id)
);

-- Each reference that joined nothing, but for those to accounts and regions.
create table awsrel_row_gaps (
    id bigint generated always as identity primary key,
    sync_group text not null,
    source_table text not null,
    source_cq_id uuid not null,
    source_column text not null,
    reason text not null,
    target_tables text[] not null,
    target_account_id text,
    target_region text,
    arn_shape text,
    has_edge boolean not null
);

-- A slot is the source rows whose _cq_id starts with one byte. A run, or a shard of one, owns a range of slots.
create table awsrel_slots (
    slot smallint primary key,
    run_id bigint not null references awsrel_runs,
    rows_fingerprint text not null,  -- of the synced rows
    inputs_fingerprint text not null,  -- of the settings, the catalog and the code
    edits_repaired bigint not null  -- how many rows awsrel_edits had when the slot's edges were last all checked
);

-- What each sync group's edges in a range of slots were built from. A run passes over a group that would be the same.
create table awsrel_group_states (
    sync_group text not null,
    first_slot smallint not null,
    last_slot smallint not null,
    fingerprint text not null,
    primary key (sync_group, first_slot, last_slot)
);

-- Writes by anyone else make the digests worthless, so the next run checks every edge.
create table awsrel_edits (
    id uuid primary key default gen_random_uuid(),
    edited_at timestamptz not null default now()
);
