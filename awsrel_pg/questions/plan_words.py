"""The sentences that the terminal, the pull request comment and the drawing all use for a plan."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from awsrel_pg.questions.effects import in_a_sentence

if TYPE_CHECKING:
    from awsrel_pg.questions.plan import PlanImpact
    from awsrel_pg.questions.session import Row

UNCERTAIN = "its new value is known only after the apply"


def verdict(answer: "PlanImpact") -> str:
    """The answer in a sentence or two. It never says that nothing is affected without saying what was not checked."""
    worst: dict[str, Row] = {}
    for row in answer:  # They come worst first.
        worst.setdefault(row["id"], row)
    matched = len({(row["address"], row["deposed"]) for row in answer.resources})
    gaps = sum(entry["fails_check"] for entry in answer.unchecked)
    if worst:
        affected = "at least " * answer.truncated + counted(len(worst), "resource")
        words = f"This plan affects {affected} that it does not deal with ({in_a_sentence(worst.values())})."
    elif answer.accepted:
        words = "The baseline accepts all that this plan was found to affect."
    elif matched:
        words = f"Nothing in the graph is left depending on the {counted(matched, 'matched resource')} that will go."
    elif gaps:
        words = "No resource that this plan deletes or replaces was found in the graph."
    else:
        words = "This plan deletes and replaces nothing in AWS that a resource could depend on."
    if cuts := sum(entry["reason"] == "part_of_lost_link" for entry in answer.unchecked):
        words += f" What relied on the connections that {counted(cuts, 'change')} will remove was not checked."
    if answer.policies:
        holders = counted(len({row["id"] for row in answer.policies}), "resource")
        words += f" The policies of {holders} still name what goes."
    return f"{counted(gaps, 'thing')} could not be checked. {words}" if gaps else words


def fate(resource: "Row") -> str:
    """What happens to a resource that goes."""
    if resource["temporary"]:
        return "is replaced under the same ARN, so the gap is temporary"
    if resource["deposed"]:
        return "has a deposed object, which is deleted"
    return "is replaced" if resource["action"] == "replace" else "is deleted"


def sync_age(answer: "PlanImpact") -> str:
    if answer.synced_at is None:
        return "The time of the sync is not known."
    minutes = max(0, int((datetime.now(UTC) - answer.synced_at).total_seconds() // 60))
    count, unit = (minutes, "minute") if minutes < 120 else (minutes // 60, "hour")
    age = counted(count, unit) if minutes < 48 * 60 else counted(count // 24, "day")
    return f"The sync is {age} old, and what began to use a resource since then is not seen."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
