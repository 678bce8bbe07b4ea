drop index if exists awsrel_host_names_by_key;
drop table awsrel_implied_references, awsrel_implied_targets;
