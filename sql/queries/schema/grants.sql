-- Who besides its owner may do what with a function, or with a relation or its columns.
select case a.grantee when 0 then 'public' else a.grantee::regrole::text end, a.privilege_type || columns, a.is_grantable
from (
    select coalesce(proacl, acldefault('f', proowner)), proowner, ''
    from pg_proc
    where oid = to_regprocedure(%(function)s)
    union all
    select relacl, relowner, '' from pg_class where oid = to_regclass(%(relation)s)
    union all
    select attacl, relowner, format(' (%%I)', attname)
    from pg_attribute
    join pg_class c on c.oid = attrelid
    where attrelid = to_regclass(%(relation)s)
) objects (acl, owner, columns)
cross join aclexplode(acl) a
where a.grantee <> objects.owner
