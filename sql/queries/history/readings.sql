-- Takes the run's slots from the earlier runs that wrote them, and notes what it passed over.
update awsrel_readings
set slots = slots - int4multirange(int4range({first}, {last}, '[]'))
where {group}::text is null or sync_group = {group};

delete from awsrel_readings where isempty(slots);

insert into awsrel_readings
select {run}, g.sync_group, int4multirange(int4range({first}, {last}, '[]')),
       array(select table_name from awsrel_tables where not scanned and table_name like 'aws\_%' order by 1),
       {narrowed}::text[], {columns}::text[], {types}::text[],
       coalesce({without_id}::jsonb -> g.sync_group, jsonb_build_object())
from (select sync_group from awsrel_groups union select '' where not exists (select from awsrel_groups)) g
where {group}::text is null or g.sync_group = {group}
