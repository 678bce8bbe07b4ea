-- From what people type to the ARNs and aliases that it may stand for. The forms come from the catalog.

create type awsrel_spelling as (
    rank integer,  -- the lowest is the likeliest
    spelling text,
    tables text[],  -- NULL is any, as for the next two
    account_id text,
    region text
);

-- Without the spaces, quotes and comma that come along when text is pasted.
create function awsrel_unquoted(typed text) returns text immutable
return regexp_replace(typed, '^[\s"''`\u00a0\u2018-\u201d\ufeff]+|[\s"''`,\u00a0\u2018-\u201d]+$', '', 'g');

-- A URL's or a bare host name's scheme, host and path, or NULL for other text. Its user, port and query are dropped.
create function awsrel_url_parts(words text) returns text[] immutable
return regexp_match(
    words collate "C",
    '^(?:(?:[\w+.-]+:)*([\w+.-]+)://(?:[^/]*@)?|[^/:]*@)?((?:[\w*-]+\.)*[\w-]+)\.?(?::\d+)?(/[^?#]*)?(?:[?#].*)?$'
) collate "default";

-- The host name in some text, as DNS compares it.
create function awsrel_host_in(words text) returns text immutable
return (
    select regexp_replace(lower(host), '^dualstack\.', '') from (values ((awsrel_url_parts(words))[2])) url (host)
    where host like '%.%'
);

-- A template is an array of literal texts and fields. A field is a group's number, then a pattern for each filter.
create function awsrel_fill(template jsonb, groups text[]) returns text
language plpgsql immutable strict as $$
declare
    part jsonb;
    piece text;
    filled text := '';
begin
    for part in select jsonb_array_elements(template) loop
        if jsonb_typeof(part) = 'string' then
            piece := part #>> '{}';
        else
            piece := groups[(part ->> 0)::integer];
            for filter in 1 .. jsonb_array_length(part) - 1 loop
                piece := substring(piece collate "C" from part ->> filter);
            end loop;
        end if;
        filled := filled || nullif(piece, '');
    end loop;
    return filled;
end
$$;

-- What the forms of one sort make of a text. Each spelling's rank is its form's position.
create function awsrel_formed(sort text, in_scope text, words text, path text default '') returns setof awsrel_spelling
language plpgsql stable as $$
declare
    form awsrel_name_forms;
    groups text[];
    path_groups text[];
    spelling text;
begin
    for form in
        select * from awsrel_name_forms where applies_to = sort and scope = in_scope and strpos(words, needle) > 0
    loop
        groups := regexp_match(words, form.pattern);
        continue when groups is null;
        if form.path_pattern <> '' then
            path_groups := regexp_match(path, form.path_pattern);
            continue when path_groups is null;
            groups := groups || path_groups;
        end if;
        spelling := awsrel_fill(form.spelling, groups);
        continue when spelling is null;
        return next row(
            form.position, case when form.is_caseless then lower(spelling) else spelling end, form.tables,
            awsrel_fill(form.account, groups), awsrel_fill(form.region, groups)
        )::awsrel_spelling;
    end loop;
end
$$;

-- What an ARN or a URL stands for, besides itself. The ranks start at 10.
create function awsrel_other_spellings(typed text) returns awsrel_spelling[]
language plpgsql stable as $$
declare
    -- A console's link has an ARN or a URL inside it, and a script escapes slashes.
    words constant text := replace(
        regexp_replace(regexp_replace(typed, '%3A', ':', 'gi'), '%2F', '/', 'gi'), '\/', '/'
    );
    -- An API's integration is one ARN around another, and the inner one is the resource.
    arn constant text := coalesce(
        substring(words collate "C" from '^.+(arn:aws[a-z-]*:[^\s"''&;,]+)'), substring(words from '^arn:.*')
    );
    url constant text[] := awsrel_url_parts(words);
    host constant text := awsrel_host_in(words);
    spellings awsrel_spelling[] := '{}';
begin
    if arn is not null then
        return row(10, arn, null, null, null)::awsrel_spelling || array(
            select row(11 + s.rank, s.spelling, s.tables, s.account_id, s.region)::awsrel_spelling
            from awsrel_formed('arn', split_part(arn, ':', 3), arn) s
        );
    end if;
    spellings := array(
        -- A queue's URL through a VPC endpoint is the queue, which its path names.
        select row(case when f.path_pattern <> '' then 11 else 12 end, s.spelling, s.tables, s.account_id, s.region)::awsrel_spelling
        from (
            select * from awsrel_formed('url', lower(url[1]), url[2], coalesce(url[3], ''))
            union all
            select * from awsrel_formed('url', '', host, coalesce(url[3], ''))
        ) s
        join awsrel_name_forms f on f.position = s.rank
    );
    -- s3://www.example.com is a bucket or nothing, though a DNS record has that name.
    if host is not null and spellings = '{}' then
        spellings := array(
            select row(13, spelling, null, null, null)::awsrel_spelling
            from unnest(array[host, host || '.', 'https://' || host || '/']) spelling
        );
    end if;
    return spellings;
end
$$;

-- Whether these are the spellings of a host name in which the catalog's forms found no other name.
create function awsrel_is_plain_host(spellings awsrel_spelling[]) returns boolean immutable
return (spellings[1]).rank = 13 is true;

-- The plain names within a longer spelling of one, such as `resize` in `function:resize:live`, or an id in a longer text.
create function awsrel_shorter_names(words text) returns awsrel_spelling[] stable
return array(
    with recursive names as (
        select 1 as steps, s.spelling, s.tables, s.account_id, s.region
        from awsrel_formed('name', '', words) s
        where words not like 'arn:%' and words not like '%://%' and s.spelling <> words
        union all
        select steps + 1, s.spelling, n.tables, coalesce(s.account_id, n.account_id), coalesce(s.region, n.region)
        from names n, awsrel_formed('name', '', n.spelling) s
        where steps = 1 and s.tables = n.tables and s.spelling <> n.spelling
    )
    select row(steps, spelling, tables, account_id, region)::awsrel_spelling from names
    union all
    select row(3, id[1] collate "default", null, null, null)::awsrel_spelling
    from regexp_matches(words collate "C", '(?<![\w-])([a-z][a-z-]*-[0-9a-f]{8}(?:[0-9a-f]{9})?)(?![\w-])', 'g') id
    where words not like 'arn:%' and id[1] collate "default" <> words
);

-- The address or range that the text is, or NULL. PostgreSQL 14 cannot test a cast without trying it.
create function awsrel_as_address(words text) returns inet
language plpgsql immutable as $$
begin
    return case
        when words ~ '^\d+\.\d+\.\d+\.\d+:\d+$' then split_part(words, ':', 1)
        when words ~ '^(\d+\.){3}\d+(/\d+)?$' or words ~* '^\[?[0-9a-f]*:[0-9a-f:.]+\]?(/\d+)?$' then btrim(words, '[]')
    end::inet;
exception when invalid_text_representation then
    return null;
end
$$;

-- A text in which only `*` is special, as a LIKE pattern.
create function awsrel_glob(words text) returns text immutable
return replace(regexp_replace(words, '[\\%_]', '\\\&', 'g'), '*', '%');
