-- How many rows each source's last two syncs wrote, as the last run saw them.
select source_name, sizes from awsrel_sources
