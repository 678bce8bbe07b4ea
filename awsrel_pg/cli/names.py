"""Naming resources and fields at the terminal, as a person would."""

from typing import TYPE_CHECKING

from awsrel_pg.cli.terminal import Phrase, Span
from awsrel_pg.questions.link_words import link_words
from awsrel_pg.questions.naming import name_and_id, type_name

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


def field(row: "Row") -> str:
    """The field in which the row's own resource holds a reference."""
    return link_words(row, row["table"])
