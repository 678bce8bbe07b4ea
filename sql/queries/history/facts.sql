-- Brings the stored facts into line with the catalog. A table that is no longer synced keeps its own, for history.
create temporary table awsrel_changed_table_facts on commit drop as
select * from jsonb_populate_recordset(null::awsrel_table_facts, {tables})
except
table awsrel_table_facts;

delete from awsrel_table_facts where table_name in (select table_name from awsrel_changed_table_facts);
insert into awsrel_table_facts table awsrel_changed_table_facts;

delete from awsrel_claimable;
insert into awsrel_claimable select * from jsonb_populate_recordset(null::awsrel_claimable, {claimable});

delete from awsrel_kinds;
insert into awsrel_kinds select * from jsonb_populate_recordset(null::awsrel_kinds, {kinds})
