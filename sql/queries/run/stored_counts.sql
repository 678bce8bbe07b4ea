-- What the rows in the run's scope add to its summary.
select counts, count(*)
from awsrel_resources
where cq_id between {first_id} and {last_id} and ({group}::text is null or sync_group = {group})
group by counts
