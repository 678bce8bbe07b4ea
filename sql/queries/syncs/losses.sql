-- Forgets the losses that a later sync has confirmed, and adds this run's. Returns whether they need weighing,
-- and their accounts.
delete from awsrel_losses l
where l.sync_time < coalesce(
        (select coalesce(awsrel_resynced_at(s, l.table_name), '-infinity') from awsrel_sources s
         where s.source_name = l.source_name),
        -- A source that has lost all its rows shows no later sync, so most of the others must have had one.
        (select percentile_disc(0.5) within group (order by awsrel_resynced_at(s, '')) from awsrel_sources s)
    )
    or l.sync_time is null and l.since_run < {pass_id};

insert into awsrel_losses as l
select table_name, coalesce(account_id, ''), coalesce(region, ''), coalesce(min(source_name), ''), sum(lost), {pass_id},
       coalesce(
           ({latest}::jsonb ->> min(source_name))::timestamp at time zone 'UTC',
           (select max(newest_sync) from awsrel_sources)
       )
from (
    select table_name collate "default", account_id, region, source_name, 1 as lost
    from awsrel_departed_rows
    where run_id = {run}
    union all
    select table_name collate "default", account_id, region, null, -1 from awsrel_arrived_rows where run_id = {run}
    union all
    select * from jsonb_to_recordset({before_history})
        as (table_name text, account_id text, region text, source_name text, lost bigint)
) moved
where table_name like 'aws\_%'
    and table_name not in (select table_name from awsrel_tables where not scanned)
    and table_name not in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
group by 1, 2, 3
-- A gain is kept only where it can make up for a loss: in an earlier run, or in another shard of this one.
having sum(lost) > 0 or sum(lost) < 0 and ({is_shard} or exists (select from awsrel_losses))
on conflict (table_name, account_id, region) do update
set lost = l.lost + excluded.lost,
    source_name = case when l.lost > 0 then l.source_name else excluded.source_name end,
    since_run = case when l.lost > 0 then l.since_run else excluded.since_run end,
    sync_time = case when l.lost > 0 then l.sync_time else excluded.sync_time end;

delete from awsrel_losses
where lost = 0 or lost < 0 and since_run < {pass_id} or source_name = any({confirmed}::text[]);

select case
    when sum(lost) >= {few_rows} then true
    else exists (
        select from awsrel_losses l
        where l.lost > 0 and l.account_id <> '' and not exists (
            select from awsrel_rows(null) r
            where r.account_id = l.account_id
                and r.table_name not in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
            offset 0
        )
    )
end, array_agg(distinct account_id)
from awsrel_losses
where lost > 0
