"""The refusal for repeats: where they stand, and the steps that would hide them."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from awsrel_pg.errors import Refused
from awsrel_pg.transform import steps
from awsrel_pg.transform.paths import JsonPath, spell_entry
from awsrel_pg.transform.plan import TablePlan
from awsrel_pg.transform.planner import HIDEABLE
from awsrel_pg.transform.repeats import Repeats

MAX_PATHS = 3  # With more than these in one column, the next sync would probably add another.
MAX_TABLES_APART = 5
MAX_PLACES_AS_OPTIONS = 10

Suggested = steps.Obfuscate | steps.RemoveColumns | steps.AddPrimaryKeys
Rehearse = Callable[[Mapping[str, steps.Step]], Repeats]  # Reads every row again, with these steps added.


def refusal(repeats: Repeats, tables: Sequence[TablePlan], rehearse: Rehearse, indent: int) -> Refused:
    """What the new steps hide may have repeats of its own, so they are tried, and added to, until none is left."""
    advice = Advice(tables)
    lines = ["The copy would still show values that the config hides.", *_places(repeats)]
    places = sorted(f"{table.name}.{column.name}" for table, column in repeats)
    try:
        while repeats:
            advice.add(repeats)
            repeats = rehearse({f"The suggested step {n}": step for n, step in zip(count(1), advice.steps())})
    except Refused as fault:
        lines += ["", f"No added steps can hide them all. {fault}", "Leave such a table out with --skip-tables."]
    else:
        lines += ["", "To hide them there too, add these steps after your last one:", ""]
        lines += [" " * indent + line for step in advice.steps() for line in _as_yaml(step)]
    options = places if len(places) <= MAX_PLACES_AS_OPTIONS else ["TABLE.COLUMN"]
    accept = " ".join(f"--allow-repeats {shlex.quote(place)}" for place in options)
    return Refused("\n".join([*lines, "", f"To publish a place that you have looked at, pass {accept}"]))


def _places(repeats: Repeats) -> Iterator[str]:
    by_label = defaultdict(list)
    for (table, column), repeat in repeats.items():
        for label in repeat.labels:
            by_label[label].append(f"  {table.name}.{column.name}")
    for label, places in sorted(by_label.items()):
        yield from ["", f"{label} hides values that also stand in:", *sorted(places)]


@dataclass
class Advice:
    tables: Sequence[TablePlan]  # As the user's own steps leave them.
    paths: dict[tuple[str, str], set[JsonPath]] = field(default_factory=dict)  # By published table and column.

    def add(self, repeats: Repeats) -> None:
        for (table, column), repeat in repeats.items():
            paths = self.paths.setdefault((table.name, column.name), set())
            if () in paths:
                raise Refused(f'A step cannot name the column "{column.name}" of "{table.name}".')
            did_not_help = not paths.isdisjoint(repeat.paths)
            paths |= repeat.paths
            if did_not_help or () in paths or len(paths) > MAX_PATHS:
                self.paths[table.name, column.name] = {()}

    def steps(self) -> list[Suggested]:
        by_name = {table.name: table for table in self.tables if table.is_published}
        hidden: dict[str, set[str]] = defaultdict(set)
        removed: dict[str, set[str]] = defaultdict(set)
        losing_a_key = set()
        for (name, column_name), paths in self.paths.items():
            column = next(column for column in by_name[name].columns if column.name == column_name)
            for path in paths:
                (hidden if column.content in HIDEABLE else removed)[spell_entry(column_name, path)].add(name)
            if column.content not in HIDEABLE and column in by_name[name].key:
                losing_a_key.add(name)
        keyed = steps.AddPrimaryKeys(kind="add_primary_keys", tables=sorted(losing_a_key), columns=["_cq_id"])
        return [
            *([keyed] if losing_a_key else []),
            *(steps.Obfuscate(kind="obfuscate_columns", tables=t, columns=c) for t, c in self._grouped(hidden)),
            *(steps.RemoveColumns(kind="remove_columns", tables=t, columns=c) for t, c in self._grouped(removed)),
        ]

    def _grouped(self, tables_by_entry: Mapping[str, set[str]]) -> list[tuple[list[str], list[str]]]:
        """The tables and columns of each step: one for each widespread column, and then one for each table."""
        widespread, by_table = [], defaultdict(list)
        for entry, names in sorted(tables_by_entry.items()):
            if len(names) > MAX_TABLES_APART:
                widespread.append(([] if names == self._having(entry) else sorted(names), [entry]))
            else:
                for name in names:
                    by_table[name].append(entry)
        return [*widespread, *(([name], entries) for name, entries in sorted(by_table.items()))]

    def _having(self, name: str) -> set[str]:
        return {
            table.name
            for table in self.tables
            if any(name in (column.name, *column.former_names) for column in table.columns)
        }


def _as_yaml(step: Suggested) -> list[str]:
    tables = [f"  tables: {_flow_list(step.tables)}"] if step.tables else []
    return [f"- kind: {step.kind}", *tables, f"  columns: {_flow_list(step.columns)}"]


def _flow_list(names: Iterable[str]) -> str:
    # YAML reads some bare words as booleans or as null.
    is_plain = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z_][\w.]*", re.ASCII).fullmatch
    return f"[{', '.join(name if is_plain(name) else json.dumps(name, ensure_ascii=False) for name in names)}]"
