-- How to analyze those of some tables that have never been analyzed, or have grown by a fifth since.
select format('analyze (skip_locked) %%s', oid::regclass)
from pg_class
where oid = any(%s::regclass[]) and pg_relation_size(oid) > relpages * 1.2 * current_setting('block_size')::int
