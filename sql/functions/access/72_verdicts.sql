-- From the statements that match a request to its verdict.
-- A question may be about many actions at once, so a set of actions is a bit string with one bit for each.

-- A statement that applies to a caller and a resource, if its pending tests pass. Its layer is one of these:
--   deny       it denies, from any policy
--   identity   the caller's own policies allow
--   boundary   the caller's permissions boundary allows
--   account    the resource lets the caller's own policies decide
--   role       the resource allows a role of its own account, which only a boundary can limit
--   caller     the resource allows the caller outright
--   failed     it would allow, but a condition fails; it is kept to explain a denial
create type awsrel_iam_match as (
    layer text,
    actions varbit,
    pending awsrel_iam_test[],
    source jsonb  -- the policy and statement; NULL where AWS needs no statement, as for a caller without a boundary
);

create function awsrel_iam_any(actions varbit) returns boolean immutable
return position(B'1' in actions) > 0;

-- AWS's rule. `applies` has a bit for each match, and `asked` one for each action.
create function awsrel_iam_permitted(matches awsrel_iam_match[], applies varbit, asked varbit) returns varbit
language plpgsql immutable as $$
declare
    nothing constant varbit := asked # asked;
    deny varbit := nothing;
    identity varbit := nothing;
    boundary varbit := nothing;
    account varbit := nothing;
    role varbit := nothing;
    caller varbit := nothing;
    match awsrel_iam_match;
    place integer := -1;
begin
    foreach match in array matches loop
        place := place + 1;
        continue when get_bit(applies, place) = 0;
        case match.layer
            when 'identity' then identity := identity | match.actions;
            when 'boundary' then boundary := boundary | match.actions;
            when 'account' then account := account | match.actions;
            when 'deny' then deny := deny | match.actions;
            when 'role' then role := role | match.actions;
            when 'caller' then caller := caller | match.actions;
            else null;
        end case;
    end loop;
    return (caller | (boundary & (role | (identity & account)))) & ~deny & asked;
end
$$;

-- Values for one key, such that any other value passes the same tests as one of them. NULL is the key's absence.
create function awsrel_iam_trial_values(key text, tests awsrel_iam_test[]) returns setof text
language plpgsql stable rows 4 as $$
declare
    is_time constant boolean := key in ('aws:currenttime', 'aws:epochtime');
    earliest constant numeric := case when is_time then extract(epoch from now()) end;
    test awsrel_iam_test;
    operand text;
    is_boolean boolean := true;
