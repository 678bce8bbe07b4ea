-- What the run's changes add to the last run's summary, or take from it.
select counts, count(*) from awsrel_inserted_resources group by counts
union all
select counts, -count(*) from awsrel_replaced_resources group by counts
