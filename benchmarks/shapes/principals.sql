-- Twelve accounts with {roles} roles between them, a bucket for every tenth role, and a policy of each role's own.
-- One role in fifty has a broad managed policy, and one bucket in four is open to the next account.
create temporary view stamp as select timestamp '2024-03-01' as _cq_sync_time, 'aws'::text as _cq_source_name;

create temporary table numbered as
select n, account_id, 'arn:aws:iam::' || account_id || ':role/r' || n as role,
       'arn:aws:s3:::b' || (n / 120 * 12 + n % 12) as bucket
from generate_series(0, {roles} - 1) n, cast(100000000000 + n % 12 as text) account_id;

create function pg_temp.policy(variadic statements jsonb[]) returns jsonb
return jsonb_build_object('Version', '2012-10-17', 'Statement', to_jsonb(statements));

create function pg_temp.allow(actions text, resource text, more jsonb default '{{}}') returns jsonb
return jsonb_build_object('Effect', 'Allow', 'Action', string_to_array(actions, ' '), 'Resource', resource) || more;

create table aws_iam_roles as
select md5(role)::uuid as _cq_id, stamp.*, account_id, role as arn, 'AROA' || upper(left(md5(role), 17)) as role_id,
       null::jsonb as permissions_boundary, jsonb_build_object('team', 't' || n % 7) as tags,
       pg_temp.policy(pg_temp.allow('sts:AssumeRole', '*', jsonb_build_object(
           'Principal', case
               when n % 100 < 5 then jsonb_build_object('AWS', account_id)
               else '{{"Service": "lambda.amazonaws.com"}}'
           end
       ))) as assume_role_policy_document
from numbered, stamp;

create table aws_iam_role_policies as
select md5(role || 'own')::uuid as _cq_id, stamp.*, account_id, role as role_arn, 'own' as policy_name,
       pg_temp.policy(
           pg_temp.allow('s3:Get* s3:PutObject', bucket || '/*', case n % 5
               when 0 then '{{"Condition": {{"Bool": {{"aws:MultiFactorAuthPresent": "true"}}}}}}'
               when 1 then '{{"Condition": {{"StringEquals": {{"aws:PrincipalTag/team": "t1"}}}}}}'
               else '{{}}'
           end::jsonb),
           pg_temp.allow('sqs:SendMessage logs:PutLogEvents', 'arn:aws:*:*:' || account_id || ':r' || n)
       ) as policy_document
from numbered, stamp;

create table aws_iam_policy_versions as
select md5(name)::uuid as _cq_id, stamp.*, '100000000000' as account_id,
       'arn:aws:iam::aws:policy/' || name as policy_arn,
       true as is_default_version, pg_temp.policy(pg_temp.allow(actions, '*')) as document_json
from (
    values ('Administrator', '*'), ('Reader', 's3:Get* s3:List* sqs:Get*'), ('Logger', 'logs:*')
) managed (name, actions), stamp;

create table aws_iam_role_attached_policies as
select md5(role || 'attached')::uuid as _cq_id, stamp.*, account_id, role as role_arn,
       'arn:aws:iam::aws:policy/'
           || case n / 12 % 100 when 0 then 'Administrator' when 50 then 'Reader' else 'Logger' end as policy_arn
from numbered, stamp;

create table aws_s3_buckets as
select distinct md5(bucket)::uuid as _cq_id, stamp.*, account_id, 'us-east-1' as region, bucket as arn,
       substr(bucket, 14) as name
from numbered, stamp;

create table aws_s3_bucket_policies as
select md5(arn || 'policy')::uuid as _cq_id, _cq_sync_time, _cq_source_name, account_id, arn as bucket_arn,
       pg_temp.policy(pg_temp.allow(
           's3:GetObject', arn || '/*',
           jsonb_build_object('Principal', jsonb_build_object('AWS', (account_id::bigint + 1)::text))
       )) as policy_json
from aws_s3_buckets
where substr(name, 2)::integer % 4 = 3;
