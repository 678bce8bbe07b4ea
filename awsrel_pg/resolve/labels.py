"""What to call a resource, and its aliases: the ids, names and host names that people may type to find it."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from operator import add, itemgetter
from typing import TYPE_CHECKING

from awsrel_pg.resolve.estate import Cells
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.rules import documents
from awsrel_pg.rules.conventions import named_after
from awsrel_pg.rules.facts import DEFAULT_KIND, Catalog, Table, each
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.templates import Template

if TYPE_CHECKING:
    from awsrel_pg.resolve.scanner import ScannedRow

MAX_ALIAS_LENGTH = 600  # An index entry holds about 2,700 bytes.

_ALSO_TYPED = ("public_ip", "public_ip_address", "domain_name")


def computed_kinds(catalog: Catalog, table: str) -> list[str]:
    """The kinds of a table's names that are aliases, but for those that are simply a column as it stands."""
    return [
        kind
        for kind, templates in _typed_names(catalog.tables[table]).items()
        if catalog.kinds.get(kind, DEFAULT_KIND).is_caseless or not all(Template(one).whole_column for one in templates)
    ]


def _typed_names(facts: Table) -> dict[str, tuple[str, ...]]:
    return {kind: each(templates) for kind, templates in facts.names.items() if kind not in each(facts.match_only)}


class Labels:
    """Reads rows whose cells are `columns`: those given, and then any more that it needs.

    `identity` must read the table's `computed_kinds`.
    """

    def __init__(self, identity: Identity, present: Collection[str], given: Sequence[str], facts: Table) -> None:
        self._identity = identity
        own = [named_after(identity.table, present, suffix) for suffix in ("_name", "_identifier")]
        listed = [template[1:-1] for templates in _typed_names(facts).values() for template in templates]
        ids = identity.id_column, "id", named_after(identity.table, present, "_id")
        named = [name for name in dict.fromkeys(("name", *own, *listed, *ids, *_ALSO_TYPED)) if name in present]
        self._labels = list(map(Template, each(facts.label)))
        others = [name for name in ("tags", "url") if name in present]
        others += sorted({name for label in self._labels for name in label.columns if name in present})
        self.columns = tuple(dict.fromkeys([*given, *named, *others])) if identity.is_named else tuple(given)
        positions = {name: position for position, name in enumerate(self.columns)}
        self._named = [positions[name] for name in named if name in positions]
        self._tags, self._url = positions.get("tags"), positions.get("url")

    def aliases(self, rows: Sequence["ScannedRow"], identifiers: Sequence[str]) -> list[list[str]]:
        """Each row's aliases, with the best name to show first. It works column by column, for speed."""
        identity, cells = self._identity, [row.cells for row in rows]
        if not identity.is_named:
            return [[]] * len(rows)
        columns: list[Iterable[str | None]] = [map(itemgetter(position), cells) for position in self._named]
        if self._tags:
            columns.insert(0, map(_name_tag, map(itemgetter(self._tags), cells)))
        if self._labels:
            columns.insert(0, map(self._label, cells))
        columns += identifiers, [_last_segment(row.arn) for row in rows]
        if self._url:
            columns.append(map(itemgetter(self._url), cells))
        found: Iterable[tuple[str | None, ...]] = zip(*columns, strict=True)
        for _, computed in identity.names(cells):
            # A question looks a name up in lower case too, if AWS ignores its case.
            found = map(add, found, [(*names, *map(str.lower, names)) for names in computed])
        return [
            [name for name in dict.fromkeys(names) if name and len(name) <= MAX_ALIAS_LENGTH and name[:4] != "arn:"]
            for names in found
        ]

    def _label(self, cells: Cells) -> str | None:
        row = ParsedRow(dict(zip(self.columns, cells, strict=False)))
        with suppress(documents.TooLarge):
            return next(filter(None, (label.first(row) for label in self._labels)), None)
        return None


def _last_segment(arn: str) -> str:
    """The end of an ARN. If that is only a revision, it comes with what precedes it, as in `worker:3`."""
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
