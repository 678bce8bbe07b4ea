alter table awsrel_tables drop column is_copy;
