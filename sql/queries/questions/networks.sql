-- The VPCs, subnets and subnet groups that some resources are placed in.
-- A function whose environment variable names a subnet is not placed in it.
select distinct s.from_key, (s.node).key as id, (s.node).table_name as "table", (s.node).cq_id, (s.node).identifier,
       (s.node).name, (s.node).region
from awsrel_step(
    array(
        select owner
        from unnest(%(tables)s::text[], %(ids)s::uuid[]) as r (table_name, cq_id),
             awsrel_owner(r.table_name, r.cq_id, null, %(group)s) owner
    ),
    '{}', '{uses}', null, %(group)s
) s
where (s.node).table_name ~ '^aws_ec2_vpcs$|^aws_ec2_subnets$|_subnet_groups$'
    and s.source_column ~* 'vpc|subnet'
    and s.source_column !~* 'environment'
