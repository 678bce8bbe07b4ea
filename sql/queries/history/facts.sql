-- Brings the stored facts into line with the catalog. A table that is no longer synced keeps its own, for history.
with changed as (
    select * from jsonb_populate_recordset(null::awsrel_table_facts, {tables})
    except
    table awsrel_table_facts
)
insert into awsrel_table_facts
table changed
on conflict (table_name) do update
set (role, parents, secondary, id_prefixes, shared, uses, used_by, mutual, mention, shared_fields) = (
    excluded.role, excluded.parents, excluded.secondary, excluded.id_prefixes, excluded.shared, excluded.uses,
    excluded.used_by, excluded.mutual, excluded.mention, excluded.shared_fields
);

delete from awsrel_kinds;
insert into awsrel_kinds select * from jsonb_populate_recordset(null::awsrel_kinds, {kinds})
