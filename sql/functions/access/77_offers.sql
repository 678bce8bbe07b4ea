-- Ways into a resource that are not evaluated: RAM shares, access points, and policies that CloudQuery does not sync.
-- awsrel_pg/analyses/access/offers.py explains the settings.

-- The tables in which such a way into one resource shows. `part` is the ARN of something in it.
create function awsrel_iam_unevaluated(resource awsrel_iam_resource, part text, moment awsrel_moment)
returns table (table_name text, reason text)
language plpgsql stable as $$
begin
    return query
    select s.row_table collate "default", s.value || ' is not evaluated'
    from unnest('{offered_by,entered_by}'::text[]) wanted
    cross join lateral (
        select * from awsrel_detail_access_settings(moment) s
        where s.setting = wanted and s.subject = resource.arn
        offset 0
    ) s
    union
    select s.table_name, 'CloudQuery does not sync their own policies'
    from awsrel_iam_sources s
    where s.kind = 'unsynced' and (
        s.table_name = resource.row_table
        -- A version has no ARN of its own in an answer, and is asked about as a part of its function.
        or s.table_name = 'aws_lambda_function_versions' and resource.row_table = 'aws_lambda_functions'
            and part is not null
    );
end
$$;

-- The tables that have resources whose own policies CloudQuery does not sync.
create function awsrel_iam_unsynced_policies() returns text[] stable
return array(
    select s.table_name from awsrel_iam_sources s join awsrel_tables t using (table_name)
    where s.kind = 'unsynced' and t.row_count > 0
    order by 1
);

-- Each resource of a synced account that is offered, with the party. That is NULL if no row says who it is.
create function awsrel_iam_offers(accounts text[], picked text, moment awsrel_moment)
returns table (resource awsrel_iam_resource, party text, offer text)
language plpgsql stable as $$
#variable_conflict use_column
begin
    return query
    select awsrel_iam_resource(r.table_name, r.cq_id, o.arn, r.name, r.account_id, r.region), o.party, o.offer
    from (
        select distinct on (s.subject, s.value, party) s.subject collate "default" as arn, s.value as offer, party,
               s.row_table, s.row_id
        from awsrel_detail_access_settings(moment) s
        left join lateral awsrel_iam_setting('offered_to', s.value, moment) party on true
        where s.setting = 'offered_by'
            -- RAM also lists what other accounts share with ours.
            and coalesce(awsrel_arn_account(s.subject) = any(accounts), true)
        order by s.subject, s.value, party, s.row_table, s.row_id
    ) o
    left join lateral (
        select r.table_name collate "default", r.cq_id, r.name, r.account_id, r.region,
               r.table_name like 'aws\_ram\_%' or r.account_id <> awsrel_arn_account(o.arn) is true as is_copy
        from awsrel_rows(picked) r
        where hashtext(r.own_arn) = hashtext(o.arn) and r.own_arn = o.arn
        union all
        select o.row_table, r.cq_id, null, r.account_id, r.region, null
        from awsrel_rows(picked) r
        where (r.cq_id, r.table_name) = (o.row_id, o.row_table)
        order by is_copy nulls last, cq_id
        limit 1
    ) r on true;
end
$$;

-- The buckets whose policies leave the decision to access points, unless the bucket is known to have none.
create function awsrel_iam_delegating_buckets(picked text, moment awsrel_moment) returns setof awsrel_iam_resource
language plpgsql stable as $$
begin
    return query
    select distinct
           (awsrel_iam_resource(o.table_name, o.cq_id, p.holder collate "default", o.name, o.account_id, o.region)).*
    from awsrel_detail_policies(moment) p, awsrel_owner(p.row_table collate "default", p.row_id, null, picked) o
    where p.row_table = 'aws_s3_bucket_policies'
        and exists (
            select from awsrel_detail_statements s, awsrel_iam_tests(s.conditions) t
            where s.document = p.document and s.is_allow and '*' = any(s.principals)
                and t.key like 's3:dataaccesspoint%' and not t.is_negated
        )
        and (exists (select from awsrel_iam_setting('entered_by', p.holder, moment))
             or exists (select from awsrel_lacking('access') l where l.table_name = 'aws_s3_access_points'));
end
$$;
