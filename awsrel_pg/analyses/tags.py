"""Each row's tags, as one object of text values, however its service lists them."""

from functools import lru_cache
from typing import Any

import orjson

from awsrel_pg.analyses.facts import Analysis, Facts, FactTable, Reader, SyncedRow

TAGS = FactTable("awsrel_detail_tags", ("tags",))

_KEY_AND_VALUE = (("Key", "Value"), ("TagKey", "TagValue"), ("key", "value"))


def _read_tags(row: SyncedRow, facts: Facts) -> None:
    cell = row.text("tags")
    if cell and (tags := as_object(cell)):
        facts.add(TAGS, tags)


@lru_cache(maxsize=1024)
def as_object(cell: str) -> dict[str, str]:
    tags = orjson.loads(cell) or {}
    pairs = tags.items() if isinstance(tags, dict) else map(_pair, tags)
    return {key: "" if value is None else str(value) for key, value in pairs}


def _pair(tag: Any) -> tuple[str, Any]:
    if isinstance(tag, str):  # A few services have labels, with no value.
        return tag, None
    for key, value in _KEY_AND_VALUE:
        if key in tag:
            return str(tag[key]), tag.get(value)
    raise ValueError("A tag has no key.")


ANALYSIS = Analysis("tags", (TAGS,), lambda: [Reader("aws_*", ("tags",), _read_tags, keeps_rest=True)])
