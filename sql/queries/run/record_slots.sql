-- Notes what the run's slots were built from.
insert into awsrel_slots as s (slot, run_id, rows_fingerprint, inputs_fingerprint, edits_repaired)
select slot, {run}, {rows}, {inputs}, coalesce({edits}, 0)
from generate_series({first}, {last}) slot
on conflict (slot) do update
set run_id = excluded.run_id,
    rows_fingerprint = excluded.rows_fingerprint,
    inputs_fingerprint = excluded.inputs_fingerprint,
    edits_repaired = coalesce({edits}, s.edits_repaired);

delete from awsrel_group_states
where first_slot <= {last} and last_slot >= {first} and ({group}::text is null or sync_group = {group});

insert into awsrel_group_states (sync_group, fingerprint, first_slot, last_slot)
select *, {first}, {last} from unnest({groups}::text[], {fingerprints}::text[])
