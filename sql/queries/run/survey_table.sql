-- A table's syncs, each with a line for each of its places: the accounts and regions that it has rows from.
-- Any write gives a row a new position or transaction id, so a checksum of those changes when a row does.
select sync_group, source_name, sync_time::text, pg_catalog.timestamp_send(sync_time),
       case when {has_groups} then account else '' end,
       sum(row_count)::bigint, sum(without_id)::bigint, bool_or(has_parents), bit_xor(checksum)::text,
       string_agg(
           concat_ws(E'\t', {place}, checksum, row_count, translate(account, E'\t\n', ''), translate(region, E'\t\n', '')),
           E'\n'
       )
from (
    select {group} as sync_group, {source} as source_name, {time} as sync_time, {account} as account, {region} as region,
           count(t._cq_id) as row_count,
           count(*) - count(t._cq_id) as without_id,
           count({parent}) > 0 as has_parents,
           bit_xor(pg_catalog.hashtidextended(t.ctid, t.xmin::text::bigint + {storage})) as checksum
    from {table} t
    group by 1, 2, 3, 4, 5
) places
group by sync_group, source_name, sync_time, 5
