drop table awsrel_name_forms;
