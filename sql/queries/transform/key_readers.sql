-- The roles besides its owner that hold a privilege on a table, and whether this session could revoke it.
select distinct
    case acl.grantee when 0 then 'public' else pg_catalog.pg_get_userbyid(acl.grantee)::text end,
    pg_catalog.pg_has_role(c.relowner, 'usage') and not current_setting('transaction_read_only')::boolean
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
cross join lateral (
    select c.relacl
    union all
    select a.attacl from pg_catalog.pg_attribute a where a.attrelid = c.oid and not a.attisdropped
) granted (items)
cross join lateral pg_catalog.aclexplode(granted.items) acl
where (n.nspname, c.relname) = (%(schema)s, %(name)s) and acl.grantee <> c.relowner
order by 1
