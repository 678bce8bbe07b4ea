-- What every fact table needs. A run says which pass it is, and finds a changed row's facts, and those that the pass before it removed.
do $$
declare
    facts text;
begin
    for facts in
        select c.relname
        from pg_attribute
        join pg_class c on c.oid = attrelid
        where attname = 'removed_in' and c.relkind = 'r' and c.relname like 'awsrel\_%'
            and c.relnamespace = (select relnamespace from pg_class where oid = 'awsrel_objects'::regclass)
        order by c.relname
    loop
        execute format('create index %I on %I (row_id)', facts || '_by_row', facts);
        execute format('create index %I on %I (removed_in) where removed_in is not null', facts || '_removed', facts);
        execute format('alter table %I alter added_in set default current_setting(%L)::bigint', facts, 'awsrel.pass');
        -- They have no key, and DELETE needs one of some sort in a published table.
        execute format('alter table %I replica identity full', facts);
    end loop;
end
$$;

drop table fact_columns;
