-- Finds the rows that have a name on one of the lists. Few rows have any name, so all are looked at.
with listed as materialized (
    select distinct list, name
    from (select awsrel_now(null) as moment offset 0) present, awsrel_detail_usage_names(present.moment)
    where why is null
), found as materialized (
    select distinct row_id, row_table, why
    from awsrel_detail_usage_names
    where why is not null and (list, name) in (table listed) is true
), cleared as (
    delete from awsrel_named_doubts where (row_id, row_table, why) in (table found) is not true
)
insert into awsrel_named_doubts table found on conflict do nothing
