"""One call of `run`: where it goes, what it is to do, and when it began."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from awsrel_pg.job.settings import Scope, Settings, Slots
from awsrel_pg.rules.facts import Catalog
from awsrel_pg.rules.load import load_catalog

Progress = Callable[[str], None]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    dsn: str = field(repr=False)
    settings: Settings
    code_fingerprint: str
    shard: str | None
    slots: Slots
    jobs: int | None
    full: bool
    dry_run: bool
    wait: bool
    progress: Progress
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: float = field(default_factory=time.perf_counter)

    @property
    def scope(self) -> Scope:
        return Scope(self.slots, self.settings.sync_group)

    @cached_property
    def catalog(self) -> Catalog:
        """With the user's rules."""
        return load_catalog(self.settings.rules)

    def announce(self, stage: str) -> None:
        logger.info("%s.", stage, extra={"event": "stage", "seconds": self.seconds()})
        self.progress(stage)

    def seconds(self) -> float:
        return round(time.perf_counter() - self.clock, 2)

    def described(self) -> dict[str, Any]:
        """The settings, for the run's record and its log."""
        how = {"shard": self.shard, "jobs": self.jobs, "full": self.full}
        return asdict(self.settings) | {"rules": list(map(str, self.settings.rules))} | how
