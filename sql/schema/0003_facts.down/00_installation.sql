drop table awsrel_objects, awsrel_logic;
