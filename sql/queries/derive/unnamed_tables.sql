-- Whether no type has been stored yet, and the synced tables that have none.
select not exists (select from awsrel_types),
       array(select table_name from awsrel_tables except select table_name from awsrel_types)
