"""The facts behind implied links. sql/functions/questions/33_implied_links.sql joins them when a question is asked."""

from awsrel_pg.analyses.facts import Analysis, FactTable, Reader

REFERENCES = FactTable(
    "awsrel_implied_references",
    ("rule", "field", "key", "other_key", "named", "tables", "account", "region", "is_public"),
)
TARGETS = FactTable("awsrel_implied_targets", ("key", "region"))


def _readers() -> list[Reader]:
    from awsrel_pg.analyses.implied.readers import readers

    return readers()


ANALYSIS = Analysis("implied", (REFERENCES, TARGETS), _readers, questions=("impact", "needs"))
