-- Until the reader's session ends, this ends any session on its snapshot that has kept another waiting for too long
-- while it waited to send rows. One query string is one transaction, so the setting ends with it.
set local statement_timeout = 0;

do $$
declare
    reader record;
    stalled integer[];
    stalled_since timestamptz;
begin
    loop
        perform pg_catalog.pg_stat_clear_snapshot();
        select * into reader from pg_catalog.pg_stat_activity where pid = {reader};
        exit when not found;
        stalled := array(
            select pid
            from pg_catalog.pg_stat_activity
            where usesysid = reader.usesysid and application_name = reader.application_name
                and backend_xmin = reader.backend_xmin
                and wait_event = 'ClientWrite'
                and pid in (select unnest(pg_catalog.pg_blocking_pids(l.pid)) from pg_catalog.pg_locks l where not granted)
        );
        stalled_since := case when cardinality(stalled) > 0 then coalesce(stalled_since, clock_timestamp()) end;
        if clock_timestamp() > stalled_since + {seconds} * interval '1 second' then
            perform pg_catalog.pg_terminate_backend(pid) from unnest(stalled) pid;
        end if;
        perform pg_catalog.pg_sleep(1);
    end loop;
end
$$
