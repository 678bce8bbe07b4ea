-- When the rows were synced, why that sync looks partial if it does, and which rows are older than allowed.
select awsrel_synced_at(%(group)s::text), awsrel_why_partial(%(group)s::text), (
    select case
        when oldest is null then 'The rows have no _cq_sync_time, so their age is unknown'
        when oldest < now() - %(max_age)s::interval then format('%%s last synced at %%s', which, awsrel_utc(oldest))
    end
    from (
        select format('Some rows of source "%%s" were', source_name) as which, coalesce(oldest_sync, newest_sync) as oldest
        from awsrel_sources
        where %(group)s::text is null and newest_sync is not null
        union all
        select 'The rows were', awsrel_synced_at(%(group)s::text)
        order by oldest, which desc
        limit 1
    ) stalest
    where %(max_age)s::interval is not null
)
