-- Notes each write to the graph that was not a run's own, so that the next run checks every edge.

create function awsrel_note_edit() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if current_setting('awsrel.writing', true) is distinct from 'on' then
        execute format('insert into %I.awsrel_edits default values', tg_table_schema);
    end if;
    return null;
end
$$;

-- It runs as its owner, so nobody else may put it on a table of their own.
revoke execute on function awsrel_note_edit from public;

create trigger awsrel_note_edit after insert or update or delete or truncate on aws_resource_relationships
    for each statement execute function awsrel_note_edit();
alter table aws_resource_relationships enable always trigger awsrel_note_edit;

create trigger awsrel_note_edit after insert or update or delete or truncate on awsrel_resources
    for each statement execute function awsrel_note_edit();
alter table awsrel_resources enable always trigger awsrel_note_edit;
