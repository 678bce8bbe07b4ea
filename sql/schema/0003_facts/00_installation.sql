-- What is installed. The views and functions are not in any revision: each upgrade makes them afresh from sql/.

create table awsrel_objects (
    position integer primary key,  -- the order in which they were made
    kind text not null,  -- table, index, view, function, type or trigger
    name text not null,  -- as DROP takes it
    is_public boolean not null,  -- an upgrade keeps this view, function or type in place, for what users built on it
    definition text  -- an index's, to restore it with
);

-- The package that installed the views and functions, and a checksum of their source.
create table awsrel_logic (
    only_row boolean primary key default true check (only_row),
    version text not null,
    checksum text not null
);
