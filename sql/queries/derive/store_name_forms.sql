-- Stores the forms, which come as a JSON array of objects with the table's columns.
insert into awsrel_name_forms
select * from jsonb_populate_recordset(null::awsrel_name_forms, %s)
