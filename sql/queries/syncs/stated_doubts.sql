-- Notes the doubts that the sync summaries and the sync groups give. With several sources, each has its own accounts.
insert into awsrel_doubts
select d.table_name, coalesce(d.account_id, own.account_id), null, d.sync_group, d.reason, d.message,
       coalesce((select min(pass_id) from awsrel_history where synced_at >= d.sync_time at time zone 'UTC'), {pass_id})
from jsonb_to_recordset({doubts}) d (
    source_name text, table_name text, account_id text, sync_group text, reason text, message text, sync_time timestamp
)
left join lateral (
    select distinct place as account_id
    from awsrel_sources s, unnest(s.places) place
    where s.source_name = d.source_name and d.account_id is null and place not like '% %'
        and (select count(*) from awsrel_sources) > 1
) own on true
where d.table_name in (select table_name from awsrel_table_facts where role in ('record', 'listing')) is not true;

-- CloudQuery reaches a child table through its parent's rows, so the child misses what the parent does.
insert into awsrel_doubts
with recursive inherited as (
    select *, 0 as depth from awsrel_doubts where table_name is not null
    union
    select f.table_name, d.account_id, d.region, d.sync_group, d.reason, d.message, d.since_run, d.depth + 1
    from inherited d
    join awsrel_table_facts f on d.table_name = any(f.parents)
    where d.depth < 8
)
select table_name, account_id, region, sync_group, reason, message, since_run from inherited
except
table awsrel_doubts
