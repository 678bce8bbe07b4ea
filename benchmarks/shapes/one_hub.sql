-- 250,000 queues that each name one VPC four times.
insert into aws_sqs_queues (_cq_id, _cq_source_name, _cq_sync_time, account_id, region, arn, tags)
select md5(n::text)::uuid, 'aws', (select max(_cq_sync_time) from aws_regions), '111122223333', 'us-east-1', 'arn:aws:sqs:us-east-1:111122223333:q' || n,
    jsonb_build_object('a', vpc_id, 'b', vpc_id, 'c', arn, 'd', arn, 'n', n)
from generate_series(1, 250000) n, (select * from aws_ec2_vpcs order by _cq_id limit 1) vpc
