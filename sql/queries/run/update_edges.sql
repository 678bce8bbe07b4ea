-- Corrects the edges that are stored with other values.
update aws_resource_relationships e
set (_cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier, target_table, target_cq_id,
     source_column, relationship_type, target_identifier, source_account_id, source_region)
  = (s._cq_sync_time, s._cq_source_name, s.source_table, s.source_cq_id, s.source_identifier, s.target_table,
     s.target_cq_id, s.source_column, s.relationship_type, s.target_identifier, s.source_account_id,
     s.source_region)
from awsrel_staged_edges s
where (s._cq_id, s._cq_sync_group_id) = (e._cq_id, e._cq_sync_group_id)
    and (e._cq_id, e._cq_sync_group_id, e._cq_sync_time, e._cq_source_name, e.source_table, e.source_cq_id,
         e.source_identifier, e.target_table, e.target_cq_id, e.source_column, e.relationship_type,
         e.target_identifier, e.source_account_id, e.source_region)
        is distinct from row(s.*)
