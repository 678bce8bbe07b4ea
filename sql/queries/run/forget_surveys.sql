-- Deletes the surveys that the run has outdated: all that overlap its scope, but for those of its own that still hold.
delete from awsrel_surveys
where first_slot <= {last} and last_slot >= {first} and ({group}::text is null or sync_group = {group})
    and not (
        (first_slot, last_slot) = ({first}, {last}) and (
            sync_group = any({unchanged_groups}::text[])
            or (table_name, sync_group) in (select * from unnest({tables}::text[], {groups}::text[]))
        )
    )
