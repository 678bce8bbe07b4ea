"""The two kinds of hidden value that are looked for beyond their own row's family: account ids and tags.

Any row may name any account, as a policy or a peering connection does. And a row may hold the tags of another
resource, as a launch template or a finding does. So these are looked for in all the tables that their step selects.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import read_each
from awsrel_pg.globs import matcher
from awsrel_pg.transform import steps
from awsrel_pg.transform.documents import possible_keys
from awsrel_pg.transform.plan import Column, Hide, TablePlan
from awsrel_pg.transform.repeats import ACCOUNT_DIGITS, ALL_TAGS, Wanted

ACCOUNT_COLUMNS = ("account_id", "request_account_id")


@dataclass
class OfStep:
    """What one step hides of the two kinds."""

    selects: Callable[[str], bool]
    accounts: set[bytes] = field(default_factory=set)
    tag_keys: set[str] = field(default_factory=set)
    account_tables: set[TablePlan] = field(default_factory=set)
    their_ancestors: set[TablePlan] = field(default_factory=set)


class EstateWide:
    def __init__(self, reader: Connection, tables: Sequence[TablePlan]) -> None:
        self.account_columns: set[Column] = set()  # Their values need no search row by row.
        self._by_label: dict[str, OfStep] = {}
        accounts = []
        for table in tables:
            for hide in table.operations:
                if isinstance(hide, Hide) and isinstance(hide.step, steps.Obfuscate | steps.RemoveColumns):
                    if hide.label not in self._by_label:
                        self._by_label[hide.label] = OfStep(matcher(hide.step.patterns))
                    if hide.column.origin == "tags":
                        self._by_label[hide.label].tag_keys |= _tag_keys(hide.step, hide.column)
                    elif hide.column.origin in ACCOUNT_COLUMNS and hide.is_whole:
                        accounts.append((table, hide))
        self._read_accounts(reader, accounts)

    def _read_accounts(self, reader: Connection, hiding: Sequence[tuple[TablePlan, Hide]]) -> None:
        distinct = sql.SQL("select distinct {0}::text from {1} where {0}::text <> ''")
        queries = [
            (table.source, distinct.format(sql.SQL(hide.column.read), table.source.rows)) for table, hide in hiding
        ]
        for (table, hide), rows in zip(hiding, read_each(reader, queries), strict=True):
            values = {text.encode() for (text,) in rows}
            ids = {one for one in values if len(one) == ACCOUNT_DIGITS and one.isdigit()}
            of_step = self._by_label[hide.label]
            of_step.accounts |= ids
            of_step.account_tables.add(table)
            of_step.their_ancestors.update(table.lineage)
            if ids == values:
                self.account_columns.add(hide.column)

    def wanted_in(self, table: TablePlan) -> Wanted:
        wanted = Wanted({}, {})
        for label, step in self._by_label.items():
            is_selected = any(map(step.selects, (table.name, *table.former_names)))
            if is_selected or table in step.their_ancestors or not step.account_tables.isdisjoint(table.lineage):
                wanted.accounts.update(dict.fromkeys(step.accounts, label))
            if is_selected:
                wanted.tag_keys.update(dict.fromkeys(step.tag_keys, label))
        return wanted


def _tag_keys(step: steps.ColumnsStep, column: Column) -> set[str]:
    paths = [entry.path for entry in step.entries() if entry.column in (column.name, *column.former_names)]
    return {key for path in paths for key in possible_keys(path) or [ALL_TAGS]}
