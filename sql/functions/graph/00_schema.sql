-- Keeps every question inside its own schema, even after `alter schema ... rename`.

-- Each public function calls this first, and its own SET clause undoes the change when it returns.
-- The regclass constant follows the table wherever its schema goes.
create function awsrel_enter_schema() returns text stable
return set_config(
    'search_path',
    (select relnamespace::regnamespace::text from pg_catalog.pg_class where oid = 'awsrel_version'::regclass) || ', pg_temp',
    true
);
