-- Clears the gaps in the run's scope, before all its rows report theirs.
delete from awsrel_row_gaps
where source_cq_id between {first_id} and {last_id} and ({group}::text is null or sync_group = {group})
