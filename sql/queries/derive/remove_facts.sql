-- Takes the changed rows' facts out of the present, and deletes those that are no longer needed for the past.
with replaced as (
    select f.ctid as tuple_id, {keeps_previous} and f.added_in < {pass_id} as is_kept
    from awsrel_changed_rows r
    join {table} f on (f.row_id, f.row_table, f.row_group) = (r.cq_id, r.table_name, r.sync_group)
    where f.removed_in is null
), kept as (
    update {table} set removed_in = {pass_id} where ctid = any(array(select tuple_id from replaced where is_kept))
)
delete from {table}
where ctid = any(array(
    select tuple_id from replaced where not is_kept
    union all
    select ctid from {table} where removed_in < {pass_id}
))
