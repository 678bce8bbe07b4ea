"""One transform, from the config to the commit."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from awsrel_pg.config.plugins import Config
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.snapshot import discover, snapshot, until_stable
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.schema.transform_key import protect_key, read_key
from awsrel_pg.transform.names import Doubts
from awsrel_pg.transform.plan import TablePlan, check_name
from awsrel_pg.transform.planner import plan_tables
from awsrel_pg.transform.publish import publish
from awsrel_pg.transform.rekey import rekey, revealing_table
from awsrel_pg.transform.sensitive import read_sensitive
from awsrel_pg.transform.steps import ObfuscateSensitive, Step, parse_steps
from awsrel_pg.transform.summary import Summary, TableSummary
from awsrel_pg.transform.target import Target


def transform(
    config: Config,
    *,
    dsn: str,
    to_schema: str,
    schema: str | None = None,
    to_dsn: str | None = None,
    tables_json: Sequence[Path] = (),
    allow_missing: bool = False,
    dry_run: bool = False,
) -> Summary:
    """Publishes transformed copies of the synced tables in `to_schema`, in place of those published before."""
    check_name(to_schema)
    if to_dsn == "":  # as from an unset variable; libpq would choose a database itself
        raise Refused("--to-dsn is empty. Name the database to publish in, or leave the option out.")
    with config.concealing():
        transformers, unused = config.basic_transformers()
        if not transformers:
            raise Refused("The config has no basic transformer. Pass the file that holds its transformations.")
        steps = parse_steps(transformers)
        for label, step in steps.items():
            if isinstance(step, ObfuscateSensitive) and not tables_json:
                raise Refused(f"{label} needs --tables-json, the __tables.json that `cloudquery tables` writes.")
        sensitive = read_sensitive(tables_json)
        with connect(dsn) as reader, connect(dsn if to_dsn is None else to_dsn) as writer:
            job = Job(dsn, reader, resolve_schema(reader, schema), Target(writer, to_schema), steps, sensitive)
            if not dry_run:
                protect_key(reader, job.schema)
            try:
                summary = until_stable(lambda: job.attempt(Doubts(allow_missing), dry_run))
            except Refused as refusal:
                if not job.target.contents().copies:
                    raise
                raise Refused(f'{refusal}\nThe old copy is still published in "{to_schema}".') from None
    warnings = [*(f'No destination names the transformer "{name}", so it is not applied.' for name in unused)]
    return replace(summary, warnings=[config.conceal(warning) for warning in (*warnings, *summary.warnings)])


@dataclass(frozen=True)
class Job:
    dsn: str
    reader: Connection
    schema: str
    target: Target
    steps: Mapping[str, Step]
    sensitive: Mapping[str, list[str]]

    def attempt(self, doubts: Doubts, dry_run: bool) -> Summary:
        with snapshot(self.reader):
            self._check_target_is_not_source()
            tables = self._plan(doubts)
            # Ids stay re-keyed while the config does, even if the table that called for it empties.
            rekeyed = bool(self.target.rekeyed_under(self._settings) or revealing_table(self.reader, tables))
            if rekeyed:
                rekey(tables, b"" if dry_run else self._secret_key())
            if dry_run:
                dropped = sorted(self.target.contents().copies.keys() - {table.name for table in tables})
                return Summary([TableSummary.of(table, None) for table in tables], dropped, rekeyed, doubts.warnings)
            written = publish(self.reader, self.target, tables, self._settings, rekeyed)
        summaries = [TableSummary.of(table, written.rows[table.name]) for table in tables]
        return Summary(summaries, written.dropped, rekeyed, [*doubts.warnings, *doubts.unmet.values()])

    @property
    def _settings(self) -> bytes:
        """Everything, besides the rows, that decides what the copy shows."""
        marked = {table: columns for table, columns in self.sensitive.items() if columns}
        return msgspec.json.encode([self.schema, list(self.steps.values()), marked], order="sorted")

    def _plan(self, doubts: Doubts) -> list[TablePlan]:
        sources = discover(self.reader, self.schema)
        if not sources:
            raise Refused(f'No table in "{self.schema}" has a _cq_id. Name the schema of the sync with --schema.')
        for source in sources:
            if not source.readable:
                raise AwsrelError(f"This role may not read every row of {source.name}. Grant it SELECT on them all.")
        return plan_tables(sources, self.steps, self.sensitive, doubts, datetime.now(UTC))

    def _check_target_is_not_source(self) -> None:
        """Two connection strings can lead to one database. Only then do they share an advisory lock."""
        if self.target.schema == self.schema:
            lock, token = "select pg_catalog.pg_try_advisory_xact_lock(%s::bigint)", [secrets.randbits(63)]
            self.reader.execute(lock, token)
            if self.target.writer.execute(lock, token).fetchone() != (True,):
                raise Refused(f'"{self.schema}" holds the synced tables. Give --to-schema another name.')

    def _secret_key(self) -> bytes:
        with connect(self.dsn) as source:  # the reader's transaction cannot write
            return read_key(source, self.schema)
