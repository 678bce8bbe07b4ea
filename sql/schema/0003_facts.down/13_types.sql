drop table awsrel_types;
