-- What the slots were built from, by the run that last wrote them.
select count(*), s.rows_fingerprint, s.inputs_fingerprint,
       min(s.edits_repaired) <> (select count(*) from awsrel_edits) as is_edited,
       r.settings ->> 'sync_group' as only_group
from awsrel_slots s
join awsrel_runs r on r.id = s.run_id
group by r.id, s.rows_fingerprint, s.inputs_fingerprint
