-- How to analyze those of some tables that are new, or have doubled since they were last analyzed.
-- The size alone would miss a new table, since building its indexes also updates relpages.
select format('analyze (skip_locked) %%s', oid::regclass)
from pg_class
where oid = any(%s::regclass[]) and (%s or pg_relation_size(oid) > relpages * 2.0 * current_setting('block_size')::int)
