-- Replaces the rows that changed.
create temporary table awsrel_resource_differences on commit drop as
select r.cq_id as stored_id, row(s.*)::awsrel_resources as staged
from awsrel_staged_resources s
left join awsrel_resources r
    on (r.cq_id, r.table_name, r.sync_group) = (s.cq_id, s.table_name, s.sync_group)
    and r.sync_group = any({groups}::text[])
    and (not {by_index} or r.cq_id = any(array(select cq_id from awsrel_staged_resources)))
where row(s.*) is distinct from row(r.*);

-- This goes by key and not by ctid, since another shard may move the row meanwhile: see derive/lend_names.sql.
with replaced as (
    delete from awsrel_resources r
    using awsrel_resource_differences d
    where (r.cq_id, r.table_name, r.sync_group) = (d.stored_id, (d.staged).table_name, (d.staged).sync_group)
        and r.sync_group = any({groups}::text[])
        and (not {by_index} or r.cq_id = any(array(select stored_id from awsrel_resource_differences)))
    returning r.*
)
insert into awsrel_replaced_resources table replaced;

with inserted as (
    insert into awsrel_resources
    select (staged).* from awsrel_resource_differences
    returning *
)
insert into awsrel_inserted_resources table inserted
