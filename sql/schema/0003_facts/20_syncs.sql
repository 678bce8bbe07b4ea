-- What the runs know about the syncs themselves: when they were, and where they may have left rows out.

-- Each source name's current rows. A sync summary with no errors covers its clean tables.
create table awsrel_sources (
    source_name text primary key,
    oldest_sync timestamptz,  -- the latest sync of the table or account that has waited longest for one
    newest_sync timestamptz,
    sizes jsonb not null,  -- how many rows its last two syncs wrote, by their times
    covered jsonb not null,  -- when it last synced most tables, under the key '', and each other table since then
    refreshed jsonb not null,  -- when it last wrote each table and, with sync groups, each account
    clean_tables text[] not null,
    places text[] not null  -- each 'account' and 'account region' that it has rows from; only where there are summaries
);

-- How many rows each table has lost in each place, or gained, that no later sync has confirmed. A missing value is ''.
create table awsrel_losses (
    table_name text not null,
    account_id text not null,
    region text not null,
    source_name text not null,
    lost bigint not null,
    since_run bigint not null,
    sync_time timestamptz,
    primary key (table_name, account_id, region)
);

-- Where rows may be missing from the current graph. NULL is every table, account or region.
create table awsrel_doubts (
    table_name text,
    account_id text,
    region text,
    sync_group text,  -- the group that looks partial, if an older one counts in its place
    reason text not null,
    message text not null,
    since_run bigint not null
);

alter table awsrel_doubts replica identity full;

-- What a reference that gave no edge names, where that cannot be a secret.
alter table awsrel_row_gaps add column target_name text;

alter table awsrel_history add column synced_at timestamptz;

alter table awsrel_departed_rows add column source_name text, add column synced_at timestamptz;  -- the first sync without it

create index awsrel_departed_rows_by_run on awsrel_departed_rows (run_id);

-- The rows that entered the current graph. History starts after the first run, so that run's are not here.
create table awsrel_arrived_rows (
    run_id bigint not null,
    table_name text collate "C" not null,
    cq_id uuid not null,
    account_id text,
    region text
);

alter table awsrel_arrived_rows replica identity full;

create index awsrel_arrived_rows_by_run on awsrel_arrived_rows (run_id);
