-- Each source's latest sync summaries. Their columns vary with CloudQuery's version, so each row is read as JSON.
select t._cq_source_name::text, t._cq_sync_time::timestamp::text, coalesce(cells ->> '_cq_sync_group_id', ''),
       case when jsonb_typeof(cells -> 'source_tables') = 'array' then cells -> 'source_tables' end,
       case when jsonb_typeof(cells -> 'errors_per_table') = 'object' then cells -> 'errors_per_table' end,
       coalesce((cells ->> 'source_errors')::numeric, 0), coalesce((cells ->> 'destination_errors')::numeric, 0),
       greatest((cells ->> 'shard_num')::integer, 1), greatest((cells ->> 'shard_total')::integer, 1)
from (
    select *, row_number() over (partition by _cq_source_name order by _cq_sync_time desc) as _awsrel_age
    from {table}
    where _cq_source_name is not null and _cq_sync_time is not null
) t
cross join lateral (select to_jsonb(t) as cells offset 0) as_json
where _awsrel_age <= {limit}
order by 2, 1, 8
