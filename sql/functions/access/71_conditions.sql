-- Conditions, as far as the tables settle them. What only a request can settle is left as pending tests.
--
-- A context is a JSON object of what is known about a request, by condition key in lower case. A key that it lacks is
-- unknown, unless it has that key's family, such as `aws:principaltag/`. A key's value is one of these:
--   text, or an array of text    the value
--   null                         the request does not have the key
--   {"maybe": text}              it has this value or none
--   {"starts": text}             it has a value that starts so

-- One operator on one key. awsrel_pg/analyses/access/conditions.py writes all but the last field.
create type awsrel_iam_test as (
    text text,
    key text,
    comparison text,  -- like, ilike, address, null, a sign such as <=, or unknown
    operands text[],
    is_negated boolean,
    quantifier text,  -- all or any
    if_exists boolean,
    is_secret boolean,
    parties text[],  -- whom each operand names
    is_present boolean  -- every request has the key
);

create function awsrel_iam_tests(conditions jsonb) returns setof awsrel_iam_test stable
begin atomic
    select * from jsonb_populate_recordset(
        row(null, null, null, null, false, null, false, false, null, false)::awsrel_iam_test, conditions
    );
end;

-- A condition that stands for something unknown, and may be true or false whatever the others are.
create function awsrel_iam_unknown(key text, shown text) returns jsonb stable
return jsonb_build_array(
    jsonb_build_object('text', shown, 'key', key, 'comparison', 'unknown', 'operands', '{}'::text[])
);

