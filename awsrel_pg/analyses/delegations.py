"""The names that NS records hand to another zone. If that zone is deleted, a stranger may be able to serve the name."""

from awsrel_pg.analyses.facts import Analysis, Facts, FactTable, Reader, SyncedRow

DELEGATIONS = FactTable("awsrel_delegations", ("zone_name",))


def _read(row: SyncedRow, facts: Facts) -> None:
    if row.text("type") == "NS" and (name := row.text("name")):
        facts.add(DELEGATIONS, name)


ANALYSIS = Analysis(
    "delegations",
    (DELEGATIONS,),
    lambda: [Reader("aws_route53_hosted_zone_resource_record_sets", ("name", "type"), _read)],
)
