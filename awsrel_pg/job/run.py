"""One run, from the lock to the commit. `_update` shows its stages."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import Patience, lock_migrations, lock_slots
from awsrel_pg.db.snapshot import discover, snapshot, until_stable
from awsrel_pg.db.transactions import search_path, writing
from awsrel_pg.db.watchdog import watched
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job.request import Progress, Request
from awsrel_pg.job.settings import Settings, Slots, edge_types, listed, shard_slots
from awsrel_pg.job.start import Start, look, source_tables
from awsrel_pg.job.state import code_fingerprint
from awsrel_pg.job.summary import Summary
from awsrel_pg.job.write.records import record_failure, record_success
from awsrel_pg.rules.load import read_rule_file
from awsrel_pg.schema import install

MAX_JOBS = 64

logger = logging.getLogger(__name__)


def run(
    dsn: str = "",
    *,
    schema: str | None = None,
    skip_tables: Iterable[str] = (),
    skip_columns: Iterable[str] = (),
    types: Iterable[str] | None = None,
    sync_group: str | None = None,
    rules: Iterable[str | Path] = (),
    jobs: int | None = None,
    full: bool = False,
    dry_run: bool = False,
    shard: str | None = None,
    wait: bool = False,
    progress: Progress = lambda _message: None,
) -> Summary:
    """Updates the edges from the synced rows, in one transaction. The arguments are those of `awsrel-pg run`."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise Refused(f"The number of jobs must be from 1 to {MAX_JOBS}.")
    rule_files = tuple(map(Path, [rules] if isinstance(rules, str | Path) else rules))
    request = Request(
        dsn=dsn,
        settings=Settings(listed(skip_tables), listed(skip_columns), edge_types(types), sync_group, rule_files),
        code_fingerprint=code_fingerprint([read_rule_file(path) for path in rule_files]),
        shard=shard,
        slots=shard_slots(shard),
        jobs=jobs,
        full=full,
        dry_run=dry_run,
        wait=wait,
        progress=progress,
    )
    reached = None
    try:
        with connect(dsn) as writer:
            destination = reached = resolve_schema(writer, schema)
            started = {"event": "run_started", "schema": destination, "settings": request.described()}
            logger.info('Started a run on schema "%s".', destination, extra=started)
            summary = until_stable(lambda: _attempt(request, writer, destination))
    except BaseException as error:
        if reached and not dry_run:
            record_failure(request, reached, error)
        raise
    counts = summary.edges, summary.added, summary.removed
    finished = {"event": "run_finished", "schema": destination, "shard": shard, "summary": asdict(summary)}
    logger.info("Finished with %d edges: %d added, %d removed.", *counts, extra=finished)
    return summary


def _attempt(request: Request, writer: Connection, schema: str) -> Summary:
    """One connection takes the lock and writes. Another reads, from one snapshot."""
    _upgrade_beforehand(request, writer, schema)
    with writing(writer, schema, roll_back=request.dry_run):
        lock_slots(writer, schema, request.slots, Patience.UNBOUNDED if request.wait else Patience.BRIEF)
        # Only now, so that the snapshot holds what the last owner of the lock committed.
        with connect(request.dsn) as reader, snapshot(reader), watched(reader, request.dsn):
            reader.execute(search_path(schema))
            start = look(request, writer, reader, schema)
            if summary := start.unchanged_summary(request):
                record_success(writer, request, summary)
                return summary
            with _temporary_space():
                return _update(request, writer, reader, start)


def _update(request: Request, writer: Connection, reader: Connection, start: Start) -> Summary:
    from awsrel_pg.job.stages import Stages  # A run that has nothing to do never loads the rest of the job.

    with Stages(request, writer, reader, start) as stages:
        stages.plan()
        stages.start_preparing_tables()
        changes = stages.find_changed_rows()
        changed_keys = stages.index_targets(changes)
        stages.add_dependants(changes, changed_keys)
        summary = stages.write_edges(stages.scan(changes), changes)
        stages.record_history(summary, changes)
        stages.derive(changes)
        summary = stages.record_state(summary)
    request.announce("Committing")
    return summary


@contextmanager
def _temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AwsrelError(
            f"The system refused a temporary file or a worker process: {error.strerror or error}.\n"
            "Free some space, set TMPDIR to a larger disk, or try fewer --jobs."
        ) from error


def _upgrade_beforehand(request: Request, connection: Connection, schema: str) -> None:
    """Readers and other shards must not wait for a whole run to see the schema change."""
    is_first = install.installed_revision(connection, schema) is None and request.slots == Slots()
    if request.dry_run or is_first or install.is_current(connection, schema):
        return
    with writing(connection, schema):
        lock_migrations(connection, schema, Patience.UNBOUNDED if request.wait else Patience.BOUNDED)
        if not install.is_current(connection, schema):
            source_tables(schema, discover(connection, schema), request.settings)
            install.migrate(connection, schema, Patience.UNBOUNDED if request.wait else Patience.BRIEF)
