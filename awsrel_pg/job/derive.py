"""The derive stage: storing the facts that the scan read, and letting each analysis link them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from psycopg import sql

from awsrel_pg.analyses import all_analyses
from awsrel_pg.analyses.facts import Changes, FactTable, SharedTable
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.job.changes import Listing
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.workers.facts import ROW_COLUMNS, UNREAD_ROWS, FactBatch, readable_columns, readers_of
from awsrel_pg.job.write.copying import Spool, deferred_indexes
from awsrel_pg.job.write.statements import analyze_grown


class Derivation:
    def __init__(self, connection: Connection, scope: Scope, spool: Spool) -> None:
        self._connection, self._scope, self._spool = connection, scope, spool
        self._keys: dict[str, set[Hashable]] = defaultdict(set)

    def keep(self, batch: FactBatch) -> None:
        for table, data in batch.own.items():
            self._spool.add(table, data)
        for table, key, data in batch.shared:
            if key not in self._keys[table]:  # Each worker gives a key once.
                self._keys[table].add(key)
                self._spool.add(table, data)

    def write(self, changes: Changes, outdated: Listing | None, *, is_new: bool) -> None:
        """Replaces the facts of some rows, or with None all those in the run's scope.

        `is_new` if this transaction created the tables.
        """
        self._connection.execute(query("derive/begin").format(pass_id=changes.pass_id))
        tables = [UNREAD_ROWS, *(table for analysis in all_analyses() for table in analysis.tables)]
        own = [table for table in tables if isinstance(table, FactTable)]
        shared = [table for table in tables if isinstance(table, SharedTable)]
        filled = [table for table in tables if table.name in self._spool]

        shrunk = self._remove(own, changes.pass_id, outdated)
        for table in shared:
            self._remove_shared(table)
        with deferred_indexes(self._connection, [table.name for table in filled if is_new]):
            for one in filled:
                columns = (*ROW_COLUMNS, *one.columns) if isinstance(one, FactTable) else one.columns
                self._spool.copy(self._connection, one.name, columns, is_binary=False)
        for table in shared:
            if any(user in shrunk for user, _ in table.used_by):
                self._remove_unused(table)
        analyze_grown(self._connection, [table.name for table in filled], is_new=is_new)

        for analysis in all_analyses():
            if analysis.link:
                analysis.link(self._connection, changes)

    def _remove(self, tables: Sequence[FactTable], pass_id: int, outdated: Listing | None) -> set[FactTable]:
        """Returns the tables from which a fact was deleted."""
        rows = (outdated or Listing([], [])).parameters
        self._connection.execute(query("derive/list_outdated_rows").format(**rows))
        values = {"pass_id": pass_id, "is_everything": outdated is None, **rows, **self._scope.parameters}
        statements = [
            query("derive/remove_facts").format(
                table=sql.Identifier(table.name), keeps_previous=table.keeps_previous, **values
            )
            for table in tables
        ]
        results = self._connection.execute(sql.SQL(";\n").join(statements)).results()
        return {table for table, result in zip(tables, results, strict=True) if result.rowcount}

    def _remove_shared(self, table: SharedTable) -> None:
        """A stored key's rows are replaced, because a newer reader may make others of the same content."""
        if keys := list(self._keys[table.name]):
            names = sql.Identifier(table.name), sql.Identifier(table.columns[0])
            self._connection.execute(sql.SQL("delete from {} where {} = any({})").format(*names, keys))

    def _remove_unused(self, table: SharedTable) -> None:
        unused = [
            sql.SQL("not exists (select from {} f where f.{} = s.{})").format(
                *map(sql.Identifier, (user.name, column, table.columns[0]))
            )
            for user, column in table.used_by
        ]
        statement = sql.SQL("delete from {} s where {}")
        self._connection.execute(statement.format(sql.Identifier(table.name), sql.SQL(" and ").join(unused)))


def record_inputs(
    connection: Connection, tables: Mapping[str, SyncedTable], sources: Collection[str], skip_columns: Collection[str]
) -> None:
    """Notes which of the tables and columns that each analysis wants were there to be read."""
    wanted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for analysis in all_analyses():
        for reader in analysis.readers():
            if "*" not in reader.table:
                wanted[analysis.name, reader.table].update(reader.columns)
    readable = {name: readable_columns(tables[name], skip_columns) for name in sources}
    for table, columns in readable.items():
        for name, _ in readers_of(table, columns):  # This adds the tables that a glob matches.
            wanted.setdefault((name, table), set())
    connection.execute("delete from awsrel_fact_inputs")
    with connection.cursor().copy("copy awsrel_fact_inputs from stdin") as copy:
        for (name, table), columns in wanted.items():
            if table not in tables:
                copy.write_row((name, table, "absent", []))
            elif table not in sources:
                copy.write_row((name, table, "skipped" if tables[table].readable else "unreadable", []))
            else:
                copy.write_row((name, table, "read", sorted(columns - readable[table])))
