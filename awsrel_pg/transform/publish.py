"""Replacing the published copy in one transaction."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.transform.plan import TablePlan
from awsrel_pg.transform.rows import copy_rows
from awsrel_pg.transform.scrub import scrub
from awsrel_pg.transform.shapes import alterations, read_shapes
from awsrel_pg.transform.staging import claim, staged
from awsrel_pg.transform.target import STATE, Contents, Target


@dataclass(frozen=True)
class Written:
    rows: dict[str, int]  # by published name
    dropped: list[str]  # earlier copies that the config no longer yields


def publish(reader: Connection, target: Target, tables: Sequence[TablePlan], config: bytes, rekeyed: bool) -> Written:
    with staged(target, tables), target.locked(), _explained():
        before = target.contents()
        _check_names_are_free(target, before, tables)
        changed = target.rekeyed_under(config) != rekeyed
        names = {table.name for table in tables}
        dropped = [name for name in before.copies if name not in names]
        kept = {name: oid for name, oid in before.copies.items() if name in names}
        # The graph repeats the copy's values, so it cannot outlive the config that let them through.
        outdated = kept | before.graph if changed and STATE in before.relations else {}

        _run(target, [sql.SQL("drop table {}").format(target.identifiers(dropped))] if dropped else [])
        if outdated:
            _truncate(target, before, outdated)
        else:  # unlike TRUNCATE, this lets readers go on with the old rows
            _run(target, [sql.SQL("delete from only {}").format(target.identifier(name)) for name in kept])
        _run(target, [claim(target, table) for table in tables if table.name not in kept])
        copies = {name: oid for name, oid in target.contents().relations.items() if name in names}
        rows = _fill(reader, target, tables, copies)
        scrub(target.writer, target.schema, outdated)
        target.register(copies)
        if changed:
            target.remember(config, rekeyed)
        return Written(rows, dropped)


def _check_names_are_free(target: Target, contents: Contents, tables: Sequence[TablePlan]) -> None:
    for table in tables:
        if table.name in contents.relations and table.name not in contents.copies:
            raise Refused(
                f'The schema "{target.schema}" already has "{table.name}", which transform did not make. '
                "Move it, or publish to another schema."
            )


def _truncate(target: Target, contents: Contents, names: Collection[str]) -> None:
    for name in names:
        if name not in contents.owned:  # ANALYZE would pass over it with a warning, and leave the old statistics
            raise Refused(f'"{name}" in "{target.schema}" belongs to another role. Publish a new config as that role.')
    each = sql.SQL(", ").join([sql.SQL("only {}").format(target.identifier(name)) for name in names])
    # Without the setting, the graph's trigger would record this as a user's edit.
    target.writer.execute(sql.SQL("set local awsrel.writing = on; truncate {}").format(each))


def _fill(reader: Connection, target: Target, tables: Sequence[TablePlan], copies: dict[str, int]) -> dict[str, int]:
    def alter(table: TablePlan, actions: list[sql.Composable]) -> None:
        _run(target, [sql.SQL("alter table {} {}").format(target.identifier(table.name), each) for each in actions])

    shapes = read_shapes(target.writer, copies.values())
    planned = [(table, *alterations(shapes[copies[table.name]], table)) for table in tables]
    for table, before, _ in planned:  # first, so that a view in the way is found before any row is copied
        alter(table, before)
    rows = {}
    for table, _, after in planned:
        with _key_checked(table):
            rows[table.name] = copy_rows(reader, target.writer, table, target.identifier(table.name))
            alter(table, after)
    return rows


def _run(target: Target, statements: Sequence[sql.Composable]) -> None:
    if statements:
        target.writer.execute(sql.SQL("; ").join(statements))


@contextmanager
def _key_checked(table: TablePlan) -> Iterator[None]:
    """The driver's errors are not chained, because they quote the row."""
    try:
        yield
    except (errors.UniqueViolation, errors.NotNullViolation) as error:
        if not table.key_steps:
            raise
        fault = "the same for several rows" if isinstance(error, errors.UniqueViolation) else "NULL for some rows"
        key = ", ".join(f'"{column.name}"' for column in table.key)
        raise Refused(
            f'{", then ".join(dict.fromkeys(table.key_steps))}: the primary key of "{table.name}" ({key}) would be '
            f"{fault}. Keep a key that tells them apart, hashed if need be, or add _cq_id with add_primary_keys."
        ) from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except errors.DependentObjectsStillExist as error:
        raise Refused(
            f"The new copy would lack something that is in use:\n{error.diag.message_detail}\n"
            "Change or drop what depends on it, and publish again."
        ) from error
    except errors.OutOfMemory as error:
        if "max_locks_per_transaction" not in (error.diag.message_hint or ""):
            raise
        raise AwsrelError(
            "The target has too little room for the locks on this many tables. Raise max_locks_per_transaction."
        ) from error
