-- Adds to the changed rows those that were written without being staged.
insert into awsrel_changed_rows
select table_name, cq_id, sync_group from awsrel_inserted_resources
except
table awsrel_changed_rows
