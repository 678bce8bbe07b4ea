-- The words for a type of resource, which --table and --kind both take.

create function awsrel_type_name(table_name text) returns text stable
return coalesce((select t.type_name from awsrel_types t where t.table_name = $1), $1);

-- The tables that a word names, or a refusal if there are none. NULL names NULL, which is no filter.
-- The word is a table's name, a type's name, a kind of `unused`, or the last words of tables' names.
create function awsrel_tables_named(word text) returns text[]
language plpgsql stable strict as $$
declare
    letters constant text := regexp_replace(lower(left(word, 200)), '[^a-z0-9]', '', 'g');
    tables text[];
    nearest text;
begin
    tables := coalesce(
        (select array_agg(table_name) from awsrel_types where table_name in (word, 'aws_' || word)),
        (select array_agg(table_name) from awsrel_types where letters = any(full_names)),
        (select array_agg(table_name) from awsrel_kinds where replace(kind, '_', '') = letters),
        (select array_agg(table_name order by table_name) from awsrel_types where letters = any(short_names))
    );
    if tables is not null then
        return tables;
    elsif not exists (select from awsrel_types) then  -- upgraded, but not yet run
        return array[word, 'aws_' || word];
    end if;

    -- The name that shares the most pairs of letters with the word. Of equals, that of a synced table.
    select t.table_name into nearest
    from awsrel_types t
    cross join unnest(t.full_names || t.short_names) name
    cross join lateral (
        select count(*)::real / greatest(length(name), length(letters)) as score
        from generate_series(1, length(letters) - 1) i
        where strpos(name, substr(letters, i, 2)) > 0
    ) likeness
    where abs(length(name) - length(letters)) <= 3 and likeness.score >= 0.5
    order by likeness.score desc, t.table_name in (select table_name from awsrel_tables) desc, t.table_name
    limit 1;
    tables := array(select table_name from awsrel_tables where starts_with(table_name, 'aws_' || letters || '_') order by 1);
    perform awsrel_require(false, format(
        'No table or type of resource is called "%s". %s', awsrel_plain(left(word, 200)),
        case
            when tables <> '{}' then 'Give one of that service''s tables: ' || awsrel_some(tables) || '.'
            when nearest is not null then 'Did you mean ' || awsrel_plain(nearest) || '?'
            else 'Give one such as aws_iam_roles, iam_roles or roles.'
        end
    ));
    return null;
end
$$;
