-- Makes some stored edges equal to the staged ones, and writes only where they differ.
create temporary table awsrel_differences on commit drop as
select e.tuple_id, s.*
from ({stored}) e
full join awsrel_staged_edges s on (s._cq_id, s._cq_sync_group_id) = (e._cq_id, e._cq_sync_group_id)
where row(s.*) is distinct from (
    e._cq_id, e._cq_sync_group_id, e._cq_sync_time, e._cq_source_name, e.source_table, e.source_cq_id,
    e.source_identifier, e.target_table, e.target_cq_id, e.source_column, e.relationship_type, e.target_identifier,
    e.source_account_id, e.source_region
);

with removed as (
    delete from aws_resource_relationships
    where ctid = any(array(select tuple_id from awsrel_differences where _cq_id is null))
    returning *
)
insert into awsrel_removed_edges table removed;

update aws_resource_relationships e
set (_cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier, target_table, target_cq_id,
     source_column, relationship_type, target_identifier, source_account_id, source_region)
  = (d._cq_sync_time, d._cq_source_name, d.source_table, d.source_cq_id, d.source_identifier, d.target_table,
     d.target_cq_id, d.source_column, d.relationship_type, d.target_identifier, d.source_account_id, d.source_region)
from awsrel_differences d
where e.ctid = d.tuple_id
    and e.ctid = any(array(select tuple_id from awsrel_differences where _cq_id is not null and tuple_id is not null));

with added as (
    insert into aws_resource_relationships (
        _cq_id, _cq_sync_group_id, _cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier,
        target_table, target_cq_id, source_column, relationship_type, target_identifier, source_account_id,
        source_region
    )
    select _cq_id, _cq_sync_group_id, _cq_sync_time, _cq_source_name, source_table, source_cq_id, source_identifier,
           target_table, target_cq_id, source_column, relationship_type, target_identifier, source_account_id,
           source_region
    from awsrel_differences
    where tuple_id is null
    order by source_cq_id
    returning *
)
insert into awsrel_added_edges table added
