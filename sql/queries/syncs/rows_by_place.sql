-- How many rows some syncs have in each account and region of a table.
select {group}, coalesce({source}, ''), {time}::text, {account}, {region}, count(t._cq_id)
from {table} t
where {time} = any({times}::timestamp[])
group by 1, 2, 3, 4, 5
