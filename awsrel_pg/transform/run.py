"""One transform, from the config to the commit."""

import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec

from awsrel_pg.config.plugins import Config, Transformer
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.snapshot import SyncedTable, discover, snapshot, until_stable
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.globs import matcher
from awsrel_pg.questions.session import listed
from awsrel_pg.schema.transform_key import protect_key, read_key
from awsrel_pg.transform import advice, hashes
from awsrel_pg.transform.families import Pass
from awsrel_pg.transform.plan import Column, TablePlan, TableSummary
from awsrel_pg.transform.planner import Checks, Planner
from awsrel_pg.transform.publish import Publication, Replacement, publish, rehearse
from awsrel_pg.transform.repeats import Repeats
from awsrel_pg.transform.sensitive import Sensitive, built_in, read_sensitive
from awsrel_pg.transform.sinks import Sink, Spool, check_key
from awsrel_pg.transform.steps import ObfuscateSensitive, Step, parse_steps
from awsrel_pg.transform.table_names import check_name
from awsrel_pg.transform.tables import Selection, choose, find_parents, start_plans
from awsrel_pg.transform.target import Target


@dataclass(frozen=True)
class Summary:
    """What a transform did, or would do."""

    tables: list[TableSummary]
    dropped: list[str]  # Earlier copies that the config no longer yields.
    rekeyed: bool
    warnings: list[str]
    left_out: list[str]  # Synced tables that the earlier copy lacked.
    emptied: list[str]  # Earlier copies whose synced tables are absent.


def transform(
    config: Config,
    *,
    dsn: str,
    to_schema: str,
    schema: str | None = None,
    to_dsn: str | None = None,
    tables: Sequence[str] = (),
    skip_tables: Sequence[str] = (),
    accept_new_tables: bool = False,
    tables_json: Sequence[Path] = (),
    allow_missing: bool = False,
    allow_repeats: Sequence[str] = (),
    like_cloudquery: bool = False,
    dry_run: bool = False,
) -> Summary:
    """Publishes transformed copies of the synced tables in `to_schema`, in place of those published before."""
    check_name(to_schema)
    if to_dsn == "":  # An unset variable gives this, and libpq would choose a database itself.
        raise Refused("--to-dsn is empty. Name the database to publish in, or leave the option out.")
    checks = Checks(like_cloudquery, allow_missing)
    with config.concealing():
        transformers = _transformers(config, checks)
        steps = parse_steps(transformers)
        request = Request(
            steps=steps,
            indent=transformers[-1].indent,
            sensitive=_sensitive(steps, tables_json, like_cloudquery),
            selection=Selection(listed(tables) or (), listed(skip_tables) or (), accept_new_tables),
            may_repeat=_place_matcher(listed(allow_repeats) or ()),
            checks=checks,
            is_dry_run=dry_run,
            holds_rows_back=to_dsn is not None and not like_cloudquery,
        )
        with connect(dsn) as reader, connect(dsn if to_dsn is None else to_dsn) as writer:
            run = Run(request, dsn, reader, resolve_schema(reader, schema), Target(writer, to_schema))
            try:
                summary = run.to_the_end()
            except Refused as refusal:
                if not run.target.copies():
                    raise
                raise Refused(f'{refusal}\nThe old copy is still published in "{to_schema}".') from None
    by_name = sorted(summary.tables, key=lambda table: table.table)
    return replace(summary, tables=by_name, warnings=list(map(config.conceal, summary.warnings)))


@dataclass(frozen=True)
class Request:
    steps: Mapping[str, Step]  # By label.
    indent: int  # That of the config's own steps, for those that a refusal suggests.
    sensitive: Sensitive
    selection: Selection
    may_repeat: Callable[[TablePlan, Column], bool]
    checks: Checks
    is_dry_run: bool
    holds_rows_back: bool  # Nothing is sent to another database before every row has passed the checks.


