-- Makes room for the next wave.
drop table awsrel_differences, awsrel_resource_differences;
truncate awsrel_staged_edges, awsrel_staged_resources, awsrel_staged_gaps
