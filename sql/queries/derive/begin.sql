-- Notes the pass.
set local awsrel.pass = {pass_id};  -- the default of each fact's added_in
set local enable_nestloop = on;

insert into awsrel_derivation as d (first_pass, latest_pass, superseded_before, superseded)
select {pass_id}, {pass_id}, superseded, superseded from awsrel_now(null)
on conflict (only_row) do update
set latest_pass = excluded.latest_pass,
    superseded_before = case when d.latest_pass = excluded.latest_pass then d.superseded_before else d.superseded end,
    superseded = excluded.superseded
