drop table awsrel_repeats;
