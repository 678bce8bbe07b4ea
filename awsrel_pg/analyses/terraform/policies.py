"""Which of the policy statements that name a resource are still there once a plan is applied."""

from awsrel_pg.analyses.terraform.catalog import Part
from awsrel_pg.analyses.terraform.plan_file import Values
from awsrel_pg.analyses.terraform.references import Spellings, Text, leaves
from awsrel_pg.analyses.terraform.subjects import Subject

# Beside those with `policy` in their name. The first is an organisation's policy, and the others a Lambda permission's.
_POLICY_ATTRIBUTES = ("content", "principal", "source_arn")


def statements_left(statements: list[str], named: Subject, identifier: str, changes: list[Subject]) -> list[str]:
    """`statements` are worded as in awsrel_policy_hops, and `changes` are those to the resource that holds them."""
    if named.comes_back:  # The ARN works again, except that AWS ties a principal to the role or user that had it.
        statements = [statement for statement in statements if statement.startswith(("Principal", "NotPrincipal"))]
    spellings = Spellings.of([identifier, identifier.rpartition("/")[2]] if ":ec2:" in identifier else [identifier])
    for subject in changes:
        if subject.action not in ("delete", "replace", "update") or not _names(subject.change.before, spellings):
            continue
        if subject.action == "delete" or not _names(subject.change.after, spellings):
            statements = [statement for statement in statements if not _sets(subject, statement)]
    return statements


def _names(values: Values, spellings: Spellings) -> bool:
    policies = {name: value for name, value in values.items() if "polic" in name or name in _POLICY_ATTRIBUTES}
    return bool(spellings.exact_in(Text(path, leaf) for path, leaf in leaves(policies) if isinstance(leaf, str)))


def _sets(subject: Subject, statement: str) -> bool:
    """A role can have many inline policies, and a function many permissions, each of which is a part of its own."""
    before = subject.change.before
    if isinstance(subject.kind, Part) and before.get("statement_id"):
        return statement.endswith(f" of statement {before['statement_id']}")
    if isinstance(subject.kind, Part) and before.get("name"):
        return statement.endswith(f" in policy {before['name']}")
    return " in policy " not in statement or "inline_policy" in before or "content" in before
