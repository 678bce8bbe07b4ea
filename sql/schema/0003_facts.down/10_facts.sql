drop table awsrel_derivation, awsrel_fact_inputs, awsrel_unread_rows, awsrel_detail_tags;
