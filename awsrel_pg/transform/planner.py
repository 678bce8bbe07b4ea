"""Applying the steps to the tables' names and columns, and refusing a step that would silently hide nothing.

No row is read here. What only the rows can show is noted in `Checks`, and settled once they have been read.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from psycopg import sql

from awsrel_pg.aws.arn import Arn
from awsrel_pg.config.validation import blaming, suggestion
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.transform import documents, steps, values
from awsrel_pg.transform.documents import Allowlist, PathEdit, Taken
from awsrel_pg.transform.hashes import Digest, Markers
from awsrel_pg.transform.paths import Entry
from awsrel_pg.transform.plan import Column, Edit, Filter, Hide, TablePlan
from awsrel_pg.transform.sensitive import ONLY_URLS, Sensitive
from awsrel_pg.transform.table_names import renamed
from awsrel_pg.transform.values import CellEdit, Content, compact, escape, read_json, read_value

HIDEABLE = (Content.TEXT, Content.BINARY, Content.JSON)
CASED = (Content.TEXT, Content.JSON)
# Many tables have the second column in place of the first.
STAND_INS = {"account_id": "request_account_id", "region": "request_region"}


@dataclass
class Checks:
    """Collects warnings, and refuses a step that finds nothing unless the user has allowed it."""

    like_cloudquery: bool
    allow_missing: bool
    warnings: list[str] = field(default_factory=list)
    # By step and path, the faults that stand until some row has the path or the value.
    unmet: dict[tuple[str, str], str] = field(default_factory=dict)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def refuse(self, message: str) -> None:
        if not self.allow_missing:
            raise Refused(f"{message} To go on regardless, pass --allow-missing.")

    def refuse_or_warn(self, message: str) -> None:
        """For what CloudQuery passes over in silence."""
        if not self.like_cloudquery:
            self.refuse(message)
        self.warn(message)

    def settle(self) -> None:
        """Called when every row has been read."""
        if self.unmet and not self.like_cloudquery:
            self.refuse("\n".join(self.unmet.values()))
        self.warnings += self.unmet.values()


@dataclass(frozen=True)
class Planner:
    sensitive: Sensitive
    digest: Digest
    checks: Checks
    now: datetime

    def plan(self, labelled: Mapping[str, steps.Step], tables: list[TablePlan], others: list[TablePlan]) -> None:
        """Applies the steps to the tables. The others are not read, but a step may name them."""
        for label, step in labelled.items():
            StepPlanner(label, step, self).apply(tables, others)


@dataclass(frozen=True)
class StepPlanner:
    label: str
    step: steps.Step
    planner: Planner

    @property
    def _checks(self) -> Checks:
        return self.planner.checks

    def apply(self, tables: list[TablePlan], others: list[TablePlan]) -> None:
        step, selects = self.step, matcher(self.step.patterns)
        entries = _entries(step)
        selected = [table for table in tables if selects(table.name)]
        if isinstance(step, steps.HIDING | steps.DropRows):
            self._check_names(tables, others, entries)
        if isinstance(step, steps.ObfuscateSensitive):
            self._check_listed(selected)
        with blaming(self.label):
            for table in selected:
                self._apply_to(table, self._with_stand_ins(table, entries))
            if isinstance(step, steps.ChangeTableNames):
                _check_distinct(table for table in tables if table.is_published)
                for table in (table for table in others if selects(table.name)):
                    with suppress(Refused):
                        self._apply_to(table, entries)

    def _check_names(self, tables: list[TablePlan], others: list[TablePlan], entries: list[Entry]) -> None:
        if isinstance(self.step, steps.ObfuscateExcept):
            entries = []  # An allowlist's columns must exist in any case.
        stand_ins = {} if self._checks.like_cloudquery else STAND_INS
        for fault in _unknown_names([*tables, *others], self.step.patterns, entries, stand_ins):
            self._checks.refuse(self._blamed(fault))
        for fault in _outdated_names(tables, self.step.patterns, entries)[:1]:
            if not isinstance(self.step, steps.DropRows):
                self._checks.refuse(self._blamed(fault))
            self._checks.refuse_or_warn(self._blamed(fault))

    def _check_listed(self, selected: list[TablePlan]) -> None:
        sensitive, names = self.planner.sensitive, [table.source.name for table in selected]
        if unlisted := [name for name in names if not sensitive.knows(name)]:
            fault = f"--tables-json does not list {len(unlisted)} of its {len(names)} tables, such as {unlisted[0]}."
            if unlisted == names:
                self._checks.refuse(self._blamed(f"{fault} Pass the file of each source."))
            self._checks.warn(self._blamed(f"{fault} It hides nothing in those."))
        elif not any(sensitive.marked_entries(name) or sensitive.built_in_entries(name) for name in names):
            self._checks.warn(self._blamed("no column of its tables is known to be sensitive, so it hides nothing."))

    def _with_stand_ins(self, table: TablePlan, entries: list[Entry]) -> list[Entry]:
        if self._checks.like_cloudquery or not isinstance(
            self.step, steps.Obfuscate | steps.RemoveColumns | steps.DropRows
        ):
            return entries
        lacking = [entry for entry in entries if entry.text in STAND_INS and entry.text not in table.source.columns]
        origins = {STAND_INS[entry.text] for entry in lacking}
        return [*entries, *(_whole(column) for column in table.all_columns if column.origin in origins)]

    def _apply_to(self, table: TablePlan, entries: list[Entry]) -> None:
        match self.step:
            case steps.RemoveColumns():
                self._remove(table, entries)
            case steps.Obfuscate(include_sha=include_sha):
                self._obfuscate(table, entries, include_sha)
            case steps.ObfuscateSensitive(include_sha=include_sha):
                self._obfuscate_sensitive(table, include_sha)
            case steps.ObfuscateExcept() as step:
                self._keep_only(table, entries, step)
            case steps.ChangeCase(kind=kind):
                self._change_case(table, entries, values.upper if kind == "uppercase" else values.lower)
            case steps.DropRows(value=value):
                self._drop_rows(table, entries, value)
            case steps.AddPrimaryKeys(columns=names):
                key = {*table.key, *(_required(table, name, name) for name in names)}
                table.key = [column for column in table.columns if column in key]
                table.key_steps.append(self.label)
            case steps.AddColumn(name=name, value=value):
                table.add(Column(name, "text", sql.Literal(value.replace("\0", "")).as_string(), required=True))
            case steps.AddTimestamp(name=name):
                now = self.planner.now.replace(tzinfo=None)
                table.add(Column(name, "timestamp without time zone", sql.Literal(now).as_string()))
            case steps.RenameColumn(name=old, value=new):
                if column := table.column(old):
                    table.rename(column, new)
            case steps.ChangeTableNames(new_table_name_template=template):
                new_name = renamed(table.name, template)
                table.former_names.append(table.name)
                table.name = new_name

    def _remove(self, table: TablePlan, entries: list[Entry]) -> None:
        for column, paths in _targets(table, entries):
            if paths:
                self._edit_paths(table, column, paths, None)
                column.record("removed", paths)
                column.is_secret = True
            else:
                table.remove(self.label, column)
                self._edit_whole(table, column, lambda cell: cell)

    def _obfuscate(self, table: TablePlan, entries: list[Entry], include_sha: bool) -> None:
        markers = Markers(self.planner.digest if include_sha else None)
        for column, paths in _targets(table, entries):
            _check_content(table, column, HIDEABLE)
            if paths:
                self._edit_paths(table, column, paths, markers.text)
            else:
                self._edit_whole(table, column, markers.for_cells(column.content))
                column.is_replaced = True
            column.record("hidden", paths)
            column.is_secret |= not (include_sha and self._checks.like_cloudquery)

    def _obfuscate_sensitive(self, table: TablePlan, include_sha: bool) -> None:
        """Both lists follow a column through its renames."""
        sensitive, columns = self.planner.sensitive, {column.origin: column for column in table.columns}
        marked = [entry for entry in sensitive.marked_entries(table.source.name) if entry.column in columns]
        entries = [replace(entry, column=columns[entry.column].name) for entry in marked]
        for entry in sensitive.built_in_entries(table.source.name):
            if column := columns.get(entry.column):
                # Types change between versions of the plugin, and the user cannot edit the catalog.
                if column.content not in HIDEABLE:
                    self._remove(table, [_whole(column)])
                elif entry.text.endswith(ONLY_URLS) and column.content is Content.TEXT:
                    self._obfuscate_urls(table, column, include_sha)
                else:
                    is_json = column.content is Content.JSON
                    entries.append(replace(entry, column=column.name) if is_json else _whole(column))
        self._obfuscate(table, entries, include_sha)

    def _obfuscate_urls(self, table: TablePlan, column: Column, include_sha: bool) -> None:
        hide = Markers(self.planner.digest if include_sha else None).for_cells(column.content)

        def apply(cell: bytes, taken: Taken) -> bytes:
            if ONLY_URLS.encode() not in cell:
                return cell
            taken.append((column.origin or column.name, read_value(column.type, cell)))
            return hide(cell)

        table.edit(Hide(self.label, column, apply, self.step, is_whole=True))
        column.record("hidden", [])
        column.is_secret = True

    def _keep_only(self, table: TablePlan, entries: list[Entry], step: steps.ObfuscateExcept) -> None:
        for entry in entries:
            _required(table, entry.column, entry.text)
        table.has_allowlist = True
        listed = dict(_targets(table, entries))
        for column in list(table.columns):
            paths = listed.get(column)
            if column.name.startswith("_cq_") or paths == []:
                continue
            goes = step.unmatched == "drop" or column.content not in HIDEABLE
            if column in table.key and (goes or not step.include_sha):
                raise Refused(f'"{column.name}" is in the primary key of "{table.name}". Add it to the allowlist.')
            if paths:
                markers = Markers(self.planner.digest if step.include_sha else None)
                allowlist = Allowlist([entry.path for entry in paths], step.unmatched, markers.text)
                self._edit_document(table, column, allowlist)
                column.record("removed" if goes else "hidden", paths, but=True)
                column.is_secret |= goes or not (step.include_sha and self._checks.like_cloudquery)
            elif goes:
                self._remove(table, [_whole(column)])
            else:
                self._obfuscate(table, [_whole(column)], step.include_sha)

    def _edit_whole(self, table: TablePlan, column: Column, edit: CellEdit) -> None:
        name, column_type = column.origin or column.name, column.type

        def apply(cell: bytes, taken: Taken) -> bytes:
            if not self._checks.like_cloudquery:
                taken.append((name, read_value(column_type, cell)))
            return edit(cell)

        table.edit(Hide(self.label, column, apply, self.step, is_whole=True))

    def _edit_paths(
        self, table: TablePlan, column: Column, paths: list[Entry], marker: documents.Marker | None
    ) -> None:
        for entry in [] if isinstance(self.step, steps.ObfuscateSensitive) else paths:
            fault = f'"{entry.text}" finds nothing in any row. Check its spelling.'
            self._checks.unmet[self.label, entry.text] = self._blamed(fault)
        self._edit_document(table, column, PathEdit(paths, marker, not self._checks.like_cloudquery, self))

    def _edit_document(self, table: TablePlan, column: Column, edit: PathEdit | Allowlist) -> None:
        def apply(cell: bytes, taken: Taken) -> bytes:
            return escape(compact(edit.apply(read_json(cell), taken)))

        table.edit(Hide(self.label, column, apply, self.step, is_whole=False))

    def _change_case(self, table: TablePlan, entries: list[Entry], change: Callable[[str], str]) -> None:
        for column, paths in _targets(table, entries):
            _check_content(table, column, CASED)
            at_paths = values.json_edit(partial(documents.change_strings, entries=paths, change=change))
            table.edit(Edit(self.label, column, at_paths if paths else values.change_case(column.content, change)))
            column.record("recased", paths)

    def _drop_rows(self, table: TablePlan, entries: list[Entry], value: str | None) -> None:
        for entry in entries:
            if column := table.column(entry.column):
                self._filter(table, column, value)
            elif any(removed.name == entry.column for removed in table.removed):
                self._too_late(f'removed "{entry.text}", so no row is dropped for it.')
            elif value and entry.column in STAND_INS and not self._checks.like_cloudquery:
                self._filter_indirectly(table, entry.column, value)

    def _filter(self, table: TablePlan, column: Column, value: str | None) -> None:
        if value is not None and column.was("hidden"):
            self._too_late(f'hid "{column.name}", so this one compares the markers.')
        elif value is not None or not self._checks.like_cloudquery:
            fault = "it drops no row. Check how its value is spelled."
            self._checks.unmet[self.label, ""] = self._blamed(fault)
        if column.type.endswith("[]"):  # Lists are compared as JSON. No step can have edited one.
            column = Column(column.name, "jsonb", f"pg_catalog.to_jsonb({column.read})")
        table.operations.append(Filter(self.label, column, partial(self._drops, values.equals(column.type, value))))

    def _filter_indirectly(self, table: TablePlan, name: str, value: str) -> None:
        """For a table that has no column for its rows' account or region, but states it in another way."""

        def is_in_arn(cell: bytes) -> bool:
            arn = Arn.parse(cell.decode())
            return arn is not None and value == (arn.region if name == "region" else arn.account)

        synced = table.source.columns
        if name in synced or STAND_INS[name] in synced:
            return
        for column, matches in (("arn", is_in_arn), (f"owner_{name}", values.equals("text", value))):
            if column in synced:
                table.operations.append(
                    Filter(self.label, Column(column, "text", column), partial(self._drops, matches))
                )
                return

    def _too_late(self, fault: str) -> None:
        message = f"an earlier step {fault} Move this step up."
        # Raised inside `blaming`, a refusal gets the label anyway.
        if not self._checks.like_cloudquery:
            self._checks.refuse(message)
        self._checks.warn(self._blamed(message))

    def _drops(self, matches: Callable[[bytes], bool], cell: bytes) -> bool:
        if is_dropped := matches(cell):
            self._checks.unmet.pop((self.label, ""), None)
        return is_dropped

    def found(self, entry: Entry) -> None:
        self._checks.unmet.pop((self.label, entry.text), None)

    def crossed_an_array(self, entry: Entry) -> None:
        self.found(entry)
        if self._checks.like_cloudquery or not isinstance(self.step, steps.ObfuscateSensitive):
            fault = (
                f'"{entry.text}" misses values that are inside an array. List it with a # for each array on the way.'
            )
            self._checks.refuse(fault)
            if self._checks.like_cloudquery:  # Otherwise they are hidden as near misses.
                self._checks.warn(self._blamed(fault))

    def _blamed(self, fault: str) -> str:
        return f"{self.label}: {fault}"


