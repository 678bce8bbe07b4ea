"""Catching the misspelt and outdated names under which a step would silently hide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from awsrel_pg.config.validation import suggestion
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.transform.paths import Entry
from awsrel_pg.transform.plan import TablePlan


@dataclass
class Doubts:
    """Collects warnings, and refuses what might leak unless the user has allowed it."""

    allow_missing: bool
    warnings: list[str] = field(default_factory=list)
    unmet: dict[tuple[str, str], str] = field(default_factory=dict)  # by step and path: warnings that a row withdraws

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def refuse(self, message: str) -> None:
        if not self.allow_missing:
            raise Refused(f"{message} To go on regardless, pass --allow-missing.")


def unknown_names(tables: Sequence[TablePlan], patterns: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    """The tables, and the columns of those tables, that neither the sync nor an earlier step ever had."""
    faults = []
    table_names = [name for table in tables for name in (table.name, *table.former_names)]
    for pattern in patterns:
        if not any(map(matcher([pattern]), table_names)):
            faults.append(f'no table matches "{pattern}".{suggestion(pattern, table_names)}')
    selects = matcher(patterns)
    named = [table for table in tables if any(map(selects, (table.name, *table.former_names)))]
    known = {name for table in named for column in table.all_columns for name in (column.name, *column.former_names)}
    for entry in entries:
        if entry.column not in known:
            faults.append(f'none of its tables has a column for "{entry.text}".{suggestion(entry.column, known)}')
    return faults


def outdated_names(tables: Sequence[TablePlan], patterns: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    """The tables and columns that a step misses because an earlier step renamed them."""
    faults = []
    selects = matcher(patterns)
    for table in tables:
        if not selects(table.name):
            faults += [_renamed(old, table.name) for old in filter(selects, table.former_names)]
            continue
        for entry in entries:
            if not table.column(entry.column):
                renamed = [column for column in table.columns if entry.column in column.former_names]
                faults += [_renamed(entry.column, column.name) for column in renamed]
    return faults


def _renamed(old: str, new: str) -> str:
    return f'an earlier step renamed "{old}" to "{new}", so this one misses it. Use the new name, or move this step up.'
