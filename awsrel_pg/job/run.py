"""One run, from the lock to the commit."""

import os
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from awsrel_pg.db import install
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.snapshot import discover, snapshot, until_stable
from awsrel_pg.errors import Refused
from awsrel_pg.job import for_questions, state
from awsrel_pg.job.output import Output
from awsrel_pg.job.plan import Plan, make_plan, source_tables
from awsrel_pg.job.pool import Pool
from awsrel_pg.job.settings import Settings, Slots, edge_types, listed, shard_slots
from awsrel_pg.job.summary import Summary
from awsrel_pg.job.survey import Survey, survey
from awsrel_pg.job.tasks import Briefing, Tasks
from awsrel_pg.job.writer import Changes, Writer
from awsrel_pg.resolve.index import write_index
from awsrel_pg.rules.load import load_catalog, read_rule_file

DEFAULT_JOBS = 4
MAX_JOBS = 64
ROWS_WORTH_WORKERS = 15_000
BYTES_WORTH_WORKERS = 30_000_000

Progress = Callable[[str], None]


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
    settings = Settings(listed(skip_tables), listed(skip_columns), edge_types(types), sync_group, rule_files)
    return until_stable(Job(dsn, schema, settings, shard, jobs, full, dry_run, wait, progress).attempt)


@dataclass
class Job:
    dsn: str
    schema: str | None
    settings: Settings
    shard: str | None
    jobs: int | None
    full: bool
    dry_run: bool
    wait: bool
    progress: Progress
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: float = field(default_factory=time.perf_counter)

    def __post_init__(self) -> None:
        self.slots = shard_slots(self.shard)
        self.code = state.code_fingerprint([read_rule_file(path) for path in self.settings.rules])

    def attempt(self) -> Summary:
        with connect(self.dsn) as writing:
            schema = resolve_schema(writing, self.schema)
            self._upgrade_beforehand(writing, schema)
            with install.writing(writing, schema, roll_back=self.dry_run):
                state.lock_slots(writing, schema, self.slots, wait=self.wait)
                # Only now, so that the snapshot holds what the last owner of the lock committed.
                with connect(self.dsn) as reading, snapshot(reading):
                    return self._update(writing, reading, schema)

    def _upgrade_beforehand(self, connection: Connection, schema: str) -> None:
        """Readers and other shards must not wait for a whole run to see the schema change."""
        revision = install.installed_revision(connection, schema)
        if not self.dry_run and revision != install.revisions()[-1] and (revision or self.slots != Slots()):
            with install.writing(connection, schema):
                source_tables(schema, discover(connection, schema), self.settings)
                install.migrate(connection, schema)

    def _update(self, writing: Connection, reading: Connection, schema: str) -> Summary:
        self.progress("Looking at the tables")
        tables = discover(reading, schema)
        sources = source_tables(schema, tables, self.settings)
        found = survey(reading, tables)
        fingerprints = found.fingerprint, state.inputs_fingerprint(self.code, self.settings)
        is_installed = install.installed_revision(writing, schema) == install.revisions()[-1]
        stored = state.read_stored(writing, self.slots, self.settings.sync_group) if is_installed else state.Stored()
        trusted = stored.is_intact and not self.full
        if trusted and stored.summary and stored.fingerprints == fingerprints:
            by_type = {name: stored.summary["by_type"][name] for name in self.settings.types}
            summary = replace(Summary(**stored.summary), by_type=by_type, added=0, removed=0, unchanged=True)
            return self._record(writing, "unchanged", summary)[0]
        self._require_group(found, stored)

        jobs, group = self.jobs or _default_jobs(found), self.settings.sync_group
        counts: Counter[str] = Counter()
        with tempfile.TemporaryFile() as index, Pool(reading, self.dsn, jobs, index.fileno()) as pool:
            pool.start()
            is_new = not is_installed and install.migrate(writing, schema)
            if not is_installed:
                stored = state.read_stored(writing, self.slots, group)
            writer = Writer(writing, found, self.slots, group)
            with writer.retiming() if trusted and not (stored.is_empty or self.dry_run) else nullcontext():
                plan = make_plan(reading, found, sources, load_catalog(self.settings.rules), self.settings)
                pool.brief(Briefing(plan, group, trusted and not stored.is_empty, self.code))
                self.progress("Indexing the targets")
                write_index(index, pool.stream(Tasks.index, plan.pieces_to_index(jobs)))
                outputs = self._counted(pool.stream(Tasks.scan, plan.pieces_to_scan(self.slots, jobs)), counts, plan)
            if stored.is_empty:
                deque(outputs, maxlen=0) if self.dry_run else writer.fill(outputs, is_new=is_new)
                changes = Changes(sum(counts[name] for name in self.settings.types), 0)
            else:
                changes = writer.merge(outputs, plan, full=not trusted)

        summary = self._summarise(found, counts, changes)
        writer.finish(plan, sources, changes, summary.edges)
        summary, run_id = self._record(writing, "updated", summary)
        for_questions.update(writing, run_id, plan, self.slots, self.settings.sync_group, filled=stored.is_empty)
        # A run of one group cannot vouch for the others' edges.
        writer.record_slots(run_id, fingerprints, stored.edits if self.settings.sync_group is None else None)
        return summary

    def _require_group(self, found: Survey, stored: state.Stored) -> None:
        """A group that has neither rows nor edges is a typing mistake. One that has only edges has been deleted."""
        groups = sorted({sync.group for syncs in found.syncs.values() for sync in syncs})
        if self.settings.sync_group not in (None, *groups) and stored.is_empty and self.slots == Slots():
            known = f"The groups end with: {', '.join(groups[-5:])}." if any(groups) else "The sync uses no groups."
            raise Refused(f'No row is in sync group "{self.settings.sync_group}". {known}')

    def _counted(self, outputs: Iterable[Output], counts: Counter[str], plan: Plan) -> Iterator[Output]:
        total = sum(sync.rows for table in plan.tables.values() for sync in table.to_scan)
        expected = max(1, total * self.slots.size // Slots().size)
        for output in outputs:
            counts.update(output.counts)
            self.progress(f"Scanned {counts['rows']:,} rows ({min(1, counts['rows'] / expected):.0%})")
            yield output
        self.progress("Writing the edges")

    def _summarise(self, found: Survey, counts: Counter[str], changes: Changes) -> Summary:
        by_type = {name: counts[name] for name in self.settings.types}
        return Summary(
            rows=counts["rows"],
            edges=sum(by_type.values()),
            by_type=by_type,
            added=changes.added,
            removed=changes.removed,
            unjoined=counts["unjoined"],
            unresolved=counts["unresolved"],
            cells_too_large=counts["too_large"],
            rows_without_id=sum(sync.rows_without_id for syncs in found.syncs.values() for sync in syncs),
            unreadable_tables=[name for name, table in found.tables.items() if not table.readable],
        )

    def _record(self, connection: Connection, outcome: str, summary: Summary) -> tuple[Summary, int]:
        summary = replace(summary, dry_run=self.dry_run, seconds=round(time.perf_counter() - self.clock, 2))
        settings = asdict(self.settings) | {"rules": list(map(str, self.settings.rules)), "shard": self.shard}
        return summary, state.record_run(connection, self.started, outcome, self.slots, settings, asdict(summary))


def _default_jobs(found: Survey) -> int:
    rows = sum(sync.rows for syncs in found.syncs.values() for sync in syncs)
    if rows < ROWS_WORTH_WORKERS and sum(table.bytes for table in found.tables.values()) < BYTES_WORTH_WORKERS:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(DEFAULT_JOBS, cores)
