-- Sets some of a table's rows beside what is stored for them. For each sync group it returns the ids of those that are
-- new or changed (NULL if they are too many to list), and the ids of those that have gone.
select sync_group,
       case when count(*) filter (where is_changed) <= {limit}
            then coalesce(string_agg(synced.cq_id::text, ',') filter (where is_changed), '') end,
       string_agg(stored.cq_id::text, ',') filter (where synced.cq_id is null)
from (select {id} as cq_id, {group} as sync_group, {digest} as digest from {rows} {by_node} offset 0) synced
full join (
    select cq_id, sync_group, digest
    from awsrel_resources
    where table_name = {table}
        and sync_group = any({groups}::text[])
        and cq_id between {first_id} and {last_id}
        and ({places}::integer[] is null or place = any({places}::integer[]))
) stored using (cq_id, sync_group)
cross join lateral (select synced.cq_id is not null and (synced.digest = stored.digest) is not true as is_changed) compared
group by sync_group
