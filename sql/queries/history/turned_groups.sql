-- Returns the sync groups that the run superseded or made the newest again, and those that hold current rows.
create temporary table awsrel_turned_groups on commit drop as
select sync_group, source_name, account_id, sum(delta) as delta
from (
    select sync_group, source_name, account_id, -1 as delta from awsrel_groups where superseded
    union all
    select sync_group, source_name, account_id, 1 from awsrel_noted_groups
) groups
group by 1, 2, 3
having sum(delta) <> 0;

select array(select distinct sync_group from awsrel_turned_groups),
       array(select sync_group from awsrel_groups where not superseded union select '')
