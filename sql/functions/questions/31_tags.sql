-- The filter --tag.

-- Whether some tags include all the wanted ones. Each of those is KEY=VALUE, or KEY for any value. As in AWS, case matters.
-- A key may hold an equals sign too, so a tag is compared whole and never split.
create function awsrel_has_tags(tags jsonb, wanted text[]) returns boolean immutable
return wanted <@ array(
    select spelling from jsonb_each_text(tags) tag, unnest(array[tag.key, tag.key || '=' || tag.value]) spelling
);

create function awsrel_tagged_rows(wanted text[], picked text) returns table (table_name text, cq_id uuid)
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    -- The ways to read the first tag, with which a quick test leaves few rows for the whole one.
    pairs constant jsonb[] := array(
        select jsonb_build_object(left(wanted[1], i - 1), substr(wanted[1], i + 1))
        from generate_series(1, length(wanted[1])) i
        where substr(wanted[1], i, 1) = '='
    );
begin
    perform awsrel_require_details(), awsrel_require_facts(picked);
    return query
    select t.row_table collate "default", t.row_id
    from awsrel_detail_tags(moment) t
    where case when wanted = '{}' or t.tags ? wanted[1] or t.tags @> any(pairs) then awsrel_has_tags(t.tags, wanted) end;
end
$$;
