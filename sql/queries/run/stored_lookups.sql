-- What the stored rows of some tables and groups looked up, packed, since most of it is only searched and dropped.
-- A row without a checksum is volatile: its edges can change though no key does.
select table_name, sync_group, checksum is null as is_volatile,
       string_agg(uuid_send(cq_id), ''), string_agg(int4send(length(lookups)), ''), string_agg(lookups, ''),
       string_agg(int8send(coalesce(checksum, 0)), '')
from awsrel_resources
where (table_name, sync_group) in (select * from unnest({tables}::text[], {groups}::text[]))
    and cq_id between {first_id} and {last_id}
group by 1, 2, 3
