-- Notes the tables and sync groups that the run found.
delete from awsrel_tables;
insert into awsrel_tables (table_name, row_count, readable, scanned)
select * from unnest({tables}::text[], {rows}::bigint[], {readable}::boolean[], {scanned}::boolean[]);

delete from awsrel_groups where {group}::text is null or sync_group = {group};
insert into awsrel_groups (sync_group, source_name, account_id, sync_time)
select *
from unnest({groups}::text[], {sources}::text[], {accounts}::text[], {times}::timestamp[]) as g (sync_group)
where {group}::text is null or sync_group = {group};

update awsrel_groups g
set superseded = ranked.superseded
from (
    select sync_group, source_name, account_id,
           row_number() over (
               partition by source_name, account_id order by sync_time desc nulls last, sync_group collate "C" desc
           ) > 1 as superseded
    from awsrel_groups
) ranked
where (g.sync_group, g.source_name, g.account_id) = (ranked.sync_group, ranked.source_name, ranked.account_id)
    and g.superseded <> ranked.superseded;

analyze (skip_locked) awsrel_groups
