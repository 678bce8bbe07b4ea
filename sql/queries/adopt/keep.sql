-- Has the next run check every edge, but for those of the tables that are absent, which it could not rebuild.
with edit as (
    insert into awsrel_edits default values
)
insert into awsrel_kept_tables (table_name)
select distinct source_table from aws_resource_relationships where source_table <> all(%s::text[]) and source_table is not null
returning table_name
