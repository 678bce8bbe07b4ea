alter table awsrel_table_facts
    drop column launched_from, drop column listens_to, drop column breaks, drop column stops_receiving,
    drop column cannot_launch, drop column degraded, drop column sends_to, drop column serves,
    drop column serves_within, drop column admits, drop column absent_children, drop column effect_of_loss;
