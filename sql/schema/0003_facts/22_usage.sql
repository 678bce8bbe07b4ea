-- What `unused` needs besides the links. catalog/questions/unused.toml and usage.toml explain the terms.

alter table awsrel_kinds
    add column also_used_by text[] not null default '{}',
    add column observers text[] not null default '{}',
    add column made_from text[] not null default '{}',
    add column includes text[] not null default '{}',
    add column needs_targets boolean not null default false,
    add column only_each_other boolean not null default false,
    add column is_shareable boolean not null default true,
    add column needs_last_use boolean not null default false,
    add column signs_skipped boolean not null default false,  -- --skip-columns hid a column that could show use
    add column arn_service text;

-- What a row says of the use of the resource that it is, or belongs to.
create table awsrel_usage (
    like fact_columns,
    kind text not null,
    in_use boolean not null,  -- or not for this account to delete; the other columns are then empty
    is_being_deleted boolean not null,
    doubts text[],
    size_bytes bigint,
    created_at timestamptz,
    last_used_at timestamptz,
    shown_by text[],  -- more tables that could show a use of this row, such as those of the cluster that it is tagged for
    shown_here_by text[]  -- those of them that should have rows in its account and region
);

-- Names, such as a Kubernetes cluster's or an address, that show use when two rows have them in common.
create table awsrel_detail_usage_names (
    like fact_columns,
    list text not null,
    name text not null,
    why text  -- the doubt about this row if the name is on the list; NULL for a row that puts it there
);

-- The doubts that those names raise. They name nothing, so that every role may read them and get the same verdict.
create table awsrel_named_doubts (
    row_id uuid not null,
    row_table text collate "C" not null,
    why text not null,
    primary key (row_id, row_table, why)
);

-- When each resource last lost a use.
create table awsrel_former_uses (
    key text primary key,  -- as in awsrel_node
    user_table text not null,
    unused_since timestamptz not null,  -- the first sync without that use
    pass_id bigint not null
);
