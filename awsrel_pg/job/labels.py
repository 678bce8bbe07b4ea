"""What to call a resource, and what people may type to find it."""

from collections.abc import Collection
from contextlib import suppress

from awsrel_pg.resolve.estate import Cells
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.rules import documents
from awsrel_pg.rules.conventions import named_after

MAX_ALIAS_LENGTH = 600  # an index entry holds about 2,700 bytes


class Labels:
    """Reads the `columns` that it adds to an identity's."""

    def __init__(self, identity: Identity, present: Collection[str]) -> None:
        self._identity = identity
        own = [named_after(identity.table, present, suffix) for suffix in ("_name", "_identifier")]
        wanted = ["tags", "name", *own, "id", named_after(identity.table, present, "_id"), "url"]
        self.columns = [column for column in wanted if column in present] if identity.is_target else []

    def read(self, cells: Cells, labels: Cells, arn: str, identifier: str | None) -> tuple[str | None, list[str]]:
        """The name to show, and the aliases."""
        if not self._identity.is_target:
            return None, []
        found = dict(zip(self.columns, labels, strict=True))
        url, own_id = found.pop("url", None), self._identity.own_id(cells)
        last_segment = arn.removesuffix(":*").rpartition(":")[2].rpartition("/")[2]
        shown = [_name_tag(found.pop("tags", None)), *found.values(), own_id, identifier, last_segment]
        others = [url, *(name for _, name in self._identity.names(cells))]
        aliases = [
            alias
            for alias in dict.fromkeys(shown + others)
            if alias and len(alias) <= MAX_ALIAS_LENGTH and not alias.startswith("arn:")
        ]
        return aliases[0] if aliases else None, aliases


def _name_tag(tags: str | None) -> str | None:
    if tags and '"Name"' in tags:
        with suppress(documents.TooLarge):
            if isinstance(parsed := documents.parse(tags), dict) and isinstance(name := parsed.get("Name"), str):
                return name.replace("\0", "")
    return None
