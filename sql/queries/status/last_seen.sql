-- The fingerprints of the rows that the graph was built from, and the time of the newest sync among them.
select array(select distinct rows_fingerprint from awsrel_slots), greatest(
    (select max(newest_sync) at time zone 'UTC' from awsrel_sources), (select max(sync_time) from awsrel_groups)
)::text
