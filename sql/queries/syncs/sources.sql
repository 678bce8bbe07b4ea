-- Notes each source name's syncs. Its places matter only beside a sync summary, so only then are they looked up.
delete from awsrel_doubts;
delete from awsrel_sources;

insert into awsrel_sources
select s.source_name, s.oldest_sync at time zone 'UTC', s.newest_sync at time zone 'UTC', s.sizes,
       s.covered, s.refreshed, s.clean_tables, coalesce(p.places, array[]::text[])
from jsonb_to_recordset({sources})
    as s (
        source_name text, oldest_sync timestamp, newest_sync timestamp, sizes jsonb, covered jsonb, refreshed jsonb,
        clean_tables text[]
    )
left join (
    select source_name, array_agg(concat_ws(' ', account_id, region)) as places
    from (
        select source_name, account_id, region
        from awsrel_rows(null)
        where {has_summaries} and account_id is not null
            and table_name not in (select table_name from awsrel_table_facts where role = 'listing')
        group by source_name, account_id, rollup (region)
    ) places
    group by source_name
) p using (source_name);

update awsrel_history set synced_at = (select max(newest_sync) from awsrel_sources) where run_id = {run}
