-- catalog/questions/claimable.toml, as the last run read it. `fields` is a LIKE pattern over source_column.
create table awsrel_claimable (
    source_table text,
    fields text,
    target_table text,
    primary key (source_table, fields, target_table)
);

-- The NS records.
create table awsrel_delegations (
    like fact_columns,
    zone_name text not null
);
