"""Applying the steps to the tables' shapes. No row is read here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from psycopg import sql

from awsrel_pg.config.validation import blaming, suggestion
from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.schema.install import EDGE_TABLE
from awsrel_pg.transform import casing, documents, spelling, steps
from awsrel_pg.transform.allowlist import Allowlist
from awsrel_pg.transform.cells import Content, json_edit
from awsrel_pg.transform.markers import hide_whole
from awsrel_pg.transform.names import Doubts, outdated_names, unknown_names
from awsrel_pg.transform.paths import Entry, parse_entry
from awsrel_pg.transform.plan import Column, Filter, TablePlan, check_name
from awsrel_pg.transform.template import parse_template

HIDEABLE = (Content.TEXT, Content.BINARY, Content.JSON)
CASED = (Content.TEXT, Content.JSON)
RESERVED = matcher(["awsrel_*", f"{EDGE_TABLE}*", "aws_resource_adjacency"])


def plan_tables(
    sources: Sequence[SyncedTable],
    labelled_steps: Mapping[str, steps.Step],
    sensitive: Mapping[str, list[str]],
    doubts: Doubts,
    now: datetime,
) -> list[TablePlan]:
    tables = [TablePlan.unchanged(source) for source in sources]
    for label, step in labelled_steps.items():
        with blaming(label):
            StepPlanner(label, step, sensitive, doubts, now).apply(tables)
    return tables


@dataclass(frozen=True)
class StepPlanner:
    label: str
    step: steps.Step
    sensitive: Mapping[str, list[str]]
    doubts: Doubts
    now: datetime

    def apply(self, tables: list[TablePlan]) -> None:
        step, selects = self.step, matcher(self.step.patterns)
        entries = _entries(step)
        selected = [table for table in tables if selects(table.name)]
        self._check_names(tables, entries)
        if isinstance(step, steps.ObfuscateSensitive):
            self._check_listed(selected)
        for table in selected:
            self._apply_to(table, entries)
        if isinstance(step, steps.ChangeTableNames):
            _check_distinct(tables)

    def _check_names(self, tables: list[TablePlan], entries: list[Entry]) -> None:
        hiding = steps.Obfuscate | steps.ObfuscateExcept | steps.ObfuscateSensitive | steps.RemoveColumns
        if not isinstance(self.step, hiding | steps.DropRows):
            return
        if isinstance(self.step, steps.ObfuscateExcept):
            entries = []  # an allowlist's columns must exist in any case
        for fault in unknown_names(tables, self.step.patterns, entries):
            self.doubts.refuse(fault)
        for fault in outdated_names(tables, self.step.patterns, entries)[:1]:
            if not isinstance(self.step, steps.DropRows):
                self.doubts.refuse(fault)
            self._warn(fault)

    def _check_listed(self, selected: list[TablePlan]) -> None:
        unlisted = [table.source.name for table in selected if table.source.name not in self.sensitive]
        if unlisted:
            fault = f"--tables-json does not list {len(unlisted)} of its {len(selected)} tables, such as {unlisted[0]}."
            if len(unlisted) == len(selected):
                self.doubts.refuse(f"{fault} Pass the file of each source.")
            self._warn(f"{fault} It hides nothing in those.")
        elif not any(self.sensitive[table.source.name] for table in selected):
            self._warn("--tables-json marks no column of its tables as sensitive, so it hides nothing.")

    def _apply_to(self, table: TablePlan, entries: list[Entry]) -> None:
        match self.step:
            case steps.RemoveColumns():
                self._remove(table, entries)
            case steps.Obfuscate(include_sha=include_sha):
                self._obfuscate(table, entries, include_sha)
            case steps.ObfuscateSensitive(include_sha=include_sha):
                self._obfuscate(table, self._sensitive_entries(table), include_sha)
            case steps.ObfuscateExcept() as step:
                self._keep_only(table, entries, step)
            case steps.ChangeCase(kind=kind):
                self._change_case(table, entries, casing.upper if kind == "uppercase" else casing.lower)
            case steps.DropRows(value=value):
                self._drop_rows(table, entries, value)
            case steps.AddPrimaryKeys(columns=names):
                key = {*table.key, *(_required(table, name, name) for name in names)}
                table.key = [column for column in table.columns if column in key]
                table.key_steps.append(self.label)
            case steps.AddColumn(name=name, value=value):
                table.add(Column(name, "text", sql.Literal(value.replace("\0", "")), required=True))
            case steps.AddTimestamp(name=name):
                table.add(Column(name, "timestamp without time zone", sql.Literal(self.now.replace(tzinfo=None))))
            case steps.RenameColumn(name=old, value=new):
                if column := table.column(old):
                    table.rename(column, new)
            case steps.ChangeTableNames(new_table_name_template=template):
                _rename_table(table, template)

    def _remove(self, table: TablePlan, entries: list[Entry]) -> None:
        for column, paths in _targets(table, entries):
            if paths:
                edit = json_edit(partial(documents.remove_paths, entries=paths, watcher=self))
                self._expect(paths)
                table.edit(self.label, column, edit)
                column.record("removed", paths, lost=True)
            else:
                table.remove(self.label, column)

    def _obfuscate(self, table: TablePlan, entries: list[Entry], include_sha: bool) -> None:
        for column, paths in _targets(table, entries):
            _check_content(table, column, HIDEABLE)
            hide = partial(documents.hide_paths, entries=paths, include_sha=include_sha, watcher=self)
            self._expect(paths)
            table.edit(self.label, column, json_edit(hide) if paths else hide_whole(column.content, include_sha))
            column.record("hidden", paths, lost=not include_sha)

    def _sensitive_entries(self, table: TablePlan) -> list[Entry]:
        """The list follows a column through its renames."""
        names = {column.origin: column.name for column in table.columns}
        entries = map(parse_entry, self.sensitive.get(table.source.name, []))
        return [replace(entry, column=names[entry.column]) for entry in entries if entry.column in names]

    def _keep_only(self, table: TablePlan, entries: list[Entry], step: steps.ObfuscateExcept) -> None:
        for entry in entries:
            _required(table, entry.column, entry.text)
        listed = dict(_targets(table, entries))
        for column in list(table.columns):
            paths = listed.get(column)
            if column.name.startswith("_cq_") or paths == []:
                continue
            goes = step.unmatched == "drop" or column.content not in HIDEABLE
            if column in table.key and (goes or not step.include_sha):
                raise Refused(f'"{column.name}" is in the primary key of "{table.name}". Add it to the allowlist.')
            if paths:
                allowlist = Allowlist([entry.path for entry in paths], step.unmatched, step.include_sha)
                table.edit(self.label, column, json_edit(allowlist.apply))
                column.record("removed" if goes else "hidden", paths, lost=goes or not step.include_sha, but=True)
            elif goes:
                table.remove(self.label, column)
            else:
                self._obfuscate(table, [Entry(column.name, column.name, ())], step.include_sha)

    def _change_case(self, table: TablePlan, entries: list[Entry], change: Callable[[str], str]) -> None:
        for column, paths in _targets(table, entries):
            _check_content(table, column, CASED)
            at_paths = partial(documents.change_strings, entries=paths, change=change)
            table.edit(
                self.label, column, json_edit(at_paths) if paths else casing.change_whole(column.content, change)
            )
            column.record("recased", paths, lost=False)

    def _drop_rows(self, table: TablePlan, entries: list[Entry], value: str | None) -> None:
        for entry in entries:
            column = table.column(entry.column)
            if column is None:
                if any(removed.name == entry.column for removed in table.removed):
                    self._warn(f'an earlier step removed "{entry.text}", so no row is dropped for it.')
                continue
            if value is not None and any(action == "hidden" for action, _ in column.changes):
                self._warn(f'an earlier step hid "{entry.text}", so this one compares the markers.')
            elif value is not None:
                self.doubts.unmet[self.label, ""] = f"{self.label}: it drops no row. Check how its value is spelled."
            if column.type.endswith("[]"):  # lists are compared as JSON; no step can have edited one
                column = Column(column.name, "jsonb", sql.SQL("pg_catalog.to_jsonb({})").format(column.read))
            table.operations.append(
                Filter(self.label, column, partial(self._drops, spelling.equals(column.type, value)))
            )

    def _drops(self, equals: Callable[[bytes], bool], cell: bytes) -> bool:
        if dropped := equals(cell):
            self.doubts.unmet.pop((self.label, ""), None)
        return dropped

    def _expect(self, paths: list[Entry]) -> None:
        """A misspelt key cannot be told from an absent one, so a path that the user wrote only earns a warning."""
        for entry in [] if isinstance(self.step, steps.ObfuscateSensitive) else paths:
            fault = f'"{entry.text}" finds nothing in any row. Check its spelling and case.'
            self.doubts.unmet[self.label, entry.text] = f"{self.label}: {fault}"

    def found(self, entry: Entry) -> None:
        self.doubts.unmet.pop((self.label, entry.text), None)

    def missed(self, entry: Entry) -> None:
        self.found(entry)
        fault = f'"{entry.text}" misses values that are inside an array. List it with a # for each array on the way.'
        self.doubts.refuse(fault)
        self._warn(fault)

    def _warn(self, fault: str) -> None:
        self.doubts.warn(f"{self.label}: {fault}")


def _entries(step: steps.Step) -> list[Entry]:
    if isinstance(step, steps.DropRows):  # it has no paths, so a dot is part of a name
        return [Entry(name, name, ()) for name in step.columns]
    return step.entries() if isinstance(step, steps.ColumnsStep) else []


def _targets(table: TablePlan, entries: Iterable[Entry]) -> Iterator[tuple[Column, list[Entry]]]:
    """Each named column that the table has, with its paths; with none if it is also named whole."""
    by_column: dict[str, list[Entry]] = {}
    for entry in entries:
        by_column.setdefault(entry.column, []).append(entry)
    for column in [column for column in table.columns if column.name in by_column]:
        named = by_column[column.name]
        if not all(entry.path for entry in named):
            yield column, []
        elif column.content is Content.JSON:
            yield column, named
        else:
            raise Refused(f'"{named[0].text}" is a path, but in "{table.name}" the column is {column.type}, not JSON.')


def _required(table: TablePlan, name: str, written: str) -> Column:
    column = table.column(name)
    if column is None:
        advice = suggestion(name, [column.name for column in table.columns]) or " Narrow the step's tables."
        raise Refused(f'"{table.name}" has no column for "{written}".{advice}')
    return column


def _check_content(table: TablePlan, column: Column, accepted: Sequence[Content]) -> None:
    if column.content not in accepted:
        kinds = ", ".join(content.value for content in accepted)
        raise Refused(f'"{column.name}" of "{table.name}" is {column.type}. This step takes only: {kinds}.')


def _rename_table(table: TablePlan, template: str) -> None:
    with blaming(f'for "{table.name}"'):
        name = parse_template(template)(table.name)
        check_name(name)
        if RESERVED(name):
            raise Refused(f'the name "{name}" is reserved for awsrel-pg. Choose another.')
    table.former_names.append(table.name)
    table.name = name


def _check_distinct(tables: list[TablePlan]) -> None:
    by_name: dict[str, TablePlan] = {}
    for table in tables:
        if (other := by_name.setdefault(table.name, table)) is not table:
            raise Refused(f'{other.source.name} and {table.source.name} would both be named "{table.name}".')