begin
    foreach test in array tests loop
        foreach operand in array test.operands loop
            is_boolean := is_boolean and test.comparison in ('ilike', 'null') and lower(operand) in ('true', 'false');
            if test.comparison in ('like', 'ilike') then
                operand := replace(replace(replace(replace(
                    operand, '\\', E'\x02'), '\%', E'\x03'), '%', E'\x01'), '\', '');
                operand := translate(operand, E'\x02\x03', '\%');
                return query values (operand), (upper(operand)), (lower(operand));
            elsif test.comparison = 'address' then
                return next host(operand::inet);
                if host(broadcast(operand::inet)) not in ('255.255.255.255', repeat('ffff:', 7) || 'ffff') then
                    return next host(broadcast(operand::inet) + 1);
                end if;
            elsif test.comparison <> 'null' then
                return query
                select greatest(earliest, operand::numeric + step)::text
                from unnest('{-0.001,0,0.001}'::numeric[]) step;
            end if;
        end loop;
    end loop;
    return query select unnest(case
        when is_time then array[earliest::text]
        when key like '% address' then '{0.0.0.0,::}'
        when is_boolean then '{true,false}'
        else array[E'\x01']
    end);
    if not is_time and not (tests[1]).is_present and key <> 'session name' then
        return next null;
    end if;
end
$$;

-- Every combination of the matches that one request can satisfy, as a bit for each match. NULL if there are too many.
-- Two more bits at the end say whether that request can come from the internet, and through a VPC endpoint.
create function awsrel_iam_cases(matches awsrel_iam_match[]) returns varbit[]
language plpgsql stable as $$
declare
    max_cases constant integer := 256;
    cases varbit[] := array[repeat('1', cardinality(matches) + 2)::varbit];
    outcomes varbit[];
begin
    for outcomes in
        select array_agg(distinct (passed.bits || case
            when value is null then '11'
            when keyed.key = 'aws:sourceip address' then '10'
            when keyed.key in ('aws:sourcevpc', 'aws:sourcevpce', 'aws:vpcsourceip address') then '01'
            else '11'
        end)::varbit)
        from (select t.key, array_agg(t) as tests from unnest(matches) m, unnest(m.pending) t group by t.key) keyed
        cross join lateral (select distinct value from awsrel_iam_trial_values(keyed.key, keyed.tests) value) tried
        cross join lateral (
            select string_agg((not exists (
                select from unnest(m.pending) t where t.key = keyed.key and not awsrel_iam_passes(t, value)
            ))::integer::text, '' order by m.ordinality) as bits
            from unnest(matches) with ordinality m
        ) passed
        group by keyed.key
    loop
        cases := array(
            select distinct (earlier & outcome)::varbit from unnest(cases) earlier, unnest(outcomes) outcome
            where awsrel_iam_any(substring(earlier & outcome from cardinality(matches) + 1))
        );
        if cardinality(cases) > max_cases then
            return null;
        end if;
    end loop;
    return cases;
end
$$;

-- The actions that every request is allowed, and those that some request is.
create function awsrel_iam_settle(matches awsrel_iam_match[], asked varbit, out always varbit, out sometimes varbit)
language plpgsql stable as $$
declare
    max_operands constant integer := 300;
    at_best varbit := '';
    at_worst varbit := '';
    keys text[] := '{}';
    operands integer := 0;
    are_related boolean := false;
    match awsrel_iam_match;
    test awsrel_iam_test;
    cases varbit[];
begin
    foreach match in array matches loop
        at_best := at_best || (match.pending = '{}' or match.layer <> 'deny')::integer::bit;
        at_worst := at_worst || (match.pending = '{}' or match.layer = 'deny')::integer::bit;
        foreach test in array match.pending loop
            operands := operands + cardinality(test.operands);
            exit when operands > max_operands;
            are_related := are_related or test.key = any(keys) or test.key in ('aws:currenttime', 'aws:epochtime');
            keys := keys || test.key;
        end loop;
    end loop;
    sometimes := awsrel_iam_permitted(matches, at_best, asked);
    always := case when at_worst = at_best then sometimes else awsrel_iam_permitted(matches, at_worst, asked) end;

    -- Those bounds are exact unless tests bear on each other, as when a deny takes back just what an allow gives.
    are_related := are_related
        or 'aws:sourceip address' = any(keys) and keys && '{aws:sourcevpc,aws:sourcevpce,aws:vpcsourceip address}';
    if always <> sometimes and are_related and operands <= max_operands then
        cases := awsrel_iam_cases(matches);
        if cases is not null then
            select bit_and(permitted), bit_or(permitted) into always, sometimes
            from unnest(cases) applies, awsrel_iam_permitted(matches, applies, asked) permitted;
        end if;
    end if;
end
$$;

-- The statements that decide some allowed actions, and the conditions on those that are not always allowed.
create function awsrel_iam_grounds(
    matches awsrel_iam_match[], always varbit, sometimes varbit, out statements jsonb, out conditions text[]
)
language plpgsql stable as $$
declare
    match awsrel_iam_match;
    condition text;
begin
    statements := '[]';
    conditions := '{}';
    foreach match in array matches loop
        continue when match.source is null or match.layer = 'failed' or not awsrel_iam_any(match.actions & sometimes);
        if match.pending <> '{}' then
            -- A conditional allow says nothing where its layer allows the same without a condition.
            select case
                       when min(t.comparison) = 'null' and max(t.key) like 'unread %' then ''
                       when match.layer = 'deny' then 'unless '
                       else 'if '
                   end || string_agg(t.text, ' and ')
            into condition
            from unnest(match.pending) t
            having awsrel_iam_any(match.actions & sometimes & ~coalesce((
                select bit_or(m.actions) from unnest(matches) m where m.layer = match.layer and m.pending = '{}'
            ), always # always));
            continue when condition is null or match.layer = 'deny' and not awsrel_iam_any(match.actions & ~always);
            if awsrel_iam_any(match.actions & sometimes & ~always) and condition <> all(conditions) then
                conditions := conditions || condition;
            end if;
        end if;
        if not statements @> jsonb_build_array(match.source) then
            statements := statements || match.source;
        end if;
    end loop;
end
$$;

-- Why none of the actions is allowed. A denial is explicit if no other statement could overturn it.
create function awsrel_iam_denial(
    matches awsrel_iam_match[], asked varbit, out reason text, out is_explicit boolean, out statements jsonb
) stable
begin atomic
    with layers as (
        select bit_or(m.actions & asked) filter (where m.layer = 'deny' and m.pending = '{}') as denied,
               array_agg(m.layer) as present,
               jsonb_agg(distinct m.source) filter (where m.source is not null) as statements,
               jsonb_agg(distinct m.source) filter (
                   where m.source is not null and m.layer not in ('deny', 'boundary')
               ) as allows,
               jsonb_agg(distinct m.source) filter (where m.layer = 'deny' and m.pending = '{}') as denies
        from unnest(matches) m
        where awsrel_iam_any(m.actions & asked)
    )
    select case
               when denied = asked then 'a statement denies it'
               when not present && '{identity,role,caller}' and 'account' = any(present)
                   then 'none of its policies allows it'
               when (present && '{identity,role,caller}') is not true
                   then 'neither its own policies nor the resource''s policy allows it'
               when not present && '{account,role,caller}' then 'the resource''s policy must allow it too, and does not'
               when not present && '{boundary,caller}' then 'its permissions boundary does not allow it'
               when denied is not null then 'what is allowed is also denied'
               else 'no request can satisfy all the statements that it needs'
           end,
           denied = asked is true,
           coalesce(case
               when denied = asked then denies
               when present @> '{identity,account,boundary}' or present && '{role,caller}' then statements
               else allows
           end, '[]')
    from layers;
end;
