-- Every edge in the run's scope, whoever wrote it, but for the adopted edges of tables that are still absent.
select ctid as tuple_id, e.*
from aws_resource_relationships e
where coalesce(source_cq_id, _cq_id) between {first_id} and {last_id}
    and ({group}::text is null or _cq_sync_group_id = {group})
    and (source_table = any({kept}::text[])) is not true
