-- Finds the rows that have a name on one of the lists. Few rows have any name, so all are looked at.
with listed as materialized (
    select distinct list, name from awsrel_detail_usage_names(awsrel_now(null)) where why is null
), found as materialized (
    select row_id, row_table, why
    from awsrel_detail_usage_names
    where why is not null and (list, name) in (table listed) is true
    union
    select row_id, row_table, 'it is tagged for a Kubernetes cluster, and aws_eks_clusters is not fully synced'
    from awsrel_detail_usage_names
    where why is not null and list = 'clusters' and (list, name) in (table listed) is not true and (
        not exists (select from awsrel_tables where table_name = 'aws_eks_clusters' and scanned)
        or awsrel_in_doubt('aws_eks_clusters', null, null, null)
    )
), cleared as (
    delete from awsrel_named_doubts where (row_id, row_table, why) in (table found) is not true
)
insert into awsrel_named_doubts table found on conflict do nothing
