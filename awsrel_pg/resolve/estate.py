"""What is known of one database before its rows are scanned."""

import re
from collections.abc import Collection

from msgspec import Struct

from awsrel_pg.resolve.references import MAX_NAME_LENGTH, TYPES
from awsrel_pg.rules.facts import DEFAULT_KIND, Catalog

Cells = tuple[str | None, ...]  # a row, with every cell as text

# Every row starts with these. A table that lacks one reads NULL, or '' for the group.
SYNC_COLUMNS = ("_cq_id", "_cq_parent_id", "_cq_sync_group_id", "_cq_source_name", "_cq_sync_time")


class Layout(Struct, frozen=True):
    """A synced table's columns, and what its rows showed."""

    name: str
    columns: tuple[str, ...]
    text_columns: tuple[str, ...]  # text, JSON and lists: those that can hold a reference
    parents: tuple[str, ...] = ()  # where its `_cq_parent_id` can lead, likeliest first


class Groups(Struct, frozen=True):
    """When a reference may leave its sync group."""

    accounts: dict[str, frozenset[str]] = {}  # The accounts that each sync group holds.
    current: frozenset[tuple[str, str, str]] = frozenset()  # group, source name and account; empty if none may leave


class Estate(Struct, frozen=True):
    """The synced tables of one database, and the settings that a run reads them with."""

    catalog: Catalog  # Completed and corrected by a sample of the rows.
    layouts: dict[str, Layout]
    keys: dict[str, tuple[str, ...]]  # The columns that each table's `_cq_id` is computed from, if known.
    groups: Groups = Groups()
    types: Collection[str] = TYPES
    skip_columns: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()  # The tables that only copy others. They give no edges and are no targets.

    def partition_of(self, region: str) -> str:
        partitions = self.catalog.partitions.items()
        return next((name for name, partition in partitions if re.match(partition.regions, region)), "aws")

    def name_key(self, kind: str, value: str, account: str, region: str) -> str:
        """A name within the scope in which AWS makes it unique."""
        facts = self.catalog.kinds.get(kind, DEFAULT_KIND)
        scope = facts.scope
        if scope == "dns":
            return f"{kind}|{value.lower().rstrip('.').removeprefix('dualstack.')}"
        if facts.ignore_case:
            value = value.lower()
        if scope == "region":
            return f"{kind}|{account}|{region}|{value}"
        return f"{kind}|{account}|{value}" if scope == "account" else f"{kind}|{value}"


def own_arn(cell: str | None) -> str:
    return cell if cell and cell.startswith("arn:") and cell.count(":") > 4 and len(cell) <= MAX_NAME_LENGTH else ""
