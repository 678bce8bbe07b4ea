-- How to analyze those of some tables that are new, or have grown by a fifth since they were last analyzed.
-- The size alone would miss a new table, since building its indexes also updates relpages.
select format('analyze (skip_locked) %%s', oid::regclass)
from pg_class
where oid = any(%s::regclass[]) and (%s or pg_relation_size(oid) > relpages * 1.2 * current_setting('block_size')::int)
