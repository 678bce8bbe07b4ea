-- The secret behind the hashes in markers and re-keyed ids. It lives beside the synced tables, never in the target.
create table if not exists {table} (
    only_row boolean primary key default true check (only_row),
    key bytea not null
)
