"""What to call a resource, and what people may type to find it."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from awsrel_pg.resolve.estate import Cells
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.rules import documents
from awsrel_pg.rules.conventions import named_after

MAX_ALIAS_LENGTH = 600  # an index entry holds about 2,700 bytes


class Labels:
    """Reads rows whose cells are `columns`: those given, and then any more that it needs."""

    def __init__(self, identity: Identity, present: Collection[str], given: Sequence[str]) -> None:
        self._identity = identity
        own = [named_after(identity.table, present, suffix) for suffix in ("_name", "_identifier")]
        named = [name for name in ("name", *own, "id", named_after(identity.table, present, "_id")) if name in present]
        others = [name for name in ("tags", "url") if name in present]
        self.columns = tuple(dict.fromkeys([*given, *named, *others])) if identity.is_target else tuple(given)
        places = {name: place for place, name in enumerate(self.columns)}
        self._named = [places[name] for name in named if name in places]
        self._tags, self._url = places.get("tags"), places.get("url")

    def aliases(self, cells: Cells, arn: str, identifier: str | None) -> list[str]:
        """The best name to show comes first."""
        if not self._identity.is_target:
            return []
        found = [_name_tag(cells[self._tags]) if self._tags else None]
        found += map(cells.__getitem__, self._named)
        found += self._identity.own_id(cells), identifier, arn.removesuffix(":*").rpartition(":")[2].rpartition("/")[2]
        if self._url:
            found.append(cells[self._url])
        for _, host in self._identity.names(cells):
            found.append(host)
        return [one for one in dict.fromkeys(found) if one and len(one) <= MAX_ALIAS_LENGTH and one[:4] != "arn:"]


def _name_tag(tags: str | None) -> str | None:
    if tags and '"Name"' in tags:
        with suppress(documents.TooLarge):
            if isinstance(parsed := documents.parse(tags), dict) and isinstance(name := parsed.get("Name"), str):
                return name.replace("\0", "")
    return None
