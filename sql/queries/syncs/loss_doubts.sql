-- Picks out the losses that are too great to be an ordinary change.
with losses as materialized (
    select l.*, l.table_name = any(s.clean_tables) is true as is_vouched_for,
           -- A deleted parent takes its children with it.
           (f.parents[1], l.account_id) in (select table_name, account_id from awsrel_losses where lost > 0) is true
               as follows_parent
    from awsrel_losses l
    left join awsrel_sources s using (source_name)
    left join awsrel_table_facts f using (table_name)
    where l.lost > 0
), steady_rows as not materialized (
    select coalesce(account_id, '') as account_id, coalesce(region, '') as region
    from awsrel_rows(null)
    where table_name not in (select table_name from awsrel_table_facts where role in ('record', 'listing'))
), kept_by_place as materialized (
    select account_id, region, count(*) as rows
    from steady_rows
    where account_id = any({accounts}::text[])
    group by 1, 2
), suspects as materialized (
    select * from losses where lost >= {few_rows} and not is_vouched_for and not follows_parent
), kept_by_table as materialized (
    select table_name collate "default", coalesce(account_id, '') as account_id, coalesce(region, '') as region,
           count(*) as rows
    from awsrel_rows(null)
    where table_name = any(array(select distinct table_name collate "C" from suspects))
        and (table_name collate "default", coalesce(account_id, ''), coalesce(region, ''))
            in (select table_name, account_id, region from suspects) is true
    group by 1, 2, 3
), counts as materialized (
    select null as table_name, account_id, region, sum(lost) as lost, sum(rows) as rows, min(since_run) as since_run,
           coalesce(sum(lost) filter (where not is_vouched_for), 0) as unexplained
    from (
        select account_id, region, lost, 0 as rows, since_run, is_vouched_for from losses
        union all
        select account_id, region, 0, rows, null, null from kept_by_place
    ) both_kinds
    group by account_id, rollup (region)
    having sum(lost) > 0
    union all
    select table_name, account_id, region, lost, coalesce(rows, 0), since_run, lost
    from suspects left join kept_by_table using (table_name, account_id, region)
), totals as materialized (
    -- The count stops once the rows are so many that the loss is a small share of them.
    select sum(lost) filter (where not is_vouched_for) as lost,
           sum(lost) + (
               select count(*) from (select from steady_rows limit (select ceil(sum(lost) / {lost_share}) from losses)) kept
           ) as rows_before
    from losses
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
    where (table_name is not null or region <> '')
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
