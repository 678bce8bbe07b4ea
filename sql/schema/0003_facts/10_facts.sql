-- What every analysis shares.

-- Each fact comes from one synced row, and every fact table starts with these columns.
create temporary table fact_columns (
    row_table text collate "C" not null,
    row_id uuid not null,
    row_group text not null,
    row_scope text not null,  -- the row's sync group, source name and account, which a newer group supersedes together
    added_in bigint not null,  -- the pass that derived it
    removed_in bigint  -- set only in the tables that keep, for one pass, what it removed
);

-- The first and the latest pass that derived facts.
create table awsrel_derivation (
    only_row boolean primary key default true check (only_row),
    first_pass bigint not null,
    latest_pass bigint not null,
    superseded_before jsonb not null,  -- the scopes that were superseded before the latest pass
    superseded jsonb not null  -- and after it
);

-- The synced tables that each analysis reads, as the last run found them.
create table awsrel_fact_inputs (
    analysis text not null,
    table_name text not null,
    state text not null,  -- read, absent, skipped or unreadable
    missing_columns text[] not null,  -- absent or skipped
    primary key (analysis, table_name)
);

-- The rows that an analysis could not make sense of, and so took no facts from.
create table awsrel_unread_rows (
    like fact_columns,
    analysis text not null
);

create table awsrel_detail_tags (
    like fact_columns,
    tags jsonb not null  -- an object with text values, never empty
);
