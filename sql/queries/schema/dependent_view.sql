-- One view of a user's that depends directly on some functions or relations, and whether this role may alter it.
select v.oid::regclass::text, v.relkind = 'm' as is_materialized, v.relowner::regrole::text, pg_has_role(v.relowner, 'usage')
from pg_depend d
join pg_rewrite r on r.oid = d.objid
join pg_class v on v.oid = r.ev_class
where d.classid = 'pg_rewrite'::regclass
    and (d.refclassid, d.refobjid) in (
        select 'pg_proc'::regclass, name::regprocedure::oid from unnest(%(functions)s::text[]) name
        union all
        select 'pg_class'::regclass, name::regclass::oid from unnest(%(relations)s::text[]) name
    )
    and v.oid <> d.refobjid
    and v.oid::regclass::text <> all(%(relations)s::text[])
order by v.oid
limit 1
