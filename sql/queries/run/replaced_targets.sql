-- Each table that has stored segments, with what its patches cost to load, counted in targets.
select table_name, sum(cardinality(replaces)) + %s * count(*) filter (where replaces <> '{}')
from awsrel_detail_targets
group by table_name
