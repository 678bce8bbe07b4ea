drop table awsrel_surveys, awsrel_detail_targets;

alter table awsrel_resources rename column checksum to answers;
alter table awsrel_resources
    drop column place,
    drop column counts,
    add column pinned boolean not null default false,
    add column tally text not null default '';
alter table awsrel_resources alter column pinned drop default, alter column tally drop default;
create index awsrel_resources_by_table on awsrel_resources (table_name, sync_group);

alter table awsrel_resources rename column own_arn to arn;
alter table awsrel_departed_rows rename column own_arn to arn;
