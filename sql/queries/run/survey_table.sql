-- A table's syncs. Any write gives a row a new place or transaction id, so the sum changes when a row does.
select sync_group, source_name, sync_time::text, pg_catalog.timestamp_send(sync_time), account_id,
       row_count, without_id, has_parents, checksum::text
from (
    select {group} as sync_group, {source} as source_name, {time} as sync_time, {account} as account_id,
           count(t._cq_id) as row_count,
           count(*) - count(t._cq_id) as without_id,
           count({parent}) > 0 as has_parents,
           sum(pg_catalog.hashtidextended(t.ctid, t.xmin::text::bigint)) as checksum
    from {table} t
    group by 1, 2, 3, 4
) syncs
