-- Replaces the rows that changed, and drops those that have gone.
with replaced as (
    delete from awsrel_resources r
    using awsrel_staged_resources s
    where (s.cq_id, s.table_name, s.sync_group) = (r.cq_id, r.table_name, r.sync_group)
        and row(s.*) is distinct from row(r.*)
    returning r.*
)
insert into awsrel_replaced_resources table replaced;

insert into awsrel_resources
select *
from awsrel_staged_resources s
where s.digest is not null
    and not exists (
        select from awsrel_resources r where (s.cq_id, s.table_name, s.sync_group) = (r.cq_id, r.table_name, r.sync_group)
    )
