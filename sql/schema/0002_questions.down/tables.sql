-- No CASCADE: a user's view on one of these stops the downgrade rather than vanishing with it.
drop table awsrel_settings, awsrel_table_facts, awsrel_kinds, awsrel_readings, awsrel_history, awsrel_edge_changes,
    awsrel_departed_rows, awsrel_noted_groups;
