-- Every edge from both of its ends. A WHERE in either branch would keep joins from reaching the indexes.
create view awsrel_edge_ends as
select source_table as a_table, source_cq_id as a_cq_id, target_table as b_table, target_cq_id as b_cq_id,
       'outgoing'::text as direction, source_column, relationship_type,
       _cq_sync_group_id, _cq_id, _cq_source_name, source_account_id
from aws_resource_relationships
union all
select target_table, target_cq_id, source_table, source_cq_id,
       'incoming'::text, source_column, relationship_type,
       _cq_sync_group_id, _cq_id, _cq_source_name, source_account_id
from aws_resource_relationships;

create or replace view aws_resource_relationships_undirected as
select a_table, a_cq_id, b_table, b_cq_id, direction, source_column, relationship_type, _cq_sync_group_id
from awsrel_edge_ends;

comment on view aws_resource_relationships_undirected is 'Every edge twice, once from each of its ends.';

-- The ends of the current graph's edges between resources.
create view awsrel_current_ends as
select e.*
from awsrel_edge_ends e
where e.relationship_type not in ('account_reference', 'region_reference')
    and not exists (
        select from awsrel_groups g
        where g.superseded
            and (g.sync_group, g.source_name, g.account_id)
                = (e._cq_sync_group_id, coalesce(e._cq_source_name, ''), coalesce(e.source_account_id, ''))
    );

-- Each connected pair once in each direction. DISTINCT would make every step of a walk read the whole table.
create or replace view aws_resource_adjacency as
select e.a_table, e.a_cq_id, e.b_table, e.b_cq_id
from awsrel_current_ends e
where not exists (
    select from awsrel_current_ends earlier
    where (earlier.a_cq_id, earlier.b_cq_id, earlier.a_table, earlier.b_table)
            = (e.a_cq_id, e.b_cq_id, e.a_table, e.b_table)
        and (earlier._cq_id, earlier._cq_sync_group_id) < (e._cq_id, e._cq_sync_group_id)
    offset 0
);

comment on view aws_resource_adjacency is 'Each connected pair of rows in the current graph, once each way.';
