-- A table that only copies others gives no edges and has no resources.
alter table awsrel_tables add column is_copy boolean not null default false;
