-- Sets a table's rows beside what the last run stored for them. The answers are NULL unless the row is the same.
select cq_id::text, sync_group, synced.digest is null as gone,
       case when synced.digest = stored.digest then stored.answers end, stored.lookups, stored.tally
from (select {id} as cq_id, {group} as sync_group, {digest} as digest from {rows} {by_node}) synced
full join (
    select *
    from {resources}
    where table_name = {table}
        and cq_id between {first_id} and {last_id}
        and sync_group = any({groups}::text[])
) stored using (cq_id, sync_group)
