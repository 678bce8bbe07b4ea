-- The tables that have stored rows in the groups that a run looks at, each with its survey if one was kept for just
-- these slots.
select t.table_name, t.sync_group, s.rules_hash, s.index_hash, s.places
from (
    select distinct table_name, sync_group
    from awsrel_resources
    where ({group}::text is null or sync_group = {group}) and sync_group <> all({unchanged_groups}::text[])
) t
left join awsrel_surveys s
    on (s.table_name, s.sync_group, s.first_slot, s.last_slot) = (t.table_name, t.sync_group, {first}, {last})
