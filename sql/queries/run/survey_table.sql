-- A table's syncs, each with a checksum for each of its places: the accounts and regions that it has rows from.
-- Any write gives a row a new position or transaction id, so a checksum of those changes when a row does.
select sync_group, source_name, sync_time::text, pg_catalog.timestamp_send(sync_time),
       case when {has_groups} then account else '' end,
       sum(row_count)::bigint, sum(without_id)::bigint, bool_or(has_parents), bit_xor(checksum),
       string_agg(pg_catalog.int4send({place}) || pg_catalog.int8send(checksum), '')
from (
    select {group} as sync_group, {source} as source_name, {time} as sync_time, {account} as account, {region} as region,
           count(t._cq_id) as row_count,
           count(*) - count(t._cq_id) as without_id,
           count({parent}) > 0 as has_parents,
           -- The difference of two ages is the quickest way to a transaction id as a number.
           bit_xor(pg_catalog.hashtidextended(
               t.ctid, ((pg_catalog.age('3'::xid)::bigint - pg_catalog.age(t.xmin)) & 4294967295) + {storage}
           )) as checksum
    from {table} t
    group by 1, 2, 3, 4, 5
) places
group by sync_group, source_name, sync_time, 5
