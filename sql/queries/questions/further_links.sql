-- The links of some drawn resources, whether or not their other ends are drawn too.
-- A link to a drawn resource is a row of its own. The others are counted, in one row for each resource and direction.
with asked as materialized (
    select owner as node, awsrel_weight(array[owner], %(group)s) > least(1000, %(max_count)s) as is_hub
    from unnest(%(tables)s::text[], %(ids)s::uuid[], %(identifiers)s::text[]) as r (table_name, cq_id, identifier),
         awsrel_owner(r.table_name, r.cq_id, r.identifier, %(group)s) owner
), batches (nodes, incoming, outgoing, max_rows) as (
    select array_agg(node), '{}'::text[], %(meanings)s::text[], null::bigint from asked
    union all
    select array_agg(node), %(meanings)s, '{}', null from asked where not is_hub
    union all
    -- Half an estate can refer to one role or VPC. Each of those is asked alone, so that the count can stop early.
    select array[node], %(meanings)s, '{}', %(max_count)s from asked where is_hub
), steps as materialized (
    select s.*, (s.node).key in (select unnest(%(drawn)s::text[])) is true as is_drawn
    from batches b, awsrel_step(b.nodes, b.incoming, b.outgoing, b.max_rows, %(group)s, with_implied => true) s
)
select distinct from_key as id, direction, (node).key as other_id, source_table, source_column, meaning, implied,
       null::bigint as outside, null::boolean as cut
from steps
where is_drawn
union all
select from_key, direction, null, null, null, null, null, count(distinct (node).key collate "C"), bool_or(cut)
from steps
where not is_drawn
group by from_key, direction
order by id, direction, other_id, source_table, source_column
