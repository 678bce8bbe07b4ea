-- 40 accounts, each with 1,200 AWS-managed policies of 20 statements, and 300 inline ones of its own.
create temporary table policies as
select (900000000000 + account)::text as account_id, n, (
    select jsonb_build_object('Version', '2012-10-17', 'Statement', jsonb_agg(jsonb_build_object(
        'Effect', 'Allow',
        'Action', jsonb_build_array('s3:Get' || md5(n::text || s), 's3:List*', 'kms:Decrypt'),
        'Resource', 'arn:aws:s3:::' || md5(n::text || s || case when n > 1200 then account else 0 end) || '/*'
    )))
    from generate_series(1, 20) s
) as document
from generate_series(1, 40) account, generate_series(1, 1500) n;

insert into aws_iam_policies (_cq_id, _cq_source_name, _cq_sync_time, account_id, arn, id, policy_name)
select md5(account_id || n)::uuid, 'aws', (select max(_cq_sync_time) from aws_regions), account_id, 'arn:aws:iam::aws:policy/P' || n, 'ANPA' || n, 'P' || n
from policies where n <= 1200;

insert into aws_iam_policy_versions (_cq_id, _cq_parent_id, _cq_source_name, _cq_sync_time, account_id, policy_arn, document_json)
select md5(n || account_id)::uuid, md5(account_id || n)::uuid, 'aws', (select max(_cq_sync_time) from aws_regions), account_id, 'arn:aws:iam::aws:policy/P' || n, document
from policies where n <= 1200;

insert into aws_iam_role_policies (_cq_id, _cq_source_name, _cq_sync_time, account_id, role_arn, policy_document)
select md5(n || account_id)::uuid, 'aws', (select max(_cq_sync_time) from aws_regions), account_id, 'arn:aws:iam::' || account_id || ':role/r' || n, document
from policies where n > 1200
