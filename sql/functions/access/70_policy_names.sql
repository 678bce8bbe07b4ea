-- What policies tell the questions about topology: the resources that they name exactly, and which are malformed.
-- Only awsrel_is_named_in_policy may be called by a role that cannot read the details.

-- The ARNs that catalog/access/arns.toml makes of one ARN, for one of its purposes.
create function awsrel_iam_arn_forms(arn text, wanted text) returns setof text stable
begin atomic
    select regexp_replace(arn, f.pattern, f.replacement)
    from awsrel_iam_arn_forms f
    where case when f.purpose = wanted and awsrel_arn_part(arn, 'service') = f.arn_service then arn ~ f.pattern end;
end;

-- How awsrel_detail_policy_names would spell a resource. A condition names a VPC or its endpoint by a bare id.
create function awsrel_name_in_policies(identifier text) returns setof text stable
begin atomic
    select coalesce((select form from awsrel_iam_arn_forms(identifier, 'parts') form limit 1), identifier)
    union all
    select split_part(identifier, '/', 2) where identifier like 'arn:%:ec2:%/vpc%-%';
end;

-- The statements of other resources' policies that name a resource. `identifier` is its ARN.
create function awsrel_policies_naming(identifier text, picked text)
returns table (row_table text, row_id uuid, source_column text, policy text, sid text, element text) stable
begin atomic
    select distinct n.row_table collate "default", n.row_id, n.source_column, n.policy, n.sid, n.element
    from (select awsrel_now(picked) as moment offset 0) asked, awsrel_name_in_policies(identifier) spelling
    cross join lateral (select * from awsrel_detail_policy_names(asked.moment) n where n.named = spelling offset 0) n;
end;

-- Whether any other resource's policy names it, in any sync group.
create function awsrel_is_named_in_policy(identifier text) returns boolean stable
return exists (
    select from awsrel_name_in_policies(identifier) spelling
    where exists (select from awsrel_named_in_policies n where n.named = spelling offset 0)
);

-- The statements that name a bucket, role or user that has no row, though its account's other ones do.
-- A bucket's ARN does not say whose it is, so it is known to be ours only while the history remembers its row.
create function awsrel_policies_naming_gone(picked text)
returns table (
    row_table text, row_id uuid, source_column text, policy text, sid text, element text,
    target_table text, target_identifier text, target_account_id text, is_ours boolean
)
language plpgsql stable as $$
declare
    moment constant awsrel_moment := awsrel_now(picked);
    places constant jsonb := awsrel_places('{aws_s3_buckets,aws_iam_roles,aws_iam_users}', picked);
begin
    return query
    with present as (
        select regexp_replace(r.own_arn, '/.*/', '/') collate "C" as named
        from awsrel_targets(picked) r
        where r.table_name in ('aws_s3_buckets', 'aws_iam_roles', 'aws_iam_users')
        union
        select p.unique_id from awsrel_detail_principals(moment) p
    ), departed as (
        select d.own_arn collate "C" as named, min(d.account_id) as account_id
        from (
            select table_name, own_arn, account_id from awsrel_departed_rows
            union all
            select table_name, own_arn, account_id from awsrel_resources
        ) d
        where d.table_name = 'aws_s3_buckets'
        group by 1
    )
    select n.row_table collate "default", n.row_id, n.source_column, n.policy, n.sid, n.element, target.table_name,
           case
               when target.table_name = 'aws_s3_buckets' or n.written like 'arn:%:sts:%' then n.named
               else n.written
           end
               collate "default",
           target.account_id collate "default", target.account_id is not null
    from awsrel_detail_policy_names(moment) n
    left join departed using (named)
    cross join lateral (
        select case
                   when n.named like 'arn:%:s3:::%' then 'aws_s3_buckets'
                   when n.named like 'arn:%:iam::%:role/%' or n.named like 'AROA%' then 'aws_iam_roles'
                   when n.named like 'arn:%:iam::%:user/%' or n.named like 'AIDA%' then 'aws_iam_users'
               end as table_name,
               coalesce(awsrel_arn_account(n.named), departed.account_id) as account_id
    ) target
    where not exists (select from present where present.named = n.named)
        and n.named not like '%:iam::cloudfront:%'
        and (n.named not like 'arn:%' or departed.named is not null
             or awsrel_has_rows(places, target.table_name, target.account_id, null))
        and target.table_name is not null;
end
$$;

create function awsrel_malformed_policies(picked text)
returns table (row_table text, row_id uuid, holder text, policy text, problem text) stable
begin atomic
    select p.row_table collate "default", p.row_id, p.holder collate "default", p.name, p.problem
    from (select awsrel_now(picked) as moment offset 0) asked, awsrel_detail_policies(asked.moment) p
    where p.problem is not null;
end;
