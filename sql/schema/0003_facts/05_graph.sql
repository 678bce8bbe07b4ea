-- CloudQuery's asset inventory takes every relation LIKE 'aws_%s' that has an arn and an account_id, and then fails.
alter table awsrel_resources rename column arn to own_arn;
alter table awsrel_departed_rows rename column arn to own_arn;

-- What tells a run whether to scan a row again. The next run fills the new columns, since the rules have changed.
alter table awsrel_resources
    drop column pinned,
    drop column tally,
    add column place integer,  -- the survey's number for the row's account and region
    add column counts text;  -- what the row adds to a run's summary
alter table awsrel_resources rename column answers to checksum;  -- of what its lookups found

drop index awsrel_resources_by_table;
create index awsrel_resources_by_table on awsrel_resources (table_name, sync_group, place);

-- Each table's survey, as the run that last wrote a range of slots took it.
create table awsrel_surveys (
    table_name text collate "C" not null,
    sync_group text not null,
    first_slot smallint not null,
    last_slot smallint not null,
    rules_hash text not null,
    index_hash text not null,
    places bytea not null,
    primary key (table_name, sync_group, first_slot, last_slot)
);
alter table awsrel_surveys alter column places set storage external;  -- checksums do not compress

-- The index of targets, kept for the next run. A segment replaces what earlier ones say of the ids in `replaces`.
-- A key can come from a tag, so this is one of the details.
create table awsrel_detail_targets (
    id bigint generated always as identity primary key,
    table_name text not null,
    replaces text[] not null,
    segment bytea not null
);
alter table awsrel_detail_targets alter column segment set storage external;  -- compressing takes longer than it saves
