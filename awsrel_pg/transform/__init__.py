"""CloudQuery's basic transformer, applied after the sync: the synced tables stay, and copies are published."""

from awsrel_pg.transform.job import transform
from awsrel_pg.transform.summary import Summary, TableSummary

__all__ = ["Summary", "TableSummary", "transform"]
