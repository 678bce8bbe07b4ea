-- A run that did not finish has its error in place of counts.
insert into awsrel_runs (started_at, finished_at, outcome, first_slot, last_slot, settings, summary)
values (%s, clock_timestamp(), %s, %s, %s, %s, %s)
returning id