create function awsrel_iam_literal(words text) returns text immutable
return replace(replace(replace(replace(words, '\', '\\'), '%', '\%'), '_', '\_'), '{', '\{');

-- A LIKE pattern, with IAM's wildcards again.
create function awsrel_iam_as_written(pattern text) returns text immutable
return translate(
    replace(replace(replace(replace(pattern, '\\', E'\x01'), '\%', E'\x02'), '\_', E'\x03'), '\{', '{'),
    E'%_\x01\x02\x03', '*?\%_'
);

-- False only if nothing that starts with `start` can match. It is quick, and takes a variable for a wildcard.
create function awsrel_iam_may_match(pattern text, start text) returns boolean immutable
return starts_with(start, left(split_part(translate(pattern, '_\$', '%%%'), '%', 1), length(start)));

-- The patterns of which the rest of a text must match one, for the whole to match when it starts with `start`.
create function awsrel_iam_remainders(pattern text, start text) returns setof text
language plpgsql immutable rows 1 as $$
declare
    escaped constant text := awsrel_iam_literal(start);
    position integer := 1;
    last_token text;
begin
    if starts_with(pattern, escaped) then
        return next substr(pattern, length(escaped) + 1);
    elsif awsrel_iam_may_match(pattern, start) then
        while position <= length(pattern) loop
            last_token := substr(pattern, position, case when substr(pattern, position, 1) = '\' then 2 else 1 end);
            position := position + length(last_token);
            exit when start not like left(pattern, position - 1) || '%';
            if start like left(pattern, position - 1) then
                return next case when last_token = '%' then '%' else '' end || substr(pattern, position);
            end if;
        end loop;
    end if;
end
$$;

create function awsrel_iam_value(context jsonb, key text) returns jsonb immutable
return coalesce(context -> key, context -> (split_part(key, '/', 1) || '/'));

-- Whether a request passes a test when the key has one value, or none.
create function awsrel_iam_passes(test awsrel_iam_test, value text) returns boolean
language plpgsql immutable as $$
begin
    if test.comparison = 'null' then
        return (value is null)::text = any(test.operands);
    elsif value is null then
        return test.if_exists or coalesce(test.quantifier = 'all', test.is_negated);
    elsif test.operands = '{}' then
        return test.is_negated;
    end if;
    return test.is_negated <> case
        when test.comparison = 'like' then value like any(test.operands)
        when test.comparison = 'ilike' then value ilike any(test.operands)
        when test.comparison = 'address' then value::inet <<= any(test.operands::inet[])
        when value !~ '^-?\d{1,40}(\.\d{1,40})?$' then false
        when test.comparison = '=' then value::numeric = any(test.operands::numeric[])
        when test.comparison = '<' then value::numeric < any(test.operands::numeric[])
        when test.comparison = '<=' then value::numeric <= any(test.operands::numeric[])
        when test.comparison = '>' then value::numeric > any(test.operands::numeric[])
        else value::numeric >= any(test.operands::numeric[])
    end;
end
$$;

-- Whether a test passes for every request that fits what is known of its key, or for none. Otherwise NULL.
create function awsrel_iam_outcome(test awsrel_iam_test, known jsonb) returns boolean
language plpgsql immutable as $$
declare
    remainders text[];
begin
    if known = 'null' then
        return case when test.comparison <> 'unknown' then awsrel_iam_passes(test, null) end;
    elsif test.comparison = 'unknown' or test.comparison = 'address' and test.operands <> '{}' then
        return null;
    elsif jsonb_typeof(known) = 'string' then
        return case when test.comparison in ('like', 'ilike', 'null') or known #>> '{}' !~ '^\d{4}-'  -- not a date
                    then awsrel_iam_passes(test, known #>> '{}') end;
    elsif jsonb_typeof(known) = 'array' then
        return (
            select case
                when coalesce(test.quantifier = 'all', test.is_negated) then bool_and(passes)
                else bool_or(passes)
            end
            from jsonb_array_elements_text(known) value, awsrel_iam_passes(test, value) passes
        );
    elsif known ? 'maybe' then
        return case when awsrel_iam_passes(test, null) = awsrel_iam_passes(test, known ->> 'maybe')
                    then awsrel_iam_passes(test, null) end;
    elsif known ? 'starts' and (test.comparison = 'null' or test.operands = '{}') then
        return awsrel_iam_passes(test, '');
    elsif known ? 'starts' and test.comparison = 'like' then
        remainders := array(
            select rest from unnest(test.operands) pattern, awsrel_iam_remainders(pattern, known ->> 'starts') rest
            where rest <> ''
        );
        return case when '%' = any(remainders) then not test.is_negated when remainders = '{}' then test.is_negated end;
    end if;
    return null;
end
$$;

-- Fills in a pattern's variables. One that the request lacks makes the pattern NULL, since it then matches nothing.
-- One whose value is unknown becomes a wildcard, and the pattern is then not exact.
create function awsrel_iam_filled(pattern text, context jsonb, out filled text, out is_exact boolean)
language plpgsql immutable as $$
declare
    variable text[];
    known jsonb;
begin
    filled := pattern;
    is_exact := true;
    for variable in select regexp_matches(pattern, '(\$\{([^,}]+)(?:,([^}]*))?\})', 'g') loop
        known := awsrel_iam_value(context, variable[2]);
        is_exact := is_exact and coalesce(jsonb_typeof(known) in ('string', 'null'), false);
        filled := replace(filled, variable[1], case
            when jsonb_typeof(known) = 'string' then awsrel_iam_literal(known #>> '{}')
            when known = 'null' then variable[3]
            else awsrel_iam_literal(coalesce(known ->> 'starts', '')) || '%'
        end);
    end loop;
end
$$;

-- An unsettled test, in the form that awsrel_iam_cases needs. Tests on one key are compared by trying values for it.
-- A test for which a few values cannot stand for all gets a key of its own, which can only add possibilities.
create function awsrel_iam_as_pending(test awsrel_iam_test, known jsonb, policy text) returns awsrel_iam_test
language plpgsql immutable as $$
declare
    pattern text;
begin
    if test.is_secret then  -- Its stand-in values mean something only within one document.
        test.key := test.key || ' in ' || policy;
    end if;
    if known ? 'maybe' and test.comparison <> 'unknown' and (test.comparison <> 'address' or test.operands = '{}') then
        test.operands := array[awsrel_iam_passes(test, null)::text];
        test.comparison := 'null';
    elsif known ? 'starts' and test.comparison = 'like' then
        test.operands := array(
            select rest from unnest(test.operands) operand, awsrel_iam_remainders(operand, known ->> 'starts') rest
        );
        test.is_present := true;
        test.quantifier := null;
    elsif test.comparison = 'unknown' or test.quantifier is not null or known is not null then
        return row(
            test.text, test.key || ' ' || test.text, 'null', '{true}', false, null, false, false, null, false
        )::awsrel_iam_test;
    elsif test.comparison = 'address' then
        test.key := test.key || ' address';
    end if;
    if test.comparison in ('like', 'ilike') then
        foreach pattern in array test.operands loop
            if awsrel_iam_as_written(pattern) like any('{%?%,%*_%}') then  -- a wildcard before its end
                test.key := concat_ws(' ', test.key, test.comparison, test.operands);
                test.operands := '{matching}';
                exit;
            end if;
        end loop;
    end if;
    return test;
end
$$;

-- The tests that only a request can settle, or else the text of one that fails.
-- `is_not` are parties that the caller is known not to be, although the context does not say who it is.
create function awsrel_iam_evaluate(
    conditions jsonb, context jsonb, is_not text[], policy text, out pending awsrel_iam_test[], out failed text
)
language plpgsql stable as $$
declare
    test awsrel_iam_test;
    widest awsrel_iam_test;
    known jsonb;
    outcome boolean;
begin
    pending := '{}';
    for test in select * from awsrel_iam_tests(conditions) loop
        known := awsrel_iam_value(context, test.key);
        if test.parties && is_not and (known is null or known ? 'starts') then
            test.operands := array(
                select operand
                from unnest(test.operands, test.parties) o (operand, party)
                where party <> all(is_not) is not false
            );
        end if;
        widest := test;
        if test.comparison in ('like', 'ilike') and array_to_string(test.operands, '') like '%${%' then
            select coalesce(array_agg(filled) filter (where is_exact), '{}'), coalesce(array_agg(filled), '{}')
            into test.operands, widest.operands
            from unnest(test.operands) pattern, awsrel_iam_filled(pattern, context)
            where filled is not null;
        end if;
        if known is null and widest.operands = '{}' and test.comparison <> 'unknown' then
            known := '{"maybe": "something else"}';
        end if;
        outcome := awsrel_iam_outcome(test, known);
        if widest.operands <> test.operands and (outcome = awsrel_iam_outcome(widest, known)) is not true then
            outcome := null;
            test.comparison := 'unknown';
        end if;
        if not outcome then
            failed := test.text;
            return;
        elsif outcome is null then
            pending := pending || awsrel_iam_as_pending(test, known, policy);
        end if;
    end loop;
end
$$;
