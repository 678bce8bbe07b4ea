-- catalog/questions/effects.toml, as the last run worked it out. The arrays hold LIKE patterns over source_column.
alter table awsrel_table_facts
    add column launched_from text[] not null default '{}',
    add column listens_to text[] not null default '{}',
    add column admits text[] not null default '{}',
    add column breaks text[] not null default '{}',
    add column stops_receiving text[] not null default '{}',
    add column cannot_launch text[] not null default '{}',
    add column degraded text[] not null default '{}',
    add column sends_to text[] not null default '{}',
    add column serves text[] not null default '{}',
    add column serves_within text[] not null default '{}',
    add column absent_children text[] not null default '{}',  -- child tables that hold links and are not synced
    add column effect_of_loss text;  -- on whatever needs one of this table's rows, where no pattern says otherwise
