-- Brings awsrel_named_in_policies up to date. It covers every sync group, so it may hold more than one graph's names.
with held as (
    select distinct named from awsrel_detail_policy_names
), gone as (
    delete from awsrel_named_in_policies n where not exists (select from held where held.named = n.named)
)
insert into awsrel_named_in_policies
select named from held
except
select named from awsrel_named_in_policies
