-- Notes the pass. Returns the tables that have changed rows, and whether any sync group was superseded or brought back.
set local awsrel.pass = {pass_id};  -- the default of each fact's added_in
set local enable_nestloop = on;
set local default_statistics_target = 10;
analyze awsrel_changed_rows;

with earlier as (
    select superseded from awsrel_derivation
), noted as (
    insert into awsrel_derivation as d (first_pass, latest_pass, superseded_before, superseded)
    select {pass_id}, {pass_id}, superseded, superseded from awsrel_now(null)
    on conflict (only_row) do update
    set latest_pass = excluded.latest_pass,
        superseded_before = case when d.latest_pass = excluded.latest_pass then d.superseded_before else d.superseded end,
        superseded = excluded.superseded
    returning superseded
)
select array(select distinct table_name from awsrel_changed_rows), superseded is distinct from (table earlier)
from noted
