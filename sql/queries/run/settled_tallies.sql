-- What the groups that a run passes over add to its summary.
select tally, count(*)
from awsrel_resources
where sync_group = any({settled}::text[]) and cq_id between {first_id} and {last_id}
group by tally
