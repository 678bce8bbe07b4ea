-- Takes the outdated rows' facts out of the present, and deletes those that are no longer needed for the past.
-- The rows are listed by id, or are all those of some tables and sync groups.
-- A run that scanned everything goes by its scope, so that it also finds the facts whose rows were deleted by hand.
with outdated as (
    select f.ctid as tuple_id, f.added_in, f.removed_in
    from awsrel_outdated_rows r
    join {table} f on (f.row_id, f.row_table, f.row_group) = (r.cq_id, r.table_name, r.sync_group)
    where exists (select from awsrel_outdated_rows)
    union all
    select ctid, added_in, removed_in
    from {table}
    where row_id between {first_id} and {last_id} and case
        when {is_everything} then {group}::text is null or row_group = {group}
        when cardinality({whole_tables}::text[]) > 0 then row_group = any({whole_groups}::text[])
            and (row_table, row_group) in (select * from unnest({whole_tables}::text[], {whole_groups}::text[]))
    end
), replaced as (
    select tuple_id, {keeps_previous} and added_in < {pass_id} as is_kept from outdated where removed_in is null
), kept as (
    update {table} set removed_in = {pass_id} where ctid = any(array(select tuple_id from replaced where is_kept))
)
delete from {table}
where ctid = any(array(
    select tuple_id from replaced where not is_kept
    union all
    select ctid from {table} where removed_in < {pass_id}
))
