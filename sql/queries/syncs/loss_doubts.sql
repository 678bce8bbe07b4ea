-- Picks out the losses that are too great to be an ordinary change.
with losses as materialized (
    select l.*, l.table_name = any(s.clean_tables) is true as is_vouched_for,
           -- A deleted parent takes its children with it.
           exists (
               select from awsrel_losses parent
               where parent.table_name = any(f.parents) and parent.account_id = l.account_id and parent.lost > 0
           ) as follows_parent
    from awsrel_losses l
    left join awsrel_sources s using (source_name)
    left join awsrel_table_facts f using (table_name)
    where l.lost > 0
), kept as materialized (
    select table_name collate "default", coalesce(account_id, '') as account_id, coalesce(region, '') as region,
           count(*) as rows
    from awsrel_rows(null)
    where coalesce(account_id, '') in (select account_id from losses)
        and table_name in (select table_name from awsrel_table_facts where role in ('resource', 'part'))
    group by 1, 2, 3
), counts as (
    select table_name, account_id, region, sum(lost) as lost, sum(rows) as rows, min(since_run) as since_run,
           coalesce(sum(lost) filter (where not is_vouched_for), 0) as unexplained,
           bool_and(follows_parent) as follows_parent
    from (
        select table_name, account_id, region, lost, 0 as rows, since_run, is_vouched_for, follows_parent from losses
        union all
        select table_name, account_id, region, 0, rows, null, null, null from kept
    ) both_kinds
    group by account_id, rollup (region, table_name)
    having sum(lost) > 0
), totals as (
    select (select sum(lost) from losses where not is_vouched_for) as lost,
           (select sum(lost) from losses) + coalesce(sum(t.row_count), 0) as rows_before
    from awsrel_tables t
    join awsrel_table_facts f using (table_name)
    where t.scanned and f.role in ('resource', 'part')
), found (table_name, account_id, region, reason, message, since_run) as (
    -- CloudQuery passes over an account whose role it cannot assume, so a clean summary does not vouch for one.
    select null, account_id, null, 'account_lost',
           format('account %s lost %s of its %s rows', account_id, lost, lost + rows), since_run
    from counts
    where region is null and account_id ~ '^\d+$' and (rows = 0 or unexplained >= greatest({many_rows}, rows))
    union all
    select null, nullif(account_id, ''), null, 'rows_lost',
           format('%s of %s rows are gone', t.lost, t.rows_before), since_run
    from counts, totals t
    where region is null and unexplained > 0 and t.lost >= greatest({many_rows}, {lost_share} * t.rows_before)
    union all
    select table_name, nullif(account_id, ''), nullif(region, ''),
           case when table_name is null then 'region_lost' else 'table_lost' end,
           format('%s lost %s of its %s rows in %s', coalesce(table_name, 'region ' || region), lost, lost + rows,
                  concat_ws(', ', 'account ' || account_id, case when table_name <> '' then nullif(region, '') end)),
           since_run
    from counts
    where (table_name is not null and not follows_parent or table_name is null and region <> '')
        and (rows = 0 and unexplained >= {few_rows} or unexplained >= greatest({many_rows}, rows))
    union all
    select l.table_name, null, null, 'table_lost', format('%s lost all its %s rows', l.table_name, sum(lost)),
           min(since_run)
    from losses l
    where not is_vouched_for and not follows_parent
        and not exists (select from awsrel_tables t where t.table_name = l.table_name and t.row_count > 0)
    group by l.table_name
    having sum(lost) >= {many_rows}
)
insert into awsrel_doubts (table_name, account_id, region, reason, message, since_run)
select * from found f
-- The loss of an account or a region says all that there is to say about its tables.
where not exists (
    select from found wider
    where wider.table_name is null and wider.account_id = f.account_id
        and (wider.region is null and num_nonnulls(f.table_name, f.region) > 0
            or wider.region = f.region and f.table_name is not null)
)
