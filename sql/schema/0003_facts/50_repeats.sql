-- The ids and ARNs that one list holds more than once. catalog/terraform/links.toml says which lists are counted.
create table awsrel_repeats (
    like fact_columns,
    list_column text not null,
    named text not null,
    times integer not null
);
