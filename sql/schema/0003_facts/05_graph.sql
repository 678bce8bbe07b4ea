-- CloudQuery's asset inventory takes every relation LIKE 'aws_%s' that has an arn and an account_id, and then fails.
alter table awsrel_resources rename column arn to own_arn;
alter table awsrel_departed_rows rename column arn to own_arn;
