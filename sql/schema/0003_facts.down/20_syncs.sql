drop table awsrel_sources, awsrel_losses, awsrel_doubts, awsrel_arrived_rows;
drop index awsrel_departed_rows_by_run;
alter table awsrel_departed_rows drop column source_name, drop column synced_at;
alter table awsrel_history drop column synced_at;
alter table awsrel_row_gaps drop column target_name;
