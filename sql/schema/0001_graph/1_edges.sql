-- The edges, in the shape of CloudQuery's relationships transformer.
-- Every sync gives every edge a new _cq_sync_time. Half-empty pages let that update leave the indexes alone.
-- It exists already if it was adopted from CloudQuery.
create table if not exists aws_resource_relationships (
    _cq_id uuid not null,
    _cq_sync_group_id text not null default '',
    _cq_sync_time timestamp,
    _cq_source_name text,
    source_table text,
    source_cq_id uuid,
    source_identifier text,
    target_table text,
    target_cq_id uuid,
    source_column text,
    relationship_type text,
    target_identifier text,
    source_account_id text,
    source_region text,
    constraint awsrel_edges_pkey primary key (_cq_id, _cq_sync_group_id)
) with (fillfactor = 48);

create index awsrel_edges_by_source on aws_resource_relationships (source_cq_id, target_cq_id);
create index awsrel_edges_by_target on aws_resource_relationships (target_cq_id, source_cq_id);
create index awsrel_edges_by_group on aws_resource_relationships (_cq_sync_group_id) where _cq_sync_group_id <> '';
