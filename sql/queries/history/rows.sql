-- Records the rows that entered or left the current graph, as changes.sql does for the edges.
with written as (
    select table_name, cq_id, sync_group, source_name, account_id, region, -1 as delta
    from awsrel_replaced_resources
    union all
    select table_name, cq_id, sync_group, source_name, account_id, region, 1
    from awsrel_inserted_resources
    union all
    select table_name, cq_id, sync_group, source_name, account_id, region, 1
    from awsrel_resources
    where {filled} and cq_id between {first_id} and {last_id} and ({group}::text is null or sync_group = {group})
), moved as (
    select *
    from written r
    where not exists (
        select from awsrel_noted_groups g
        where (g.sync_group, g.source_name, g.account_id)
            = (r.sync_group, coalesce(r.source_name, ''), coalesce(r.account_id, ''))
    )
    union all
    select r.table_name, r.cq_id, r.sync_group, r.source_name, r.account_id, r.region, g.delta
    from awsrel_resources r
    join awsrel_turned_groups g
        on (g.sync_group, g.source_name, g.account_id)
            = (r.sync_group, coalesce(r.source_name, ''), coalesce(r.account_id, ''))
    where r.sync_group = any({turned}::text[])
), net as materialized (
    select table_name, cq_id, sum(delta) as delta, min(account_id) as account_id, min(region) as region
    from moved
    where table_name not in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
    group by cq_id, table_name
    having sum(delta) <> 0
), arrived as (
    insert into awsrel_arrived_rows select {run}, table_name, cq_id, account_id, region from net where delta > 0
), departed as materialized (
    select table_name, cq_id
    from net
    where delta < 0 and not ({may_repeat} and exists (
        select from awsrel_rows(null) r
        where (r.cq_id, r.table_name) = (net.cq_id, net.table_name) and r.sync_group = any({current}::text[])
        offset 0
    ))
)
insert into awsrel_departed_rows (
    run_id, table_name, cq_id, account_id, region, own_arn, identifier, name, aliases, parent_table, parent_cq_id,
    source_name, synced_at
)
select distinct on (cq_id, table_name)
       {run}, table_name, cq_id, old.account_id, old.region, own_arn, identifier, name, aliases, parent_table,
       parent_cq_id, source_name, (select synced_at from awsrel_history where run_id = {run})
from (
    table awsrel_replaced_resources
    union all
    select * from awsrel_resources where sync_group = any({turned}::text[])
) old
join departed using (cq_id, table_name)
order by cq_id, table_name, sync_group desc
