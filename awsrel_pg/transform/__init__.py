"""CloudQuery's basic transformer, applied after the sync: the synced tables stay, and copies are published.

`run.py` shows the stages. They are, with the modules that hold them:

1. Read the config: `steps`, `paths`, `table_names`, `sensitive`.
2. Choose the tables, and plan what becomes of each: `tables`, `planner`, `plan`.
3. Transform the rows: `rows`, `families`, `values`, `documents`, `hashes`.
4. Look for hidden values that the copy would still show: `repeats`, `estate_wide`, `advice`.
5. Replace the earlier copy: `sinks`, `target`, `publish`.
"""

from awsrel_pg.transform.plan import TableSummary
from awsrel_pg.transform.run import Summary, transform

__all__ = ["Summary", "TableSummary", "transform"]
