-- What transform has published in a target schema.
create table if not exists {copies} (
    name text primary key,
    relation regclass not null  -- tells our table from a user's later one of the same name, and survives a dump
);

create table if not exists {state} (
    salt bytea primary key,
    fingerprint bytea not null,  -- a slow hash of the config
    rekeyed boolean not null
)
