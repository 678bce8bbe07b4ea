"""catalog/questions/unused.toml: the kinds of resource that `unused` lists, and what can use each."""

from functools import cache

from awsrel_pg.rules.facts import Fact
from awsrel_pg.rules.roles import PREFIX, Globs, like, read_questions_file


class UnusedKind(Fact, frozen=True, kw_only=True):
    table: str
    used_by: tuple[str, ...]
    not_needed: tuple[str, ...] = ()
    exempt: Globs = ()
    stand_ins: tuple[str, ...] = ()
    used_if: Globs = ()
    caveat: str | None = None


@cache
def load_kinds() -> dict[str, UnusedKind]:
    return read_questions_file("unused", dict[str, UnusedKind])


def kind_rows() -> list[dict[str, object]]:
    """The rows of awsrel_kinds."""
    return [
        {
            "kind": name,
            "table_name": PREFIX + kind.table,
            "used_by": ["|".join(PREFIX + one for one in names.split("|")) for names in kind.used_by],
            "exempt": like(kind.exempt),
            "stand_ins": [PREFIX + table for table in kind.stand_ins],
            "used_if": like(PREFIX + field for field in kind.used_if),
            "caveat": kind.caveat,
        }
        for name, kind in load_kinds().items()
    ]
