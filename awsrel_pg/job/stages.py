"""The stages of a run, while it holds its lock and its snapshot. run.py calls them in order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from awsrel_pg.analyses import facts
from awsrel_pg.db.background import Background
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.locks import Patience, lock_finishing
from awsrel_pg.db.snapshot import read_each
from awsrel_pg.job import changes, counts, dependants, derive, state
from awsrel_pg.job.changes import Changes
from awsrel_pg.job.read.plan import make_plan
from awsrel_pg.job.request import Request
from awsrel_pg.job.start import Start
from awsrel_pg.job.summary import Summary
from awsrel_pg.job.targets import Targets
from awsrel_pg.job.workers.output import Output
from awsrel_pg.job.workers.pool import Pool, work_in
from awsrel_pg.job.workers.tasks import Tasks
from awsrel_pg.job.write import bookkeeping, edges, history
from awsrel_pg.job.write.copying import Spool
from awsrel_pg.job.write.records import record_duration, record_success
from awsrel_pg.job.write.restamp import restamping
from awsrel_pg.job.write.statements import execute
from awsrel_pg.progress import Step
from awsrel_pg.resolve.index import Index
from awsrel_pg.schema import install

# A scan of more rows would get ahead of a long restamp, and then sit on a table's lock until that ended.
ROWS_WORTH_WAITING = 15_000


class Stages(ExitStack):
    """Holds the run's workers and temporary files, and releases them when the run ends."""

    def __init__(self, request: Request, writer: Connection, reader: Connection, start: Start) -> None:
        super().__init__()
        self._request, self._writer, self._reader, self._start = request, writer, reader, start
        self._scope, self._stored = request.scope, start.stored
        self._is_incremental = start.is_trusted and not start.stored.is_empty
        last = start.stored.fingerprints
        # The last run wrote the same slots, with the same rules and settings.
        self._follows_last_run = self._is_incremental and last is not None and last.inputs == start.fingerprints.inputs
        self._written: dict[str, dict[str, changes.Places]] = {}
        self._lookups: Future[list[dependants.StoredLookups]] | None = None

    def plan(self) -> None:
        """Learns what the catalog lacks, and decides which rows count."""
        found, request = self._start.survey, self._request
        self._pool = self.enter_context(Pool(self._reader, request.dsn, request.jobs))
        if request.jobs or not self._is_incremental:  # Otherwise it is too early to know how much work there is.
            rows = sum(sync.rows for syncs in found.syncs.values() for sync in syncs)
            self._pool.start_for(rows, sum(table.bytes for table in found.tables.values()))
        known_groups = self._stored.group_fingerprints if self._is_incremental else ()
        self._plan = make_plan(self._reader, found, self._start.sources, request, known_groups)
        self._tasks = self._pool.follow(self._plan)
        spool = self.enter_context(Spool())
        self._targets = Targets(self._plan, self._scope, spool, self._pool.index_file)
        self._derivation = derive.Derivation(self._writer, self._scope, spool)
        if self._is_incremental:
            self._stored = state.with_tables(self._writer, self._stored, self._scope, self._plan.unchanged_groups)
            self._written = changes.written_places(self._plan, self._stored)

    def start_preparing_tables(self) -> None:
        """While the run reads, the writer makes the tables on a first run, or reads the lookups on a later one."""
        self._background = self.enter_context(Background(self._writer))
        if self._start.is_first:
            self._background.start(lambda: install.migrate(self._writer, self._start.schema, Patience.BRIEF))
        self._background.start(lambda: execute(self._writer, "writer_settings", self._scope))
        if self._is_incremental:
            reading = partial(dependants.stored_lookups, self._writer, self._plan, self._scope, self._stored)
            self._lookups = self._background.start(reading)
        if not self._stored.is_empty:
            self._merge = edges.Merge(self._background, self._scope, self._plan)

    def find_changed_rows(self) -> Changes:
        """The writer starts to restamp the edges. Python does what it can for later stages while PostgreSQL answers."""
        if not self._is_incremental:
            return changes.everything(self._plan, is_new=self._stored.is_empty)
        self._targets.load(self._reader, self._stored)
        with Background(self._reader) as reading:
            if self._written and not self._request.dry_run:
                restamp = reading.start(lambda: restamping(self._reader, self._plan, self._scope, self._written))
                self._background.start(lambda: self._writer.execute(restamp.result()))
            comparison = changes.Comparison(self._tasks, self._stored, self._scope, self._written)
            compared = reading.start(lambda: read_each(self._reader, comparison.queries))
            self._targets.writer.chain()
            changed = comparison.changes(compared.result())
        self._merge.start_removing(changed.gone())
        return changed

    def index_targets(self, changed: Changes) -> set[int] | None:
        """Returns the hashes of the keys that now find something else, or None if any may."""
        self._request.announce("Indexing the targets")
        if self._is_incremental:
            self._pool.start_for(*work_in(self._plan, changed.selections(self._scope)))
            self._targets.choose_patches(changed, self._written)
        return self._targets.build(self._pool.stream(Tasks.index_rows, list(self._targets.selections())))

    def add_dependants(self, changed: Changes, changed_keys: set[int] | None) -> None:
        if self._lookups:
            with Index(self._pool.index_file.fileno()) as index:
                dependants.add_dependants(changed, self._lookups.result(), index, changed_keys)
            self._lookups = None

    def scan(self, changed: Changes) -> Iterator[Output]:
        """Scans as the outputs are asked for."""
        selections = list(changed.selections(self._scope))
        expected, scanned = work_in(self._plan, selections)[0], 0
        for output in self._pool.stream(Tasks.scan_rows, selections):
            scanned += output.rows
            self._derivation.keep(output.facts)
            done = min(1, scanned / max(expected, 1))
            self._request.progress(Step(f"Scanned {scanned:,} rows ({done:.0%})", done=done))
            yield output
        self._request.announce("Writing the edges")
        self._catalog_rows = history.describe_catalog(self._plan.estate)  # The writer is still busy.

    def write_edges(self, outputs: Iterable[Output], changed: Changes) -> Summary:
        found, stored = self._start.survey, self._stored
        kept = [name for name in stored.kept_tables if name not in found.tables]
        if stored.is_empty or work_in(self._plan, changed.selections(self._scope))[0] > ROWS_WORTH_WAITING:
            self._background.wait()
        if stored.is_empty:
            written = edges.fill(self._writer, self._scope, outputs, is_new=self._start.is_first)
        elif self._is_incremental:
            written = self._merge.changed_rows(outputs)
        else:
            written = self._merge.every_row(outputs, kept)
        total = self._total()
        by_type = {name: total[name] for name in self._request.settings.types}
        edges.analyze(self._writer, self._scope, written, sum(by_type.values()))
        return Summary(
            rows=total["rows"],
            edges=sum(by_type.values()),
            by_type=by_type,
            added=written.added,
            removed=written.removed,
            unjoined=total["unjoined"],
            unjoined_accounts=total["unjoined_accounts"],
            unresolved=total["unresolved"],
            cells_too_large=total["cells_too_large"],
            rows_without_id=sum(sync.rows_without_id for syncs in found.syncs.values() for sync in syncs),
            unreadable_tables=[name for name, table in found.tables.items() if not table.readable],
            ignored_views=self._start.ignored_views,
            kept_tables=kept,
            dry_run=self._request.dry_run,
        )

    def _total(self) -> Counter[str]:
        """What all the rows in the run's scope add to its summary."""
        if not (self._follows_last_run and self._stored.summary):
            return counts.total(execute(self._writer, "stored_counts", self._scope))
        total = counts.in_summary(self._stored.summary)
        total.update(counts.total(execute(self._writer, "changed_counts", self._scope)))
        return total

    def record_history(self, summary: Summary, changed: Changes) -> None:
        """From here on the run writes to tables that all shards share, so they take turns."""
        request, start, scope = self._request, self._start, self._scope
        lock_finishing(self._writer, start.schema)
        bookkeeping.record_tables(self._writer, scope, start.survey, self._plan, start.sources, self._stored)
        self._run_id = record_success(self._writer, request, summary)
        self._pass_id = history.update(
            self._writer,
            self._reader,
            self._run_id,
            self._plan,
            scope,
            self._catalog_rows,
            filled=self._stored.is_empty,
            may_repeat=not self._is_incremental or any(group for _, group in changed.tables_and_groups()),
            code=request.code_fingerprint,
        )

    def derive(self, changed: Changes) -> None:
        start, touched = self._start, changed.tables_and_groups()
        derive.record_inputs(self._writer, start.survey.tables, start.sources, self._request.settings.skip_columns)
        described = facts.Changes(
            self._pass_id,
            tables=frozenset(name for name, _ in touched),
            groups=frozenset(group for _, group in touched),
            is_everything=not self._follows_last_run,
            catalog=self._plan.estate.catalog,
        )
        outdated = changed.with_outdated_facts() if self._is_incremental else None
        self._derivation.write(described, outdated, is_new=start.is_first)

    def record_state(self, summary: Summary) -> Summary:
        """Notes what the next run needs in order to do less."""
        self._targets.store(self._writer)
        bookkeeping.record_surveys(self._writer, self._scope, self._plan, self._stored)
        bookkeeping.record_slots(
            self._writer, self._scope, self._run_id, self._plan, self._start.fingerprints, self._stored
        )
        summary = replace(summary, seconds=self._request.seconds())
        record_duration(self._writer, self._run_id, summary.seconds)
        return summary
