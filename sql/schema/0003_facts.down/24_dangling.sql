drop table awsrel_claimable, awsrel_delegations;
