"""What a run is asked to do."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from awsrel_pg.db.locks import SLOT_COUNT
from awsrel_pg.errors import Refused
from awsrel_pg.resolve.references import TYPES
from awsrel_pg.text import comma_separated


class Slots(NamedTuple):
    """The rows whose `_cq_id` starts with a byte in this range. Ids are hashes, so ranges hold equal shares."""

    first: int = 0
    last: int = SLOT_COUNT - 1

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def share(self) -> float:
        return self.size / SLOT_COUNT

    @property
    def ids(self) -> tuple[UUID, UUID]:
        return UUID(int=self.first << 120), UUID(int=((self.last + 1) << 120) - 1)

    def split(self, parts: int) -> list["Slots"]:
        parts = min(parts, self.size)
        starts = [self.first + self.size * part // parts for part in range(parts + 1)]
        return [Slots(start, following - 1) for start, following in pairwise(starts)]


class Scope(NamedTuple):
    """The rows whose edges one run may write."""

    slots: Slots
    sync_group: str | None  # None for every group.

    @property
    def parameters(self) -> dict[str, object]:
        """What the run's queries need to keep to these rows."""
        first_id, last_id = self.slots.ids
        return {**self.slots._asdict(), "first_id": first_id, "last_id": last_id, "group": self.sync_group}


@dataclass(frozen=True)
class Settings:
    """Everything besides the synced rows that the edges depend on."""

    skip_tables: tuple[str, ...] = ()
    skip_columns: tuple[str, ...] = ()
    types: tuple[str, ...] = TYPES
    sync_group: str | None = None
    rules: tuple[Path, ...] = ()


def listed(values: str | Iterable[str]) -> tuple[str, ...]:
    """Values given one by one or with commas between them, in a fixed order."""
    return tuple(sorted(set(comma_separated(values)) - {""}))


def edge_types(values: str | Iterable[str] | None) -> tuple[str, ...]:
    if values is None:
        return TYPES
    wanted = {f"{value.lower().removesuffix('_reference')}_reference": value for value in listed(values)}
    for name, value in wanted.items():
        if name not in TYPES:
            near = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(name, TYPES, 1, 0.9))
            raise Refused(f'"{value}" is no type of edge.{near} The types are {", ".join(TYPES)}.')
    if not wanted:
        raise Refused("No type of edge is named, which would delete every edge. Name one, or leave out --types.")
    return tuple(name for name in TYPES if name in wanted)


def shard_slots(shard: str | None) -> Slots:
    if shard is None:
        return Slots()
    given = re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", shard)
    if not given or not 1 <= int(given[1]) <= int(given[2]) <= SLOT_COUNT:
        raise Refused(f'The shard "{shard}" must be I/N, as in 1/4, with I from 1 to N and N at most {SLOT_COUNT}.')
    return Slots().split(int(given[2]))[int(given[1]) - 1]
