-- The last few runs, newest first.
select id, started_at, finished_at, outcome, settings, summary
from awsrel_runs
order by id desc
limit %s
