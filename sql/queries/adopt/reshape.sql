-- Gives CloudQuery's table the columns and key of ours. No column is dropped or retyped, so views on it stay.
alter table aws_resource_relationships
    add if not exists _cq_sync_group_id text default '',
    add if not exists _cq_sync_time timestamp,
    add if not exists _cq_source_name text,
    set (fillfactor = 48);

do $$
declare
    edges constant regclass := 'aws_resource_relationships';
    key record;
    has_our_key boolean := false;
begin
    for key in
        select conname, contype, array(
            select attname::text from pg_attribute where attrelid = edges and attnum = any(conkey) order by attname
        ) as columns
        from pg_constraint
        where conrelid = edges and contype in ('p', 'u')
    loop
        if key.contype = 'p' and key.columns = array['_cq_id', '_cq_sync_group_id'] then
            has_our_key := true;
        elsif key.contype = 'p' or key.columns = array['_cq_id'] then  -- an edge's id repeats in each sync group
            execute format('alter table %s drop constraint %I', edges, key.conname);
        end if;
    end loop;

    if not has_our_key then
        -- An appending destination holds a copy of each edge for each sync. The newest stays.
        if exists (
            select from aws_resource_relationships
            group by _cq_id, coalesce(_cq_sync_group_id, '')
            having count(*) > 1 or bool_or(_cq_sync_group_id is null)
        ) then
            delete from aws_resource_relationships e
            using (
                select ctid as place, row_number() over (
                    partition by _cq_id, coalesce(_cq_sync_group_id, '') order by _cq_sync_time desc nulls last
                ) as age
                from aws_resource_relationships
            ) copies
            where e.ctid = copies.place and copies.age > 1;
            update aws_resource_relationships set _cq_sync_group_id = '' where _cq_sync_group_id is null;
        end if;
        alter table aws_resource_relationships add primary key (_cq_id, _cq_sync_group_id);
    end if;
end
$$
