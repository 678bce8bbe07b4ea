-- In slot order, so that of two runs that overlap, one gets all its locks.
select count(pg_advisory_xact_lock(hashtext('awsrel-pg run ' || {schema}), slot))
from generate_series({first}, {last}) slot
