-- What the rows of each known or synced table are called. The names to match are in lower case, without punctuation.
create table awsrel_types (
    table_name text primary key,
    type_name text not null,  -- to show, such as "Lambda function"
    full_names text[] not null,
    short_names text[] not null  -- which count only if no table has the word as a full name
);
