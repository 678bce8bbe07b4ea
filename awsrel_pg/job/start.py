"""How a run finds things: what is stored, what is synced, and whether there is anything to do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from importlib import import_module

from awsrel_pg import globs
from awsrel_pg.db.background import Background
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.locks import Patience
from awsrel_pg.db.snapshot import SyncedTable, discover, views_like_tables
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job.read.survey import Survey, can_matter, survey
from awsrel_pg.job.request import Request
from awsrel_pg.job.settings import Settings, Slots
from awsrel_pg.job.state import Fingerprints, Stored, inputs_fingerprint, read_stored
from awsrel_pg.job.summary import Summary
from awsrel_pg.schema import install
from awsrel_pg.text import some


@dataclass(frozen=True)
class Start:
    schema: str
    survey: Survey
    sources: set[str]  # The tables to scan.
    ignored_views: list[str]
    stored: Stored
    fingerprints: Fingerprints
    is_first: bool  # Nothing is installed yet.
    is_trusted: bool  # Each stored edge is known to be what a run made of its row.

    def unchanged_summary(self, request: Request) -> Summary | None:
        """The last run's summary, if nothing has changed since."""
        last = self.stored.summary
        if not (self.is_trusted and last and self.stored.fingerprints == self.fingerprints):
            return None
        by_type = {name: last["by_type"][name] for name in request.settings.types}
        summary = replace(Summary(**last), by_type=by_type, added=0, removed=0, unchanged=True)
        return replace(summary, ignored_views=self.ignored_views, dry_run=request.dry_run, seconds=request.seconds())


def look(request: Request, writer: Connection, reader: Connection, schema: str) -> Start:
    request.announce("Looking at the tables")
    named = request.catalog.tables if request.settings.rules else ()
    tables = [table for table in discover(reader, schema) if can_matter(table, named)]
    sources = source_tables(schema, tables, request.settings)
    with Background(reader) as reading:
        surveying = reading.start(lambda: survey(reader, tables))
        if is_current := install.is_current(writer, schema):
            install.require_whole(writer, schema, install.revisions()[-1])
        for _ in _load_the_rest(request):
            if surveying.done():
                break
        found = surveying.result()

    is_first = not is_current and install.installed_revision(writer, schema) is None
    if not is_current and not is_first:  # A dry run upgrades here, where it is rolled back.
        install.migrate(writer, schema, Patience.BRIEF)
    stored = Stored() if is_first else read_stored(writer, request.scope)
    is_trusted = is_current and stored.is_intact and not request.full and not found.tables.keys() & stored.kept_tables
    fingerprints = Fingerprints(found.fingerprint, inputs_fingerprint(request.code_fingerprint, request.settings))
    if stored.fingerprints != fingerprints:
        _require_group(request, found, stored)
    views = views_like_tables(reader, schema)
    return Start(schema, found, sources, views, stored, fingerprints, is_first=is_first, is_trusted=is_trusted)


def _load_the_rest(request: Request) -> Iterator[object]:
    """Imports the code and fills the caches that an update needs, in short steps, while the survey is under way."""
    yield None
    for module in ("read.plan", "workers.tasks", "changes", "stages"):
        yield import_module(f"awsrel_pg.job.{module}")
    yield request.catalog
    for analysis in import_module("awsrel_pg.analyses").all_analyses():
        yield analysis.readers()


def source_tables(schema: str, tables: Collection[SyncedTable], settings: Settings) -> set[str]:
    """The tables to scan. Going on without them all would delete edges that are still true."""
    if not any(table.name.startswith("aws_") for table in tables):
        raise Refused(
            f'Schema "{schema}" has no aws_* table with a _cq_id. Sync first, or name the right one with --schema.'
        )
    is_skipped = globs.matcher(settings.skip_tables)
    sources = [table for table in tables if table.name.startswith("aws_") and not is_skipped(table.name)]
    if hidden := [table.name for table in sources if not table.readable]:
        raise AwsrelError(
            f"Privileges or row-level security hide {some(hidden)} from this role.\n"
            "Grant it SELECT, and BYPASSRLS where needed, or leave them out with --skip-tables."
        )
    return {table.name for table in sources}


def _require_group(request: Request, found: Survey, stored: Stored) -> None:
    """A group that has neither rows nor edges is a typing mistake. One that has only edges has been deleted."""
    wanted = request.settings.sync_group
    groups = sorted({sync.group for syncs in found.syncs.values() for sync in syncs})
    if wanted in (None, *groups) or not stored.is_empty:
        return
    # A shard can hold none of a deleted group's edges, and so asks whether the group was written before.
    if request.slots == Slots() or not stored.is_known_group:
        known = f"The groups end with: {', '.join(groups[-5:])}." if any(groups) else "The sync uses no groups."
        raise Refused(f'No row is in sync group "{wanted}". {known}')
