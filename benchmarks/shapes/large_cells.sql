-- 200 state machines with a 1 MB definition each, in which one state in ten names a function.
insert into aws_stepfunctions_state_machines (_cq_id, _cq_source_name, _cq_sync_time, account_id, region, arn, definition)
select md5(n::text)::uuid, 'aws', (select max(_cq_sync_time) from aws_regions), '111122223333', 'us-east-1',
    'arn:aws:states:us-east-1:111122223333:stateMachine:m' || n,
    (
        select jsonb_build_object('States', jsonb_object_agg('Step' || s, jsonb_build_object(
            'Type', 'Task', 'Next', 'Step' || s + 1, 'Comment', repeat(md5(n || '-' || s), 4),
            'Resource', case when s % 10 = 0 then 'arn:aws:lambda:us-east-1:111122223333:function:f' || s else 'none' end
        )))
        from generate_series(1, 4800) s
    )
from generate_series(1, 200) n
