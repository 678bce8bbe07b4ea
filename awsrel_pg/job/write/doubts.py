"""Noting when the rows were synced, and where a partial sync may have left some out."""

from collections.abc import Callable
from typing import Any

from psycopg import Cursor
from psycopg.types.json import Jsonb

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.read import sources, syncs
from awsrel_pg.job.read.plan import Plan

FEW_ROWS = 3  # A table that loses fewer than this in one place, even its last ones, has had an ordinary change.


class DoubtWriter:
    """`execute` runs a query of sql/queries/ by its name."""

    def __init__(self, execute: Callable[..., Cursor[Any]], reader: Connection, plan: Plan) -> None:
        self._reader = reader
        self._execute, self._plan, self._sources = execute, plan, sources.current_sources(plan)
        self._clean_tables: dict[str, set[str]] = {}
        self._doubts = list(sources.group_doubts(plan.sync_groups))
        for source in self._sources:
            self._clean_tables[source.name], doubts = source.judge()
            self._doubts += doubts

    def write_sources(self) -> None:
        earlier_sizes = dict(self._execute("syncs/sizes").fetchall())
        sizes = {
            source.name: sources.sync_sizes(source, earlier_sizes.get(source.name, {}), self._plan)
            for source in self._sources
        }
        for source in self._sources:
            self._doubts += sources.half_written(self._reader, source, sizes[source.name], self._plan)
        described = [
            {
                "source_name": source.name,
                "oldest_sync": min(source.refreshed.values(), default=None),
                "newest_sync": max(source.newest.values(), default=None),
                "sizes": sizes[source.name],
                "covered": source.covered(),
                "refreshed": source.refreshed,
                "clean_tables": sorted(self._clean_tables[source.name]),
            }
            for source in self._sources
        ]
        self._execute("syncs/sources", sources=Jsonb(described), has_summaries=bool(self._plan.survey.summaries))

    def write_doubts(self, *, pass_id: int, is_first: bool, is_shard: bool) -> None:
        """The rows that left the graph in this run must already be in its history."""
        ((has_losses, accounts),) = self._execute(
            "syncs/losses",
            latest=Jsonb({source.name: source.latest for source in self._sources}),
            before_history=Jsonb(sources.losses_in_earlier_sync(self._reader, self._plan) if is_first else []),
            confirmed=sorted(self._plan.sync_groups.confirmed),
            pass_id=pass_id,
            is_shard=is_shard,
            few_rows=FEW_ROWS,
        ).set_result(-1)
        if has_losses:
            self._execute(
                "syncs/loss_doubts",
                accounts=accounts,
                few_rows=FEW_ROWS,
                many_rows=syncs.MANY_ROWS,
                lost_share=syncs.LOST_SHARE,
            )
        if self._doubts or has_losses:
            stated = Jsonb([doubt._asdict() for doubt in self._doubts])
            self._execute("syncs/stated_doubts", doubts=stated, pass_id=pass_id)
