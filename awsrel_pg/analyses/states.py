"""Each row's state, such as `running`, each account's name, and the name of a resource that has only an id."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from awsrel_pg.analyses.facts import Analysis, Changes, Facts, FactTable, Reader, SyncedRow
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.rules import documents
from awsrel_pg.rules.addresses import AccountName, load_address_catalog
from awsrel_pg.rules.paths import FieldPath, ParsedRow
from awsrel_pg.rules.templates import Field

STATES = FactTable("awsrel_states", ("state",))
ACCOUNT_NAMES = FactTable("awsrel_account_names", ("account", "name", "rank"))

_USUAL_COLUMNS = ("state", "status", "lifecycle")
_STATE_KEYS = ("Name", "State", "Status", "Code")  # An instance's state is {"Code": 16, "Name": "running"}.
_MAX_LENGTH = 64  # Anything longer is a message.


@lru_cache(maxsize=1024)
def _state_in(cell: str) -> str | None:
    with suppress(documents.TooLarge):
        value = documents.parse(cell)
        candidates = map(value.get, _STATE_KEYS) if isinstance(value, dict) else [cell if value is None else value]
        return next((one for one in candidates if isinstance(one, str) and 0 < len(one) <= _MAX_LENGTH), None)
    return None


def _first_value(at: str) -> Callable[[SyncedRow], str | None]:
    field, column = Field(at), FieldPath(at).column

    def value(row: SyncedRow) -> str | None:
        with suppress(documents.TooLarge):
            return next(iter(field.values(ParsedRow({column: row.text(column)}))), None)
        return None

    return value


def _usual_state_reader(other_tables: set[str]) -> Reader:
    def read(row: SyncedRow, facts: Facts) -> None:
        for column in _USUAL_COLUMNS:
            if (cell := row.text(column)) and (state := _state_in(cell)) and row.table not in other_tables:
                facts.add(STATES, state)
                return

    return Reader("aws_*", _USUAL_COLUMNS, read)


def _state_reader(table: str, at: str) -> Reader:
    state_of = _first_value(at)

    def read(row: SyncedRow, facts: Facts) -> None:
        if state := state_of(row):
            facts.add(STATES, state[:_MAX_LENGTH])

    return Reader(table, (), read, optional=(FieldPath(at).column,))


def _account_name_reader(table: str, source: AccountName, rank: int) -> Reader:
    name_of = _first_value(source.name)

    def read(row: SyncedRow, facts: Facts) -> None:
        if (account := row.text(source.id)) and (name := name_of(row)):
            facts.add(ACCOUNT_NAMES, account[:_MAX_LENGTH], name, rank)

    return Reader(table, (), read, optional=(source.id, FieldPath(source.name).column))


@cache
def _readers() -> list[Reader]:
    catalog = load_address_catalog()
    states = {f"aws_{table}": at for table, at in catalog.states.items()}
    return [
        _usual_state_reader(set(states)),
        *(_state_reader(table, at) for table, at in states.items()),
        *(
            _account_name_reader(f"aws_{table}", source, rank)
            for rank, (table, source) in enumerate(catalog.account_names.items())
        ),
    ]


def _lend_names(connection: Connection, changes: Changes) -> None:
    for lent in load_address_catalog().lent_names:
        tables = {"borrower": f"aws_{lent.borrower}", "lender": f"aws_{lent.lender}"}
        if not changes.tables.isdisjoint(tables.values()):
            connection.execute(
                query("derive/lend_names"), tables | {"field": lent.field, "groups": list(changes.groups)}
            )


ANALYSIS = Analysis("states", (STATES, ACCOUNT_NAMES), _readers, link=_lend_names)
