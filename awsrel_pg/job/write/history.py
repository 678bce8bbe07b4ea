"""What a run keeps up for the questions: the catalog's facts, what it passed over, and the history of the graph."""

from collections import Counter, defaultdict

from psycopg import Cursor
from psycopg.types.json import Jsonb

from awsrel_pg.analyses.usage import kinds_with_skipped_signs
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.syncs import SyncGroups
from awsrel_pg.job.settings import Scope, Slots
from awsrel_pg.job.write.doubts import DoubtWriter
from awsrel_pg.job.write.statements import analyze_grown
from awsrel_pg.resolve.estate import Estate
from awsrel_pg.resolve.references import TYPES
from awsrel_pg.rules import roles
from awsrel_pg.rules.claimable import claimable_rows
from awsrel_pg.rules.skipped import narrowed_tables
from awsrel_pg.rules.unused import kind_rows


def describe_catalog(estate: Estate) -> dict[str, Jsonb]:
    """What the questions have to know of the catalog, as `update` takes it."""
    columns = {name: layout.columns for name, layout in estate.layouts.items()}
    parents = {name: layout.parents for name, layout in estate.layouts.items()}
    return {
        "tables": Jsonb(roles.table_rows(estate.catalog, parents, columns)),
        "kinds": Jsonb(kind_rows(estate.catalog, columns, kinds_with_skipped_signs(columns, estate.skip_columns))),
        "claimable": Jsonb(claimable_rows()),
    }


def update(
    connection: Connection,
    reader: Connection,
    run_id: int,
    plan: Plan,
    scope: Scope,
    catalog_rows: dict[str, Jsonb],
    *,
    filled: bool,
    may_repeat: bool,
    code: str,
) -> int:
    """Returns the pass. `filled` if the run's scope had no edges, so that all of them are new.

    `may_repeat` if what the run wrote may stand twice: in another sync group, or as somebody else had written it.
    """
    group = scope.sync_group

    def execute(name: str, **values: object) -> Cursor[Row]:
        return connection.execute(query(name).format(run=run_id, **scope.parameters, **values))

    execute("syncs/groups", groups=Jsonb(_written_groups(connection, plan.sync_groups, group)))
    execute("history/facts", **catalog_rows)
    estate = plan.estate
    execute(
        "history/readings",
        narrowed=narrowed_tables(estate.layouts.values(), estate.skip_columns),
        columns=list(estate.skip_columns),
        types=[name for name in TYPES if name not in estate.types],
        without_id=Jsonb(_rows_without_id(plan)),
    )
    synced = [
        {"sync_group": name, "source_name": source, "account_id": account, "sync_time": time}
        for (name, source, account), time in plan.sync_groups.times.items()
        if group not in (None, name)
    ]
    ((pass_id, has_earlier_pass),) = execute("history/begin", code=code, synced=Jsonb(synced))
    doubt_writer = DoubtWriter(execute, reader, plan)
    doubt_writer.write_sources()
    if has_earlier_pass:
        ((turned, current),) = execute("history/turned_groups").set_result(-1)
        may_repeat = may_repeat or bool(turned) or current != [""]
        execute("history/changes", filled=filled, turned=turned, may_repeat=may_repeat)
        execute("history/rows", filled=filled, turned=turned, current=current, may_repeat=may_repeat)
        analyze_grown(connection, ["awsrel_edge_changes", "awsrel_arrived_rows", "awsrel_departed_rows"])
    doubt_writer.write_doubts(pass_id=pass_id, is_first=not has_earlier_pass, is_shard=scope.slots != Slots())
    execute("history/finish")
    return int(pass_id)


def _written_groups(connection: Connection, synced: SyncGroups, only: str | None) -> list[dict[str, object]]:
    """The rows of awsrel_groups. A run of one group leaves the others' edges as earlier runs wrote them."""
    if only is not None:
        others = "select sync_group, source_name, account_id, sync_time::text from awsrel_groups where sync_group <> %s"
        times = {(name, source, account): time for name, source, account, time in connection.execute(others, [only])}
        synced = SyncGroups(
            times | {key: time for key, time in synced.times.items() if key[0] == only}, synced.held_back
        )
    columns = "sync_group", "source_name", "account_id", "sync_time", "superseded"
    return [
        dict(zip(columns, (*key, time, key in synced.superseded), strict=True)) for key, time in synced.times.items()
    ]


def _rows_without_id(plan: Plan) -> dict[str, Counter[str]]:
    """By sync group and table."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, table in plan.tables.items():
        for sync in table.counting:
            if sync.rows_without_id and table.is_source:
                counts[sync.group][name] += sync.rows_without_id
    return counts
