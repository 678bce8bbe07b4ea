-- The source tables that were absent when CloudQuery's table was adopted. Their edges stay until they appear.
create table awsrel_kept_tables (
    table_name text primary key
);
