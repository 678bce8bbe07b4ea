-- What transform has published in a target schema.
create table if not exists {copies} (
    name text primary key,
    relation regclass not null,  -- Tells our table from a user's later one of the same name, and survives a dump.
    source text  -- The synced table. Release 0.1.0 did not record it.
);

create table if not exists {state} (
    salt bytea primary key,
    fingerprint bytea not null,  -- A slow hash of the config.
    rekeyed boolean not null
)
