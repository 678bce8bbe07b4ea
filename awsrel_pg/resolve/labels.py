"""What to call a resource, and what people may type to find it."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from operator import add, itemgetter

from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.scanner import ScannedRow
from awsrel_pg.rules import documents
from awsrel_pg.rules.conventions import named_after
from awsrel_pg.rules.facts import Table, each

MAX_ALIAS_LENGTH = 600  # an index entry holds about 2,700 bytes

_ALSO_TYPED = ("public_ip", "public_ip_address", "domain_name")


class Labels:
    """Reads rows whose cells are `columns`: those given, and then any more that it needs."""

    def __init__(self, identity: Identity, present: Collection[str], given: Sequence[str], facts: Table) -> None:
        self._identity = identity
        own = [named_after(identity.table, present, suffix) for suffix in ("_name", "_identifier")]
        listed = [template[1:-1] for templates in facts.names.values() for template in each(templates)]
        ids = identity.id_column, "id", named_after(identity.table, present, "_id")
        named = [name for name in dict.fromkeys(("name", *own, *listed, *ids, *_ALSO_TYPED)) if name in present]
        others = [name for name in ("tags", "url") if name in present]
        self.columns = tuple(dict.fromkeys([*given, *named, *others])) if identity.is_named else tuple(given)
        places = {name: place for place, name in enumerate(self.columns)}
        self._named = [places[name] for name in named if name in places]
        self._tags, self._url = places.get("tags"), places.get("url")

    def aliases(self, rows: Sequence[ScannedRow], identifiers: Sequence[str]) -> list[list[str]]:
        """Each row's, with the best name to show first."""
        identity, cells = self._identity, [row.cells for row in rows]
        if not identity.is_named:
            return [[]] * len(rows)
        columns: list[Iterable[str | None]] = [map(itemgetter(place), cells) for place in self._named]
        if self._tags:
            columns.insert(0, map(_name_tag, map(itemgetter(self._tags), cells)))
        columns += identifiers, [_last_segment(row.arn) for row in rows]
        if self._url:
            columns.append(map(itemgetter(self._url), cells))
        found: Iterable[tuple[str | None, ...]] = zip(*columns, strict=True)
        for _, hosts in identity.names(cells):
            found = map(add, found, map(tuple, hosts))
        return [
            [name for name in dict.fromkeys(names) if name and len(name) <= MAX_ALIAS_LENGTH and name[:4] != "arn:"]
            for names in found
        ]


def _last_segment(arn: str) -> str:
    """With what comes before it if it is only a revision, as in `worker:3`."""
    start, _, last = arn.removesuffix(":*").rpartition(":")
    if last.isdigit() and start.count(":") > 4:
        last = f"{start.rpartition(':')[2]}:{last}"
    return last.rpartition("/")[2]


def _name_tag(tags: str | None) -> str | None:
    if tags and '"Name"' in tags:
        with suppress(documents.TooLarge):
            if isinstance(parsed := documents.parse(tags), dict) and isinstance(name := parsed.get("Name"), str):
                return name.replace("\0", "")
    return None
