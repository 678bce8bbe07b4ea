"""What a Terraform plan would break outside itself."""

import json
from dataclasses import dataclass, field, replace

from awsrel_pg.analyses.terraform.lookups import Lookup, Place
from awsrel_pg.analyses.terraform.outcome import Outcome, neighbours_wanted
from awsrel_pg.analyses.terraform.plan_file import PlanSource, read_plan
from awsrel_pg.analyses.terraform.policies import statements_left
from awsrel_pg.analyses.terraform.subjects import Subject, find_subjects
from awsrel_pg.analyses.terraform.unchecked import list_unchecked
from awsrel_pg.questions.session import Answer, Row, session
from awsrel_pg.text import some

PLAN_COLUMNS = ["address", "deposed", "action", "temporary", "certain"]


@dataclass(frozen=True)
class PlanImpact(Answer):
    resources: list[Row] = field(default_factory=list)  # What goes and was found in the graph.
    policies: list[Row] = field(default_factory=list)  # What does not depend on those, but names one in a policy.
    unchecked: list[Row] = field(default_factory=list)  # What could not be checked, and why.
    accepted: int = 0  # How many rows and unchecked entries a baseline has left out.

    @property
    def passes(self) -> bool:
        """Whether `--check` would pass."""
        has_gaps = self.truncated or any(entry["fails_check"] for entry in self.unchecked)
        return not has_gaps and not any(map(fails_check, self.rows))


def fails_check(row: Row) -> bool:
    return bool(row["effect"] != "degraded")


def plan(
    plan: PlanSource,
    dsn: str = "",
    *,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
    depth: int | None = None,
    limit: int | None = None,
) -> PlanImpact:
    """What depends on the resources that a plan deletes or replaces, and is not itself dealt with by the plan.

    `plan` is the output of `terraform show -json`: its path, a binary file, or the parsed object. `account` and
    `region` say where its resources are, for those whose place the plan does not show.
    """
    parsed = read_plan(plan)
    with session(dsn, schema) as opened:

        def match(tries: list[tuple[Lookup, ...]]) -> list[Row]:
            numbered = [[one._asdict() | {"number": number} for one in each] for number, each in enumerate(tries)]
            return opened.rows("awsrel_plan_matches", lookups=_json(numbered), sync_group=sync_group)

        subjects = find_subjects(parsed, Place(account, region), match)
        if account or region:
            opened.connection.execute("select awsrel_require_place(%s, %s, %s)", [account, region, sync_group])
        links = opened.rows("awsrel_plan_links", resources=_json(neighbours_wanted(subjects)), sync_group=sync_group)
        outcome = Outcome(parsed, subjects, links)
        doubts = [row["doubt"] for row in opened.rows("awsrel_plan_doubts", sync_group=sync_group)]
        row_counts: dict[str, int] = dict(
            opened.connection.execute("select table_name, row_count from awsrel_tables where readable").fetchall()
        )
        answer = opened.ask(
            "awsrel_plan_effects",
            starts=_json([node for start in outcome.starts.values() for node in start.nodes]),
            gone=_json(list(outcome.gone)),
            removed=_json(list(outcome.removed)),
            max_depth=depth,
            max_rows=limit,
            sync_group=sync_group,
        )

    resources = {key: _resource(start.subject, start.nodes[0]) for key, start in outcome.starts.items()}
    found = [_with_cause(row, resources[row["start_id"]], outcome) for row in answer]
    rows = [row for row in found if row["effect"] != "named_in_policy"]
    policies = _policies_left(found[len(rows) :], rows, outcome)
    answer = replace(
        answer, rows=rows, columns=PLAN_COLUMNS + answer.columns, notes=answer.notes + _notes(outcome, policies)
    )
    unchecked = list_unchecked(parsed, subjects, outcome, doubts, row_counts)
    return PlanImpact(**vars(answer), resources=list(resources.values()), policies=policies, unchecked=unchecked)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _resource(subject: Subject, node: Row) -> Row:
    is_own = node["key"] == subject.key  # If not, AWS deletes it along with the subject.
    return {
        "address": subject.change.address,
        "deposed": subject.change.deposed is not None,
        "action": subject.action,
        "temporary": is_own and subject.comes_back,
        "table": node["table_name"],
        **{column: node[column] for column in ("cq_id", "identifier", "name", "account_id", "region", "missing")},
        "id": node["key"],
    }


def _with_cause(row: Row, start: Row, outcome: Outcome) -> Row:
    return {
        "address": start["address"],
        "deposed": start["deposed"],
        "action": start["action"],
        "temporary": start["temporary"],
        "certain": start["temporary"] or (row["id"], row["parent_id"]) not in outcome.undecided,
        **row,
    }


def _policies_left(policies: list[Row], dependants: list[Row], outcome: Outcome) -> list[Row]:
    listed = {(row["start_id"], row["id"]) for row in dependants}
    left = []
    for row in policies:
        named, changes = outcome.starts[row["start_id"]].subject, outcome.changes_to(row["id"])
        statements = statements_left(row["fields"], named, row["chain"][0], changes)
        if statements and (row["start_id"], row["id"]) not in listed:
            left.append(row | {"fields": statements, "temporary": False})
    return left


def _notes(outcome: Outcome, policies: list[Row]) -> list[str]:
    notes = []
    if count := sum(pair in outcome.removed or pair[0] in outcome.gone for pair in outcome.assumed):
        notes.append(
            f"{count:,} {'reference is' if count == 1 else 'references are'} known only after the apply, "
            "and taken to point at what the plan creates."
        )
    keys = [start.subject.change.address for start in outcome.starts.values() if "aws_kms_keys" in start.subject.tables]
    if keys:
        notes.append(
            f"Data that is encrypted with a deleted key is lost, even if its owner now uses another: {some(keys)}."
        )
    principals = [row["address"] for row in policies if outcome.starts[row["start_id"]].subject.comes_back]
    if principals:
        notes.append(
            "A replaced role or user loses the access that policies give it by name, until they are saved again: "
            f"{some(list(dict.fromkeys(principals)))}."
        )
    return notes