@dataclass
class Run:
    request: Request
    dsn: str
    reader: Connection
    schema: str
    target: Target
    digest: hashes.Digest = hashes.unsalted

    def to_the_end(self) -> Summary:
        if not self.request.is_dry_run:
            protect_key(self.reader, self.schema)
        return until_stable(self._attempt)

    def _attempt(self) -> Summary:
        request = self.request
        checks = replace(request.checks, warnings=list(request.checks.warnings), unmet={})
        with snapshot(self.reader):
            sources = self._discover()
            names = [source.name for source in sources]
            choice = choose(request.selection, names, self.target.copies(), list(request.steps.values()), checks)
            parents = {} if checks.like_cloudquery else find_parents(self.reader, sources)

            plan = partial(self._plan, sources, choice.published, parents)
            tables = plan(request.steps, checks)
            _require_readable(tables)
            rekeyed = self._key_the_hashes(tables)

            rows = Pass(self.reader, tables, checks, request.may_repeat)
            published = [table for table in tables if table.is_published]
            publication = Publication(published, choice.absent, self._settings, rekeyed, checks.like_cloudquery)
            try:
                replacement = self._deliver(publication, partial(_run_to_a_clean_end, rows))
            except _Repeated:
                raise advice.refusal(rows.repeats, tables, partial(self._repeats_with, plan), request.indent) from None

        if choice.new:
            checks.warn(
                f"These tables are left out, because the earlier copy lacked them: {', '.join(choice.new)}. "
                "See that the config covers them and pass --accept-new-tables, or name them in --skip-tables."
            )
        summaries = [TableSummary.of(table, rows.row_counts[table]) for table in published]
        return Summary(summaries, replacement.dropped, rekeyed, checks.warnings, choice.new, replacement.emptied)

    def _discover(self) -> list[SyncedTable]:
        if self.target.schema == self.schema:
            # Two connection strings can lead to one database. Only then do they share an advisory lock.
            lock, token = "select pg_catalog.pg_try_advisory_xact_lock(%s::bigint)", [secrets.randbits(63)]
            self.reader.execute(lock, token)
            if self.target.writer.execute(lock, token).fetchone() != (True,):
                raise Refused(f'"{self.schema}" holds the synced tables. Give --to-schema another name.')
        if sources := discover(self.reader, self.schema):
            return sources
        raise Refused(f'No table in "{self.schema}" has a _cq_id. Name the schema of the sync with --schema.')

    def _plan(
        self,
        sources: Sequence[SyncedTable],
        published: set[str],
        parents: Mapping[str, str],
        steps: Mapping[str, Step],
        checks: Checks,
    ) -> list[TablePlan]:
        tables, others = start_plans(sources, published, parents)
        # The digest is looked up late, so that a config that the planner refuses makes no key.
        planner = Planner(self.request.sensitive, lambda value: self.digest(value), checks, datetime.now(UTC))
        planner.plan(steps, tables, others)
        return tables

    def _key_the_hashes(self, tables: Sequence[TablePlan]) -> bool:
        """Keys the markers and, if they would give something away, the ids. Returns whether it did the latter."""
        steps = self.request.steps.values()
        keys_markers = not self.request.checks.like_cloudquery and any(getattr(s, "include_sha", False) for s in steps)
        # Ids stay re-keyed while the settings do, even if the table that called for it empties.
        rekeyed = self.target.rekeyed_under(self._settings) or hashes.ids_reveal_a_secret(self.reader, tables)
        key = b""
        if (keys_markers or rekeyed) and not self.request.is_dry_run:
            with connect(self.dsn) as source:  # The reader's transaction cannot write.
                key = read_key(source, self.schema)
        if keys_markers:
            self.digest = hashes.keyed(key)
        if rekeyed:
            hashes.rekey(tables, key)
        return rekeyed

    def _deliver(self, publication: Publication, fill: Callable[[Sink], None]) -> Replacement:
        if self.request.is_dry_run:
            replacement = rehearse(self.target, publication)
            fill(check_key)
            return replacement
        if self.request.holds_rows_back:
            with tempfile.TemporaryFile() as file:
                spool = Spool(file)
                fill(spool.sink)
                return publish(self.target, publication, spool.replay)
        return publish(self.target, publication, fill)

    def _repeats_with(
        self, plan: Callable[[Mapping[str, Step], Checks], list[TablePlan]], more_steps: Mapping[str, Step]
    ) -> Repeats:
        checks = Checks(self.request.checks.like_cloudquery, self.request.checks.allow_missing)
        rows = Pass(self.reader, plan({**self.request.steps, **more_steps}, checks), checks, self.request.may_repeat)
        rows.run(check_key)
        return rows.repeats

    @property
    def _settings(self) -> bytes:
        """Everything, besides the rows, that decides what the copy shows."""
        request, selection = self.request, self.request.selection
        marked = {table: columns for table, columns in request.sensitive.marked.items() if columns}
        settings: list[object] = [self.schema, list(request.steps.values()), marked]
        if selection.tables or selection.skip_tables:
            settings += [sorted(selection.tables), sorted(selection.skip_tables)]
        if not request.checks.like_cloudquery:
            settings.append(request.sensitive.built_in)
        return msgspec.json.encode(settings, order="sorted")


class _Repeated(Exception):
    """Rolls the copy back, so that the target is not kept locked while the refusal is worked out."""


def _run_to_a_clean_end(rows: Pass, sink: Sink) -> None:
    rows.run(sink)
    if rows.repeats:
        raise _Repeated


def _require_readable(tables: Sequence[TablePlan]) -> None:
    for table in tables:
        if not table.source.readable:
            advice = "or pass --skip-tables" if table.is_published else "because its child tables are published"
            raise AwsrelError(
                f"This role may not read every row of {table.source.name}. Grant it SELECT on them all, {advice}."
            )


def _transformers(config: Config, checks: Checks) -> list[Transformer]:
    transformers, unused = config.basic_transformers()
    if not transformers:
        raise Refused("The config has no basic transformer. Pass the file that holds its transformations.")
    for name in unused:
        checks.refuse_or_warn(f'No destination names the transformer "{name}", so it is not applied.')
    for transformer in [] if checks.like_cloudquery else transformers:
        for placeholder in transformer.empty_placeholders:
            checks.refuse_or_warn(f'{transformer.place}: {placeholder} gives no value in "{transformer.name}".')
        if not transformer.transformations:
            checks.refuse_or_warn(f'{transformer.place}: "{transformer.name}" has no steps, so it hides nothing.')
    return transformers


def _sensitive(steps: Mapping[str, Step], tables_json: Sequence[Path], like_cloudquery: bool) -> Sensitive:
    labels = [label for label, step in steps.items() if isinstance(step, ObfuscateSensitive)]
    if labels and like_cloudquery and not tables_json:
        raise Refused(f"{labels[0]} needs --tables-json with --like-cloudquery. `cloudquery tables` writes that file.")
    return Sensitive(read_sensitive(tables_json), built_in() if labels and not like_cloudquery else {})


def _place_matcher(places: Sequence[str]) -> Callable[[TablePlan, Column], bool]:
    """Tests a column against --allow-repeats, which may name it as it was synced or as it is published."""
    for place in places:
        if "." not in place:
            raise Refused(f'--allow-repeats takes TABLE.COLUMN, not "{place}". Either part may have a * in it.')
    exact, matches = set(places), matcher(place for place in places if "*" in place)

    def may_repeat(table: TablePlan, column: Column) -> bool:
        names = {f"{table.name}.{column.name}", f"{table.source.name}.{column.origin}"}
        return not exact.isdisjoint(names) or any(map(matches, names))

    return may_repeat
