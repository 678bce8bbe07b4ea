-- Holds the edges of the rows that changed, and those rows.
create temporary table awsrel_staged_edges on commit drop as
select _cq_id, _cq_sync_group_id, _cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier,
       target_table, target_cq_id, source_column, relationship_type, target_identifier, source_account_id, source_region
from aws_resource_relationships
with no data;

create temporary table awsrel_staged_resources on commit drop as table awsrel_resources with no data;

create temporary table awsrel_staged_gaps on commit drop as table awsrel_row_gaps with no data;

create temporary table awsrel_gone_rows (table_name text collate "C", cq_id uuid, sync_group text) on commit drop
