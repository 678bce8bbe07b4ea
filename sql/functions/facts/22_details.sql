-- The details are the tables named awsrel_detail_*: tags, network rules and policies. They say more than the graph does,
-- so default privileges never reach them. Whoever may read one may read them all.

create function awsrel_may_read_details() returns boolean stable
return has_table_privilege('awsrel_detail_tags'::regclass, 'select');

create function awsrel_require_details() returns void stable
return awsrel_require(
    awsrel_may_read_details(),
    format(
        'This question reads tags, network rules or policies, which role %s may not read. '
            'The role that runs awsrel-pg can allow it with: select awsrel_grant_details(%L);',
        awsrel_plain(current_user), awsrel_plain(current_user)
    )
);

-- The detail tables, and our own views that show their rows.
create function awsrel_detail_relations() returns setof regclass stable
begin atomic
    with recursive details (relation) as (
        select i.name::regclass from awsrel_objects i where i.kind = 'table' and i.name like 'awsrel\_detail\_%'
        union
        select r.ev_class::regclass
        from details
        join pg_catalog.pg_depend d on d.refobjid = details.relation and d.classid = 'pg_rewrite'::regclass
        join pg_catalog.pg_rewrite r on r.oid = d.objid
        where r.ev_class::regclass::text in (select name from awsrel_objects where kind = 'view')
    )
    select relation from details;
end;

create function awsrel_change_details(statement text, role_name text) returns void
language plpgsql as $$
begin
    -- PostgreSQL would only warn, and change nothing.
    perform awsrel_require(
        has_table_privilege('awsrel_detail_tags', 'select with grant option'),
        'Only the role that runs awsrel-pg may say who reads the details.'
    );
    execute format(statement, (select string_agg(relation::text, ', ') from awsrel_detail_relations() relation), role_name);
end
$$;

create function awsrel_grant_details_body(role_name text) returns void
return awsrel_change_details('grant select on %s to %I', role_name);

comment on function awsrel_grant_details_body is
    'Lets a role read the tags, network rules and policies, and so ask the questions that need them.';

create function awsrel_revoke_details_body(role_name text) returns void
return awsrel_change_details('revoke select on %s from %I', role_name);

comment on function awsrel_revoke_details_body is 'Undoes awsrel_grant_details.';
