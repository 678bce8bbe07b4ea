"""Replacing the published copy in one transaction, so that nothing of an earlier config's values stays behind."""

import select
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.transform.plan import Column, TablePlan, quoted
from awsrel_pg.transform.sinks import Sink, Write, in_background
from awsrel_pg.transform.target import STATE, Relation, Target


@dataclass(frozen=True)
class Publication:
    """What is to be published."""

    tables: Sequence[TablePlan]
    absent: dict[str, str | None]  # The earlier copies whose synced tables are not there now, with the names of those.
    settings: bytes  # Everything, besides the rows, that decides what the copy shows.
    rekeyed: bool
    like_cloudquery: bool


@dataclass(frozen=True)
class Replacement:
    """What becomes of the tables that the target has now."""

    relations: dict[str, Relation]
    refilled: list[str]
    emptied: list[str]  # They stay, with their grants and policies, until their synced tables are back.
    dropped: list[str]
    settings_changed: bool
    outdated: list[str]  # Their rows and statistics may show what the new settings hide.


def publish(target: Target, publication: Publication, fill: Callable[[Sink], None]) -> Replacement:
    tables = publication.tables
    with target.staged(tables), target.locked(), _explained():
        replacement = _plan_replacement(target, publication)
        _clear(target, replacement)
        target.execute([target.claim(table) for table in tables if table.name not in replacement.refilled])
        with in_background(_reshape(target, tables)) as sink:
            fill(sink)
        _renew_statistics(target, replacement)
        sources = {table.name: table.source.name for table in tables}
        target.register(sources | {name: publication.absent[name] for name in replacement.emptied})
        if replacement.settings_changed:
            target.remember(publication.settings, publication.rekeyed)
        return replacement


def rehearse(target: Target, publication: Publication) -> Replacement:
    """Refuses what `publish` would refuse for the state of the target, and writes nothing."""
    replacement = _plan_replacement(target, publication)
    oids = {name: relation.oid for name, relation in replacement.relations.items()}
    going: list[tuple[int, str | None]] = [(oids[name], None) for name in replacement.dropped]
    shapes = target.shapes(oids[name] for name in replacement.refilled)
    for table in publication.tables:
        if shape := shapes.get(oids.get(table.name, 0)):
            going += [(oids[table.name], name) for name in shape.types.keys() - shape.kept_columns(table)]
    named = {"tables": [oid for oid, _ in going], "columns": [name for _, name in going]}
    if dependents := target.writer.execute(query("transform/dependents"), named).fetchall():
        raise _in_use("\n".join(line for (line,) in dependents))
    _materialized_views(target, replacement)
    return replacement


def _plan_replacement(target: Target, publication: Publication) -> Replacement:
    relations, copies = target.relations(), target.copies()
    names = {table.name for table in publication.tables}
    for name in sorted(names & relations.keys() - copies.keys()):
        raise Refused(
            f'The schema "{target.schema}" already has "{name}", which transform did not make. '
            "Move it, or publish to another schema."
        )
    refilled = [name for name in copies if name in names]
    emptied = [name for name in copies if name in publication.absent and name not in names]
    if publication.like_cloudquery:
        emptied = [name for name in emptied if relations[name].has_policies or relations[name].has_grants]
    dropped = sorted(copies.keys() - names - set(emptied))
    for name in dropped:
        if relations[name].has_policies and not publication.like_cloudquery:
            raise Refused(
                f'The config no longer yields "{name}" in "{target.schema}", whose row-level policies would be lost. '
                "Drop the table yourself, and put the policies on any table that takes its place."
            )

    settings_changed = target.rekeyed_under(publication.settings) != publication.rekeyed
    # The graph repeats the copy's values, so it cannot outlive the settings that let them through.
    outdated = [*refilled, *emptied, *target.graph()] if settings_changed and STATE in relations else []
    for name in outdated:
        if not relations[name].is_owned:  # ANALYZE would pass over it with a warning, and leave the old statistics.
            raise Refused(f'"{name}" in "{target.schema}" belongs to another role. Publish a new config as that role.')
    return Replacement(relations, refilled, emptied, dropped, settings_changed, outdated)


def _clear(target: Target, replacement: Replacement) -> None:
    if replacement.dropped:
        target.writer.execute(sql.SQL("drop table {}").format(target.identifiers(replacement.dropped)))
    if replacement.outdated:
        each = sql.SQL(", ").join([sql.SQL("only {}").format(target.identifier(name)) for name in replacement.outdated])
        # Without the setting, the graph's trigger would record this as a user's edit.
        target.writer.execute(sql.SQL("set local awsrel.writing = on; truncate {}").format(each))
    else:  # Unlike TRUNCATE, this lets readers go on with the old rows.
        names = [*replacement.refilled, *replacement.emptied]
        target.execute([sql.SQL("delete from only {}").format(target.identifier(name)) for name in names])


