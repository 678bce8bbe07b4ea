"""The options and words that who-can, can and shared have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from awsrel_pg.cli.terminal import Phrase, Span
from awsrel_pg.questions.naming import local_part

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Row

ACTION_HELP = "An action such as s3:GetObject, a pattern such as 's3:Get*', or read, write or admin."
ACTIONS_SHOWN = 3
# What is in a baseline's key besides who and what, so that access that has changed is a new finding.
ACCESS_KEY = ("actions", "conditional_actions", "conditions", "via", "unread_tables")

ViaRolesOption = Annotated[bool, typer.Option("--via-roles", help="Add the access that assuming roles gives.")]

_COLOURS = {"allowed": "green", "conditional": "yellow", "unknown": "yellow", "denied": "red"}
_OWN_POLICIES = {
    "resource": "its policy",
    "trust": "its trust policy",
    "acl": "its ACL",
    "object_acl": "an object's ACL",
    "share": "its sharing settings",
}


def verdict(row: "Row") -> Phrase:
    return Span(row["verdict"], _COLOURS[row["verdict"]])


def some_actions(actions: Sequence[str]) -> str:
    more = len(actions) - ACTIONS_SHOWN
    return ", ".join(actions[:ACTIONS_SHOWN]) + (f" and {more} more" if more > 0 else "")


def action_lines(row: "Row") -> list[str]:
    always, sometimes = row["actions"], row["conditional_actions"]
    if always and sometimes:
        return [some_actions(always), f"on a condition: {some_actions(sometimes)}"]
    return [some_actions(always or sometimes)]


def chain(row: "Row") -> str | None:
    return "by assuming " + ", then ".join(row["via"]) if row["via"] else None


def statement(source: "Row", resource_arn: str) -> str:
    """One of a row's `statements`, in words."""
    kind, policy, holder = source["kind"], source["policy"], source["holder"]
    if kind in _OWN_POLICIES:
        is_its_own = resource_arn == holder or resource_arn.startswith(f"{holder}/") or not holder.startswith("arn:")
        words = _OWN_POLICIES[kind].replace("its", "the resource's" if is_its_own else f"{local_part(holder)}'s")
        words += "" if policy == holder else f" {policy}"
    elif kind == "grant":
        words = f"grant {policy}"
    else:
        words = f"{kind.replace('managed', 'policy').replace('inline', 'inline policy')} {policy.rpartition('/')[2]}"
        words += f" of {local_part(holder)}" if ":group/" in holder else ""
    if source["effect"] == "Unknown":
        return f"{words}, which could not be read"
    if kind not in ("grant", "share"):
        words += f", statement {source['statement']}"
    if "fails" in source:
        return f"{words}, would allow it, but this does not hold: {source['fails']}"
    return f"{'allowed' if source['effect'] == 'Allow' else 'denied'} by {words}"
