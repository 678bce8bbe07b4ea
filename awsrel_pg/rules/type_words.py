"""The words for a type of resource, which --table and --kind both take."""

import re
from collections.abc import Iterable

from awsrel_pg.questions.naming import singular, type_name


def full_names(table: str) -> set[str]:
    """A table's own name, with or without `aws_`, and the name of its type, each in the singular and the plural."""
    short, called = table.removeprefix("aws_"), type_name(table)
    return set(map(_letters, [table, short, singular(short), called, f"{called}s"]))


def short_names(table: str) -> set[str]:
    """The last words of a table's name, such as "roles" or "role". Several tables may share one."""
    words = table.split("_")[1:]
    endings = ["_".join(words[start:]) for start in range(1, len(words))]
    return set(map(_letters, [*endings, *map(singular, endings)]))


def tables_named(word: str, tables: Iterable[str]) -> list[str]:
    """The tables that a word names, for the commands that have no database in which to call awsrel_tables_named."""
    tables = list(tables)
    by_full_name = [table for table in tables if _letters(word) in full_names(table)]
    return by_full_name or [table for table in tables if _letters(word) in short_names(table)]


def _letters(word: str) -> str:
    return re.sub(r"[^a-z0-9]", "", word.lower())
