-- Once every row in the run's scope has been staged, any other stored row has gone.
insert into awsrel_gone_rows
select table_name, cq_id, sync_group
from awsrel_resources r
where cq_id between {first_id} and {last_id} and ({group}::text is null or sync_group = {group})
    and not exists (
        select from awsrel_staged_resources met
        where (met.cq_id, met.table_name, met.sync_group) = (r.cq_id, r.table_name, r.sync_group)
    )
