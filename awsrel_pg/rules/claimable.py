"""catalog/questions/claimable.toml: the dead references whose target a stranger could claim."""

from awsrel_pg.rules.facts import Fact
from awsrel_pg.rules.roles import PREFIX, like, read_questions_file


class Claimable(Fact, frozen=True, kw_only=True):
    fields: str
    targets: tuple[str, ...]


def claimable_rows() -> list[dict[str, object]]:
    """The rows of awsrel_claimable."""
    return [
        {"source_table": PREFIX + table, "fields": like([one.fields])[0], "target_table": PREFIX + target}
        for table, one in read_questions_file("claimable", dict[str, Claimable]).items()
        for target in one.targets
    ]
