-- Stores the sync groups that have edges.
delete from awsrel_groups;

insert into awsrel_groups (sync_group, source_name, account_id, sync_time, superseded)
select * from jsonb_to_recordset({groups})
    as (sync_group text, source_name text, account_id text, sync_time timestamp, superseded boolean);

analyze (skip_locked) awsrel_groups
