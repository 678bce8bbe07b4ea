alter table awsrel_resources rename column own_arn to arn;
alter table awsrel_departed_rows rename column own_arn to arn;
