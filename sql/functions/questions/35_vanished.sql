-- The links that some resources had before a partial sync lost the row at one end, as awsrel_step would give them.
-- The far end is `missing` if it is the one that vanished. The frontier may hold such resources too.
create function awsrel_vanished_step(frontier awsrel_node[], picked text)
returns table (from_key text, node awsrel_node, direction text, source_table text, source_column text, meaning text)
language plpgsql stable as $$
#variable_conflict use_column
begin
    if not awsrel_in_doubt(null, null, null, picked) then
        return;
    end if;
    return query
    with recursive vanished_parts as materialized (
        select table_name collate "default", cq_id, parent_table, parent_cq_id
        from awsrel_vanished_rows(picked)
        where table_name in (select table_name from awsrel_table_facts where role = 'part')
    ), members (key, table_name, cq_id) as (
        select * from awsrel_members(frontier, picked)
        union
        select m.key, part.table_name, part.cq_id
        from members m
        join vanished_parts part on (part.parent_cq_id, part.parent_table) = (m.cq_id, m.table_name)
    )
    select distinct m.key, far, ends.direction, e.source_table, e.source_column, awsrel_meaning(f, e.source_column)
    from awsrel_vanished_edges(picked) e
    cross join lateral (
        values ('outgoing', e.source_table, e.source_cq_id, e.target_table, e.target_cq_id, e.target_identifier),
               ('incoming', e.target_table, e.target_cq_id, e.source_table, e.source_cq_id, null)
    ) ends (direction, near_table, near_id, far_table, far_id, named)
    join members m on (m.cq_id, m.table_name) = (ends.near_id, ends.near_table)
    join awsrel_table_facts f on f.table_name = e.source_table
    cross join awsrel_owner(ends.far_table, ends.far_id, ends.named, picked, true) far
    where far.key <> m.key and not far.is_record;
end
$$;