def _entries(step: steps.Step) -> list[Entry]:
    if isinstance(step, steps.DropRows):  # It has no paths, so a dot is part of a name.
        return [Entry(name, name, ()) for name in step.columns]
    return step.entries() if isinstance(step, steps.ColumnsStep) else []


def _whole(column: Column) -> Entry:
    return Entry(column.name, column.name, ())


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


def _check_distinct(tables: Iterable[TablePlan]) -> None:
    by_name: dict[str, TablePlan] = {}
    for table in tables:
        if (other := by_name.setdefault(table.name, table)) is not table:
            raise Refused(f'{other.source.name} and {table.source.name} would both be named "{table.name}".')


def _unknown_names(
    tables: Sequence[TablePlan], patterns: Sequence[str], entries: Sequence[Entry], stand_ins: Mapping[str, str]
) -> list[str]:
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
        if entry.column not in known and stand_ins.get(entry.column) not in known:
            faults.append(f'none of its tables has a column for "{entry.text}".{suggestion(entry.column, known)}')
    return faults


def _outdated_names(tables: Sequence[TablePlan], patterns: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    """The tables and columns that a step misses because an earlier step renamed them."""
    renames = []
    selects = matcher(patterns)
    for table in tables:
        if not selects(table.name):
            renames += [(old, table.name) for old in filter(selects, table.former_names)]
            continue
        for entry in entries:
            if not table.column(entry.column):
                renames += [(entry.column, now.name) for now in table.columns if entry.column in now.former_names]
    advice = "so this one misses it. Use the new name, or move this step up."
    return [f'an earlier step renamed "{old}" to "{new}", {advice}' for old, new in renames]
