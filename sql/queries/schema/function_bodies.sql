-- The functions named NAME_body, with what the public function that calls each must say.
select
    regexp_replace(p.proname, '_body$', '') as name,
    oidvectortypes(p.proargtypes) as argument_types,
    pg_get_function_arguments(p.oid) as arguments,
    p.pronargs as argument_count,
    pg_get_function_result(p.oid) as result,
    array(
        select format('%I %s', c.name, format_type(c.type, null))
        from unnest(p.proargnames, p.proallargtypes, p.proargmodes) with ordinality as c (name, type, mode, position)
        where c.mode = 't'
        order by c.position
    ) as columns,
    case p.provolatile when 'v' then 'volatile' else 'stable' end as volatility,
    obj_description(p.oid, 'pg_proc') as comment
from pg_proc p
where p.pronamespace = (select oid from pg_namespace where nspname = current_schema)
    and p.proname like 'awsrel\_%\_body'
order by p.oid
