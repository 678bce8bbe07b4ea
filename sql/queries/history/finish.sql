-- Notes which sync groups are superseded, and prunes history to awsrel_settings.
delete from awsrel_noted_groups n
where not exists (
    select from awsrel_groups g
    where g.superseded and (g.sync_group, g.source_name, g.account_id) = (n.sync_group, n.source_name, n.account_id)
);
insert into awsrel_noted_groups
select sync_group, source_name, account_id from awsrel_groups where superseded
on conflict do nothing;

-- The newest pass past a bound becomes the start of history. However large the latest pass is, it stays.
with passes as (
    select pass_id, max(run_id) as last_run, row_number() over newest_first as age,
           sum(sum(change_count)) over newest_first as edges
    from awsrel_history
    group by pass_id
    window newest_first as (order by pass_id desc)
), start as (
    select p.pass_id, p.last_run
    from passes p, awsrel_settings s
    where p.age > s.history_runs or p.age > 1 and p.edges > s.history_edges
    order by p.age
    limit 1
), older as (
    delete from awsrel_history where pass_id < (select pass_id from start)
), emptied as (
    update awsrel_history set change_count = 0 where pass_id = (select pass_id from start) and change_count > 0
), edges as (
    delete from awsrel_edge_changes where exists (select from start) and run_id <= (select last_run from start)
), arrivals as (
    delete from awsrel_arrived_rows where run_id <= (select last_run from start)
), old_rows as materialized (
    select d.ctid as place, d as departed from awsrel_departed_rows d where run_id <= (select last_run from start)
), still_named as materialized (
    -- `dangling` goes on naming a departed row for as long as anything refers to it.
    select o.place
    from old_rows o, awsrel_loose_names(o.departed) name
    where ((o.departed).table_name collate "default", name) in (select * from awsrel_unjoined_names()) is true
)
delete from awsrel_departed_rows
where ctid = any(array(select place from old_rows except select place from still_named));

-- Of the runs that wrote nothing, as many stay.
delete from awsrel_runs r
where id < (select id from awsrel_runs order by id desc offset (select history_runs from awsrel_settings) limit 1)
    and not exists (select from awsrel_history h where h.run_id = r.id)
    and not exists (select from awsrel_slots s where s.run_id = r.id)
