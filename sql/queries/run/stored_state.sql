-- What earlier runs left for a range of slots. The last run's summary counts only if it wrote just this range.
select
    edits.total,
    edits.total = (
        select min(coalesce(s.edits_repaired, 0))
        from generate_series(%(first)s::int, %(last)s::int) slot
        left join awsrel_slots s using (slot)
    ) as is_intact,
    not exists (
        select from aws_resource_relationships
        where source_cq_id between %(first_id)s and %(last_id)s
            and (%(group)s::text is null or _cq_sync_group_id = %(group)s)
    ) and not exists (
        select from aws_resource_relationships where source_cq_id is null
    ) and not exists (
        select from awsrel_resources
        where cq_id between %(first_id)s and %(last_id)s and (%(group)s::text is null or sync_group = %(group)s)
    ) as is_empty,
    last_run.rows_fingerprint,
    last_run.inputs_fingerprint,
    last_run.summary,
    array(select table_name from awsrel_kept_tables order by 1) as kept_tables,
    exists (select from awsrel_groups where sync_group = %(group)s) or exists (
        select from awsrel_runs where outcome = 'updated' and settings ->> 'sync_group' = %(group)s
    ) as is_known_group,
    array(
        select fingerprint from awsrel_group_states where (first_slot, last_slot) = (%(first)s, %(last)s)
    ) as group_fingerprints
from (select count(*) as total from awsrel_edits) edits
left join (
    select s.rows_fingerprint, s.inputs_fingerprint, r.summary
    from awsrel_slots s
    join awsrel_runs r on r.id = s.run_id
    where (r.first_slot, r.last_slot) = (%(first)s, %(last)s)
    group by s.rows_fingerprint, s.inputs_fingerprint, r.id
    having count(*) = %(last)s::int - %(first)s::int + 1
) last_run on true
