-- 150,000 more network interfaces, each with its own id and attachment.
insert into aws_ec2_network_interfaces
select r.*
from (select * from aws_ec2_network_interfaces order by _cq_id limit 30) t,
    generate_series(1, 5000) n,
    md5(t._cq_id::text || n) hash,
    jsonb_populate_record(row(t.*)::aws_ec2_network_interfaces, jsonb_build_object(
        '_cq_id', hash::uuid,
        'arn', replace(t.arn, t.network_interface_id, 'eni-' || left(hash, 17)),
        'network_interface_id', 'eni-' || left(hash, 17),
        'attachment', jsonb_build_object('AttachmentId', 'eni-attach-' || right(hash, 17), 'Status', 'attached')
    )) r
