-- After the number of shards changes, two of them can overlap one old range. Either may delete it.
delete from awsrel_gaps
where id in (
    select id from awsrel_gaps
    where first_slot <= {last} and last_slot >= {first} and ({group}::text is null or sync_group = {group})
    for update skip locked
)
