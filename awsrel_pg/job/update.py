"""What a run does while it holds its lock and its snapshot."""

import logging
import os
import tempfile
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.locks import Patience, lock_finishing
from awsrel_pg.db.snapshot import discover
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job import state
from awsrel_pg.job.derive import FactWriter, record_inputs
from awsrel_pg.job.read.plan import Plan, make_plan, source_tables
from awsrel_pg.job.read.survey import Survey, survey
from awsrel_pg.job.request import Request
from awsrel_pg.job.settings import Slots
from awsrel_pg.job.summary import Summary
from awsrel_pg.job.workers.output import Output
from awsrel_pg.job.workers.pool import Pool
from awsrel_pg.job.workers.tasks import Briefing, Tasks
from awsrel_pg.job.write import history
from awsrel_pg.job.write.records import record_duration, record_success
from awsrel_pg.job.write.writer import Changes, Writer
from awsrel_pg.resolve.index import write_index
from awsrel_pg.schema import install

DEFAULT_JOBS = 4
ROWS_WORTH_WORKERS = 15_000
BYTES_WORTH_WORKERS = 30_000_000

logger = logging.getLogger(__name__)


class Update:
    def __init__(self, request: Request, writing: Connection, reading: Connection, schema: str) -> None:
        self._request, self._writing, self._reading, self._schema = request, writing, reading, schema
        self._settings, self._slots, self._group = request.settings, request.slots, request.settings.sync_group

    def perform(self) -> Summary:
        self._stage("Looking at the tables")
        stored = self._read_stored()
        tables = discover(self._reading, self._schema)
        sources = source_tables(self._schema, tables, self._settings)
        found = survey(self._reading, tables)
        fingerprints = found.fingerprint, state.inputs_fingerprint(self._request.code_fingerprint, self._settings)
        if stored and self._trusts(stored, found) and stored.summary and stored.fingerprints == fingerprints:
            by_type = {name: stored.summary["by_type"][name] for name in self._settings.types}
            summary = replace(Summary(**stored.summary), by_type=by_type, added=0, removed=0, unchanged=True)
            return self._record(summary)[0]
        self._require_group(found, stored or state.Stored())
        with _temporary_space(), FactWriter(self._writing) as self._facts:
            return self._rebuild(found, sources, stored, fingerprints)

    def _read_stored(self) -> state.Stored | None:
        """None if the schema has yet to be migrated."""
        if not install.is_current(self._writing, self._schema):
            return None
        install.require_whole(self._writing, self._schema, install.revisions()[-1])
        return state.read_stored(self._writing, self._slots, self._group)

    def _trusts(self, stored: state.Stored, found: Survey) -> bool:
        """Whether each stored edge is known to be what a run made of its row."""
        return stored.is_intact and not self._request.full and found.tables.keys().isdisjoint(stored.kept_tables)

    def _rebuild(
        self, found: Survey, sources: Collection[str], stored: state.Stored | None, fingerprints: tuple[str, str]
    ) -> Summary:
        request, jobs = self._request, self._request.jobs or _default_jobs(found)
        trusted = stored is not None and self._trusts(stored, found) and not stored.is_empty
        counts: Counter[str] = Counter()
        with tempfile.TemporaryFile() as index, Pool(self._reading, request.dsn, jobs, index.fileno()) as pool:
            pool.start()
            known_groups = stored.group_fingerprints if stored and trusted else ()
            plan = make_plan(self._reading, found, sources, request, known_groups)
            pool.brief(Briefing(plan, compare=trusted))
            self._stage("Indexing the targets")
            segments = pool.stream(Tasks.index, plan.pieces_to_index(jobs))
            is_new = stored is None and install.migrate(self._writing, self._schema, Patience.BRIEF)
            stored = stored or state.read_stored(self._writing, self._slots, self._group)
            writer = Writer(self._writing, found, self._slots, self._group, stored.kept_tables)
            with writer.retiming(plan) if trusted and not request.dry_run else nullcontext():
                write_index(index, segments)
                outputs = self._counted(pool.stream(Tasks.scan, plan.pieces_to_scan(self._slots, jobs)), counts, plan)
            if stored.is_empty:
                deque(outputs, maxlen=0) if request.dry_run else writer.fill(outputs, is_new=is_new)
                changes = Changes(sum(counts[name] for name in self._settings.types), 0)
            else:
                changes = writer.merge(outputs, plan, full=not trusted)

        summary = self._summarise(found, counts + writer.settled_counts(plan), changes, writer.kept_tables)
        writer.analyze(changes, summary.edges)
        lock_finishing(self._writing, self._schema)
        writer.record_survey(plan, sources)
        summary, run_id = self._record(summary)
        pass_id = history.update(
            self._writing, run_id, plan, self._slots, self._group, filled=stored.is_empty, code=request.code_fingerprint
        )
        record_inputs(self._writing, found.tables, sources, self._settings.skip_columns)
        self._facts.write(pass_id, plan.estate.catalog, is_everything=not trusted)
        # A run of one group cannot vouch for the others' edges.
        writer.record_slots(run_id, plan, fingerprints, stored.edits if self._group is None else None)
        summary = replace(summary, seconds=request.seconds())
        record_duration(self._writing, run_id, summary.seconds)
        self._stage("Committing")
        return summary

    def _require_group(self, found: Survey, stored: state.Stored) -> None:
        """A group that has neither rows nor edges is a typing mistake. One that has only edges has been deleted."""
        groups = sorted({sync.group for syncs in found.syncs.values() for sync in syncs})
        if self._group in (None, *groups) or not stored.is_empty:
            return
        # A shard can hold none of a deleted group's edges, and so asks whether the group was written before.
        if self._slots == Slots() or not stored.is_known_group:
            known = f"The groups end with: {', '.join(groups[-5:])}." if any(groups) else "The sync uses no groups."
            raise Refused(f'No row is in sync group "{self._group}". {known}')

    def _stage(self, message: str) -> None:
        logger.info("%s.", message, extra={"event": "stage", "seconds": self._request.seconds()})
        self._request.progress(message)

    def _counted(self, outputs: Iterable[Output], counts: Counter[str], plan: Plan) -> Iterator[Output]:
        total = sum(sync.rows for table in plan.tables.values() for sync in table.to_scan)
        expected = max(1, total * self._slots.size // Slots().size)
        for output in outputs:
            counts.update(output.counts)
            self._facts.keep(output.facts)
            self._request.progress(f"Scanned {counts['rows']:,} rows ({min(1, counts['rows'] / expected):.0%})")
            yield output
        self._stage("Writing the edges")

    def _summarise(self, found: Survey, counts: Counter[str], changes: Changes, kept_tables: list[str]) -> Summary:
        by_type = {name: counts[name] for name in self._settings.types}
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
            kept_tables=kept_tables,
        )

    def _record(self, summary: Summary) -> tuple[Summary, int]:
        summary = replace(summary, dry_run=self._request.dry_run, seconds=self._request.seconds())
        return summary, record_success(self._writing, self._request, summary)


@contextmanager
def _temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AwsrelError(
            f"The system refused a temporary file or a worker process: {error.strerror or error}.\n"
            "Free some space, set TMPDIR to a larger disk, or try fewer --jobs."
        ) from error


def _default_jobs(found: Survey) -> int:
    rows = sum(sync.rows for syncs in found.syncs.values() for sync in syncs)
    if rows < ROWS_WORTH_WORKERS and sum(table.bytes for table in found.tables.values()) < BYTES_WORTH_WORKERS:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(DEFAULT_JOBS, cores)
