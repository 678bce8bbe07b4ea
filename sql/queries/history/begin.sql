-- A shard joins the latest pass if that has yet to cover its slots. Returns the pass, and whether there is an earlier pass.
insert into awsrel_history (run_id, pass_id, finished_at, slots, settings, code, unread_groups)
select r.id, coalesce(open_pass.pass_id, r.id), r.finished_at, int4range({first}, {last}, '[]'), r.settings, {code},
       array(
           select distinct s.sync_group
           from jsonb_populate_recordset(null::awsrel_groups, {synced}) s
           where not exists (
               select from awsrel_groups g
               where (g.source_name, g.account_id) = (s.source_name, s.account_id)
                   and (g.sync_time < s.sync_time) is not true
           )
           order by 1
       )
from awsrel_runs r
left join lateral (
    select min(h.pass_id) as pass_id
    from awsrel_history h
    where h.pass_id = (select max(pass_id) from awsrel_history)
    having not bool_or(
        h.slots && int4range({first}, {last}, '[]') or h.settings -> 'sync_group' <> r.settings -> 'sync_group'
    )
) open_pass on true
where r.id = {run}
returning pass_id, pass_id > (select min(pass_id) from awsrel_history)
