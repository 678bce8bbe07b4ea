-- Replaces the rows that changed. History and the summary hear only of those that are new, or now count otherwise.
create temporary table awsrel_resource_differences on commit drop as
select r.cq_id as stored_id, row(s.*)::awsrel_resources as staged, case when is_noted then r end as replaced, is_noted
from awsrel_staged_resources s
left join awsrel_resources r
    on (r.cq_id, r.table_name, r.sync_group) = (s.cq_id, s.table_name, s.sync_group)
    and r.sync_group = any({groups}::text[])
    and (not {by_index} or r.cq_id = any(array(select cq_id from awsrel_staged_resources)))
cross join lateral (
    select (s.counts, s.source_name, s.account_id) is distinct from (r.counts, r.source_name, r.account_id) as is_noted
) compared
where row(s.*) is distinct from row(r.*);

-- This goes by key and not by ctid, since another shard may move the row meanwhile: see derive/lend_names.sql.
delete from awsrel_resources r
using awsrel_resource_differences d
where (r.cq_id, r.table_name, r.sync_group) = (d.stored_id, (d.staged).table_name, (d.staged).sync_group)
    and r.sync_group = any({groups}::text[])
    and (not {by_index} or r.cq_id = any(array(select stored_id from awsrel_resource_differences)));

insert into awsrel_resources select (staged).* from awsrel_resource_differences;

insert into awsrel_replaced_resources
select (replaced).* from awsrel_resource_differences where is_noted and stored_id is not null;

insert into awsrel_inserted_resources select (staged).* from awsrel_resource_differences where is_noted
