-- Replaces the gaps of the rows that changed.
delete from awsrel_row_gaps g
using awsrel_staged_resources r
where (g.source_cq_id, g.source_table, g.sync_group) = (r.cq_id, r.table_name, r.sync_group);

insert into awsrel_row_gaps overriding user value table awsrel_staged_gaps
