-- The tables that have stored rows in the groups that a run looks at, each with its survey if one was kept for just
-- these slots. Each step of the recursion skips ahead in the index, which is far quicker than reading all of it.
with recursive tables (table_name) as (
    select min(table_name) from awsrel_resources
    union all
    select (select min(table_name) from awsrel_resources r where r.table_name > t.table_name)
    from tables t
    where t.table_name is not null
), stored (table_name, sync_group) as (
    select table_name, (select min(sync_group) from awsrel_resources r where r.table_name = t.table_name) from tables t
    union all
    select table_name, (
        select min(sync_group) from awsrel_resources r where r.table_name = t.table_name and r.sync_group > t.sync_group
    )
    from stored t
    where t.sync_group is not null
)
select t.table_name, t.sync_group, s.rules_hash, s.index_hash, s.places
from stored t
left join awsrel_surveys s
    on (s.table_name, s.sync_group, s.first_slot, s.last_slot) = (t.table_name, t.sync_group, {first}, {last})
where t.sync_group = coalesce({group}, t.sync_group) and t.sync_group <> all({unchanged_groups}::text[])
