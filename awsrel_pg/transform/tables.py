"""Which synced tables are published, which are read for the sake of their children, and which is whose parent."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from psycopg import sql

from awsrel_pg.config.validation import suggestion
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.transform.plan import TablePlan
from awsrel_pg.transform.planner import Checks
from awsrel_pg.transform.steps import ChangeTableNames, Step
from awsrel_pg.transform.table_names import renamed

SAMPLED_PARENT_IDS = 20


@dataclass(frozen=True)
class Selection:
    """The options that choose tables. The globs are for the names of synced tables."""

    tables: Sequence[str]
    skip_tables: Sequence[str]
    accept_new_tables: bool

    def among(self, names: Collection[str]) -> set[str]:
        is_wanted, is_skipped = matcher(self.tables or ["*"]), matcher(self.skip_tables)
        return {name for name in names if is_wanted(name) and not is_skipped(name)}


@dataclass(frozen=True)
class Choice:
    """What a selection makes of the synced tables and of the earlier copy."""

    published: set[str]
    new: list[str]  # These would be published, but the earlier copy lacked them.
    absent: dict[str, str | None]  # The earlier copies whose synced tables are not there now, with the names of those.


def choose(
    selection: Selection,
    names: Collection[str],
    copies: Mapping[str, str | None],
    steps: Sequence[Step],
    checks: Checks,
) -> Choice:
    """`copies` has the name of each earlier copy, with that of its synced table if the register says."""
    if None in copies.values():
        by_copy = {name: name for name in names} | {_published_name(name, steps): name for name in names}
        copies = {copy: source or by_copy.get(copy) for copy, source in copies.items()}
    earlier = {source or copy for copy, source in copies.items()}
    known = earlier.union(names)
    for option, patterns in (("--tables", selection.tables), ("--skip-tables", selection.skip_tables)):
        for pattern in patterns:
            if not any(map(matcher([pattern]), known)):
                checks.refuse(f'{option}: no table matches "{pattern}".{suggestion(pattern, known)}')

    selected = selection.among(known)
    wanted = selected.intersection(names)
    if not wanted:
        raise Refused("--tables and --skip-tables leave no table to publish.")
    new = set() if selection.accept_new_tables or checks.like_cloudquery or not copies else wanted - earlier
    if new == wanted:
        raise Refused("The earlier copy had none of these tables. To publish them, pass --accept-new-tables.")
    absent = {copy: source for copy, source in copies.items() if (source or copy) in selected - wanted}
    return Choice(wanted - new, sorted(new), absent)


def _published_name(name: str, steps: Sequence[Step]) -> str:
    for step in steps:
        if isinstance(step, ChangeTableNames) and matcher(step.patterns)(name):
            with suppress(Refused):  # The planner reports it, if the table is published.
                name = renamed(name, step.new_table_name_template)
    return name


def start_plans(
    sources: Sequence[SyncedTable], published: Collection[str], parents: Mapping[str, str]
) -> tuple[list[TablePlan], list[TablePlan]]:
    """Plans that change nothing yet: those of the published tables and their ancestors, and those of the others.

    The first list keeps each family together, with parents before their children.
    """
    plans = {source.name: TablePlan.unchanged(source) for source in sources}
    for name, plan in plans.items():
        plan.is_published = name in published
        plan.parent = plans[parents[name]] if name in parents else None
    needed = {ancestor for name in published for ancestor in _lineage(name, parents)}
    in_order = sorted(needed, key=lambda name: _lineage(name, parents))
    return [plans[name] for name in in_order], [plan for name, plan in plans.items() if name not in needed]


def find_parents(reader: Connection, sources: Sequence[SyncedTable]) -> dict[str, str]:
    """The parent of each child table. The catalog knows most, and the rows show the others."""
    known, names = load_catalog().tables, {source.name for source in sources}
    children = [source for source in sources if "_cq_parent_id" in source.columns]
    parents = {
        child.name: known[child.name].parent
        for child in children
        if child.name in known and known[child.name].parent in names
    }
    with_rows = [source for source in sources if source.readable and source.bytes]
    unknown = [child for child in with_rows if "_cq_parent_id" in child.columns and child.name not in parents]
    for child, candidates in _holders_of_parent_ids(reader, unknown, with_rows).items():
        # Tables with the same key columns share ids, so there may be several. A child is named after its parent.
        ranked = sorted(candidates, key=lambda name: (name.startswith(child), -_shared(child, name), len(name)))
        if parent := next((name for name in ranked if child not in _lineage(name, parents)), None):
            parents[child] = parent
    return parents


def _lineage(name: str, parents: Mapping[str, str]) -> list[str]:
    """A table's ancestors, the topmost first, and then the table itself."""
    return [*(_lineage(parents[name], parents) if name in parents else ()), name]


def _shared(first: str, second: str) -> int:
    """The length of the start that two names have in common."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _holders_of_parent_ids(
    reader: Connection, children: Sequence[SyncedTable], tables: Sequence[SyncedTable]
) -> dict[str, list[str]]:
    """For each child, the tables with a row that some of its rows name as their parent."""
    sample = sql.SQL("select distinct _cq_parent_id::text from {} where _cq_parent_id is not null limit {}")
    samples = read_each(reader, [(child, sample.format(child.rows, SAMPLED_PARENT_IDS)) for child in children])
    wanted = {child.name: set(rows) for child, rows in zip(children, samples, strict=True) if rows}
    if not wanted:
        return {}
    ids = sql.Literal([parent_id for (parent_id,) in set().union(*wanted.values())])
    having = sql.SQL("select distinct _cq_id::text from {} where _cq_id::text = any({}::text[])")
    held = read_each(reader, [(table, having.format(table.rows, ids)) for table in tables])
    return {
        child: [table.name for table, rows in zip(tables, held, strict=True) if not parent_ids.isdisjoint(rows)]
        for child, parent_ids in wanted.items()
    }
