-- Notes the resources that lost a use in this run, so that `unused` can wait for another sync before it verifies them.
with this_run as (
    select run_id, coalesce(synced_at, finished_at) as synced_at,
           pass_id = (select min(pass_id) from awsrel_history) as is_first
    from awsrel_history
    order by run_id desc
    limit 1
), previous_groups as (
    select distinct on (source_name, account_id) sync_group, source_name, account_id
    from awsrel_groups old
    where superseded and (select is_first from this_run) and sync_time < (
        select sync_time from awsrel_groups g
        where not g.superseded and (g.source_name, g.account_id) = (old.source_name, old.account_id)
    )
    order by source_name, account_id, sync_time desc
), removed as (
    select source_table, source_cq_id, source_column, target_table, target_cq_id
    from awsrel_edge_changes
    where run_id = (select run_id from this_run) and delta < 0
    union all
    -- A first run has no history, but an earlier sync group is as good.
    select e.source_table, e.source_cq_id, e.source_column, e.target_table, e.target_cq_id
    from previous_groups g, awsrel_edges(g.sync_group) e
    where exists (select from previous_groups) and coalesce(e.source_account_id, '') = g.account_id
), watched as (
    select unnest(table_name || stand_ins || includes) as table_name from awsrel_kinds
), ends as (
    select used.*
    from removed e
    cross join lateral (select * from awsrel_table_facts f where f.table_name = e.source_table offset 0) f
    cross join lateral (select awsrel_meaning(f, e.source_column) as meaning offset 0) field
    cross join lateral (
        select e.target_table, e.target_cq_id, e.source_table where meaning in ('uses', 'mutual')
        union all
        select e.source_table, e.source_cq_id, e.target_table where meaning in ('used_by', 'mutual')
    ) used (table_name, cq_id, user_table)
    where (e.target_table in (table watched) is true or e.source_table in (table watched) is true)
        and used.table_name in (table watched) is true
        and f.role in ('resource', 'part') and (f.role = 'resource' or e.target_table <> all(f.parents))
        and (used.table_name, used.user_table) in (select table_name, unnest(observers) from awsrel_kinds) is not true
    union all
    select row_table collate "default", row_id, row_table collate "default"
    from awsrel_usage old
    where removed_in = {pass_id} and in_use and not exists (
        select from awsrel_usage u where u.row_id = old.row_id and u.removed_in is null and u.in_use offset 0
    )
    union all
    -- What has gone is forgotten below.
    select table_name collate "default", cq_id, null
    from awsrel_departed_rows
    where run_id = (select run_id from this_run) and table_name collate "default" in (table watched)
), resources as materialized (
    select owner.key, min(user_table) as user_table, bool_or(not owner.missing or exists (
        select from awsrel_own_rows(owner, null) own, awsrel_row(own.table_name, own.cq_id, null, false)
    )) as is_present
    from (select table_name, cq_id, min(user_table) as user_table from ends group by 1, 2) e
    cross join awsrel_owner(e.table_name, e.cq_id, null, null, true) owner
    where octet_length(owner.key) < 2000
    group by owner.key
), forgotten as (
    delete from awsrel_former_uses where key = any(array(select key from resources where not is_present))
)
insert into awsrel_former_uses
select key, user_table, synced_at, {pass_id}
from resources, this_run
where is_present and user_table is not null
on conflict (key) do update
set user_table = excluded.user_table, unused_since = excluded.unused_since, pass_id = excluded.pass_id
