-- One row for each resource in the current graph. It reads the tables themselves, and not the functions over them,
-- so that a role that is granted only this view can read it.
create or replace view awsrel_inventory as
select r.id, r.table_name as "table", r.cq_id, coalesce(t.type_name, r.table_name) as type, r.name, r.identifier,
       r.own_arn as arn, r.account_id, accounts.name as account_name, r.region,
       (
           select min(s.state) from awsrel_states s
           where (s.row_id, s.row_table, s.row_group) = (r.cq_id, r.table_name, r.sync_group)
       ) as state,
       coalesce((
           select d.tags from awsrel_detail_tags d
           where (d.row_id, d.row_table, d.row_group) = (r.cq_id, r.table_name, r.sync_group)
           limit 1
       ), '{}') as tags,
       array(
           select distinct a.address from awsrel_addresses a
           where (a.row_id, a.row_table, a.row_group) = (r.cq_id, r.table_name, r.sync_group) and a.kind <> 'record'
           order by 1
       ) as addresses,
       nullif(r.sync_group, '') as sync_group
from (
    -- Of several rows of one resource, the owner's listing in the usual table stands for it, as in awsrel_owner.
    select distinct on (1)
           coalesce(
               awsrel_arn_key(r.own_arn), case when f.id_prefixes <> '{}' then r.identifier end,
               r.table_name collate "default" || '/' || r.cq_id
           ) as id,
           r.table_name collate "default", r.cq_id, r.sync_group, r.name, r.own_arn, r.account_id, r.region,
           coalesce(r.identifier, r.own_arn, r.cq_id::text) as identifier
    from awsrel_resources r
    join awsrel_table_facts f on f.table_name = r.table_name collate "default"
    where f.role = 'resource' and r.table_name like 'aws\_%' and not exists (
        select from awsrel_groups g
        where g.superseded
            and (g.sync_group, g.source_name, g.account_id)
                = (r.sync_group, coalesce(r.source_name, ''), coalesce(r.account_id, ''))
    )
    order by 1, f.secondary, (awsrel_arn_account(r.own_arn), awsrel_arn_region(r.own_arn)) <> (r.account_id, r.region) is true,
             r.table_name, r.account_id, r.region, r.cq_id, r.sync_group desc
) r
left join awsrel_types t on t.table_name = r.table_name
left join (
    select distinct on (account) account, name from awsrel_account_names order by account, rank, added_in desc, row_group desc, name
) accounts on accounts.account = r.account_id;

comment on view awsrel_inventory is 'One row for each resource, with its account''s name, its state, tags and addresses.';
