-- The filter --tag.

-- The rows that have all these tags. Each is KEY=VALUE, or KEY for any value. As in AWS, case matters.
-- A key may hold an equals sign too, so a tag is compared whole and never split.
create function awsrel_tagged_rows(wanted text[], picked text) returns table (table_name text, cq_id uuid)
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
begin
    perform awsrel_require_details(), awsrel_require(
        exists (select from awsrel_derivation), 'No run has read the tags yet. Read them with `awsrel-pg run`.'
    );
    return query
    select t.row_table collate "default", t.row_id
    from awsrel_detail_tags(moment) t
    where wanted <@ array(
        select spelling from jsonb_each_text(t.tags) tag, unnest(array[tag.key, tag.key || '=' || tag.value]) spelling
    );
end
$$;
