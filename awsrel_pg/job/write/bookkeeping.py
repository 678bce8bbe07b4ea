"""What a run notes for the next one, and for `status`: the tables and groups that it found, and what it built from."""

from collections.abc import Collection

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.survey import Survey, packed_places
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.state import Fingerprints, Stored, StoredSurvey
from awsrel_pg.job.write.statements import as_arrays, execute


def record_tables(
    connection: Connection, scope: Scope, found: Survey, plan: Plan, sources: Collection[str], stored: Stored
) -> None:
    rows = {name: table.rows for name, table in plan.tables.items()}
    tables = [
        (name, rows.get(name, 0), table.readable, name in sources, name in plan.estate.copies)
        for name, table in found.tables.items()
    ]
    execute(
        connection, "record_survey", scope, **as_arrays(["tables", "rows", "readable", "scanned", "copies"], tables)
    )
    if appeared := [name for name in stored.kept_tables if name in found.tables]:
        execute(connection, "release_kept", scope, tables=appeared)


def record_surveys(connection: Connection, scope: Scope, plan: Plan, stored: Stored) -> None:
    surveys = {
        (name, group): StoredSurvey(table.rules_hash, table.index_hash, packed_places(table.syncs_of(group)))
        for name, table in plan.tables.items()
        for group in table.groups_to_scan
    }
    still_true = [key for key, survey in surveys.items() if stored.surveys.get(key) == survey]
    kept = as_arrays(["tables", "groups"], still_true)
    execute(connection, "forget_surveys", scope, unchanged_groups=plan.unchanged_groups, **kept)
    with connection.cursor().copy("copy awsrel_surveys from stdin (format binary)") as copy:
        copy.set_types(["text", "text", "int2", "int2", "text", "text", "bytea"])
        for key in surveys.keys() - still_true:
            copy.write_row((*key, *scope.slots, *surveys[key]))


def record_slots(
    connection: Connection, scope: Scope, run_id: int, plan: Plan, fingerprints: Fingerprints, stored: Stored
) -> None:
    edits = stored.edits if scope.sync_group is None else None  # A run of one group cannot vouch for the others' edges.
    groups = as_arrays(["groups", "fingerprints"], list(plan.group_fingerprints.items()))
    execute(connection, "record_slots", scope, run=run_id, edits=edits, **fingerprints._asdict(), **groups)
