-- Notes the tables that the run found.
delete from awsrel_tables;
insert into awsrel_tables (table_name, row_count, readable, scanned, is_copy)
select * from unnest({tables}::text[], {rows}::bigint[], {readable}::boolean[], {scanned}::boolean[], {copies}::boolean[])