def _reshape(target: Target, tables: Sequence[TablePlan]) -> Sink:
    """Alters the tables in place, so that what users built on them stays. Returns the sink that fills them."""
    writer, relations = target.writer, target.relations()
    shapes = target.shapes(relations[table.name].oid for table in tables)
    alterations = {table: shapes[relations[table.name].oid].alterations(table) for table in tables}

    def alter(table: TablePlan, actions: list[sql.Composable]) -> None:
        target.execute([sql.SQL("alter table {} {}").format(target.identifier(table.name), each) for each in actions])

    @contextmanager
    def sink(table: TablePlan, columns: Sequence[Column]) -> Iterator[Write]:
        def write(batch: bytes) -> None:
            copy.write(batch)
            while (
                writer.pgconn.flush()
            ):  # libpq would otherwise buffer, without limit, what a slow target has not read.
                select.select([], [writer], [])

        names = sql.SQL(", ".join(quoted(column.name) for column in columns))
        statement = sql.SQL("copy {} ({}) from stdin").format(target.identifier(table.name), names)
        try:
            with writer.cursor().copy(statement) as copy:
                yield write
            alter(table, alterations[table][1])
        except (errors.UniqueViolation, errors.NotNullViolation) as error:
            if not table.key_steps:
                raise
            # The driver's error is not chained, because it quotes the row.
            raise table.key_refusal(is_null=isinstance(error, errors.NotNullViolation)) from None

    for table in tables:  # All of them first, so that a view in the way is found before any row is copied.
        alter(table, alterations[table][0])
    return sink


def _renew_statistics(target: Target, replacement: Replacement) -> None:
    """Rids the planner's statistics, and materialized views, of the outdated values."""
    writer = target.writer
    for name in replacement.outdated:
        if _statistics_outlive_analyze(writer, target.schema, name):
            _overwrite_statistics(writer, target.identifier(name))
    for schema, name, is_populated in _materialized_views(target, replacement):
        if is_populated:
            writer.execute(sql.SQL("refresh materialized view {}").format(sql.Identifier(schema, name)))
        if _statistics_outlive_analyze(writer, schema, name):
            raise _stale_view(schema, name, "would be empty, with statistics of")


def _materialized_views(target: Target, replacement: Replacement) -> list[tuple[str, str, bool]]:
    """Those built on the outdated tables. One that we may not refresh is refused."""
    oids = [replacement.relations[name].oid for name in replacement.outdated]
    views = target.writer.execute(query("transform/materialized_views"), {"tables": oids}).fetchall()
    for schema, name, _, is_owned in views:
        if not is_owned:
            raise _stale_view(schema, name, "belongs to another role, and holds")
    return [(schema, name, is_populated) for schema, name, is_populated, _ in views]


def _statistics_outlive_analyze(writer: Connection, schema: str, name: str) -> bool:
    writer.execute(sql.SQL("analyze {}").format(sql.Identifier(schema, name)))
    return writer.execute(query("transform/stale_statistics"), {"schema": schema, "name": name}).fetchone() == (True,)


def _overwrite_statistics(writer: Connection, table: sql.Identifier) -> None:
    """Only a superuser can delete statistics, so those of an empty table are replaced by those of one blank row."""
    named = {"table": table.as_string()}
    blanks: dict[str, str] = dict(writer.execute(query("transform/blank_row"), named).fetchall())
    constraints: dict[str, str] = dict(writer.execute(query("transform/row_constraints"), named).fetchall())
    row = sql.SQL("({}) overriding system value values ({})" if blanks else "default values").format(
        sql.SQL(", ").join(map(sql.Identifier, blanks)), sql.SQL(", ").join(blanks.values())
    )
    statements = [
        *(sql.SQL("alter table {} drop constraint {}").format(table, sql.Identifier(name)) for name in constraints),
        sql.SQL("insert into {table} {row}; analyze {table}; delete from {table}").format(table=table, row=row),
        *(
            sql.SQL("alter table {} add constraint {} {}").format(table, sql.Identifier(name), sql.SQL(definition))
            for name, definition in constraints.items()
        ),
    ]
    writer.execute(sql.SQL("; ").join(statements))


def _stale_view(schema: str, name: str, cause: str) -> Refused:
    return Refused(
        f"The materialized view {schema}.{name} {cause} the old values. Drop it, publish, and create it again."
    )


def _in_use(dependents: str | None) -> Refused:
    return Refused(
        f"The new copy would lack something that is in use:\n{dependents}\n"
        "Change or drop what depends on it, and publish again."
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except errors.DependentObjectsStillExist as error:
        raise _in_use(error.diag.message_detail) from error
    except errors.OutOfMemory as error:
        if "max_locks_per_transaction" not in (error.diag.message_hint or ""):
            raise
        raise AwsrelError(
            "The target has too little room for the locks on this many tables. Raise max_locks_per_transaction."
        ) from error
