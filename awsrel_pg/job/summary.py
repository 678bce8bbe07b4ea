"""What a run reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Summary:
    """A shard's or sync group's run counts only its own rows and edges."""

    rows: int
    edges: int
    by_type: dict[str, int]
    added: int
    removed: int
    unjoined: int  # edges whose target has no row
    unresolved: int  # references that gave no edge
    cells_too_large: int
    rows_without_id: int
    unreadable_tables: list[str] = field(default_factory=list)
    kept_tables: list[str] = field(default_factory=list)  # absent, with adopted edges that `edges` does not count
    unchanged: bool = False  # nothing was synced or set differently since the last run, whose counts these are
    dry_run: bool = False
    seconds: float = 0
    unjoined_accounts: int = 0  # Those of `unjoined` that lead to an account or a region.
    ignored_views: list[str] = field(default_factory=list)  # Named aws_* and with a _cq_id, but not tables.
