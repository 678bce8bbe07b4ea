-- Adds or corrects the names of some types. A table that is no longer synced keeps its own, for history.
insert into awsrel_types
select * from jsonb_populate_recordset(null::awsrel_types, %s)
except
table awsrel_types
on conflict (table_name) do update
set (type_name, full_names, short_names) = (excluded.type_name, excluded.full_names, excluded.short_names)
