drop table awsrel_claimable;
