"""Naming resources and fields at the terminal, as a person would."""

import re
from typing import TYPE_CHECKING

from awsrel_pg.cli.terminal import Phrase, Span
from awsrel_pg.questions.naming import name_and_id, reason, type_name

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row


def thing(row: "Row", prefix: str = "") -> Phrase:
    """A resource's type and name. A prefix such as "target_" picks other columns of the row."""
    return [Span(type_name(row[f"{prefix}table"]), "cyan"), " ", label(row, prefix)]


def label(row: "Row", prefix: str = "") -> Phrase:
    """A resource's name, and its id if that says more."""
    name, short_id = name_and_id(row[f"{prefix}identifier"], row.get(f"{prefix}name"))
    return [Span(name, "bold", whole=True), [" ", Span(f"({short_id})", whole=True)] if short_id else None]


def account(answer: "Answer", account_id: str | None) -> str:
    """An account's name and id, or only its id if the name is not known."""
    name = answer.account_names.get(account_id or "")
    return f"{name} ({account_id})" if name else account_id or ""


def located(answer: "Answer", row: "Row", beside: "Row | None" = None) -> Phrase:
    """A resource, with its account and region where they are not those of the resource beside it."""
    place = []
    if row["account_id"] and not (beside and beside["account_id"] == row["account_id"]):
        place.append(account(answer, row["account_id"]))
    if row["region"] and not (beside and beside["region"] == row["region"]):
        place.append(row["region"])
    return [
        thing(row),
        Span(f" in {', '.join(place)}", "dim") if place else None,
        Span(" [gone or not synced]", "red") if row.get("missing") else None,
    ]


def field(row: "Row", holder_table: str | None = None) -> str:
    """The field that makes a link. The row's own resource holds the reference, unless another table is named."""
    text = reason(holder_table or row["table"], row["source_table"], row["source_column"])
    if row["source_column"] == "_cq_parent_id":
        text = "belongs to it"
    # The same field is often repeated, as in each version of a function, and then is not worth a mention.
    if others := len(set(map(_last_word, row.get("fields") or [text]))) - 1:
        text += f" and {others} other field{'s' * (others > 1)}"
    return text + (f" ({row['meaning']})" if row.get("meaning") in ("mention", "record") else "")


def _last_word(path: str) -> str:
    return re.sub(r"[\W_]", "", path.rpartition(".")[2].lower())
