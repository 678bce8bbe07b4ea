"""What people call a resource and its type."""

import re
from functools import cache
from importlib.resources import files

from awsrel_pg.aws.arn import Arn


@cache
def type_name(table: str) -> str:
    """What one row of a table is called, such as "Lambda function"."""
    names = _type_names()
    if table in names["tables"] or not table.startswith("aws_"):
        return names["tables"].get(table, table)
    *words, last = table.removeprefix("aws_").split("_")
    return " ".join(names["words"].get(word, word) for word in [*words, singular(last)])


@cache
def _type_names() -> dict[str, dict[str, str]]:
    import tomllib

    return tomllib.loads((files("awsrel_pg") / "catalog/questions/type_names.toml").read_text(encoding="utf-8"))


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    if re.search(r"(ss|x|sh|[^a]ch|alias|bus|lens|status)es$", word):
        return word.removesuffix("es")
    return word if word.endswith(("ss", "status")) else word.removesuffix("s")


def local_part(identifier: str) -> str:
    """An ARN without its service, account and region, which are shown apart."""
    return arn.resource if (arn := Arn.parse(identifier)) else identifier


def short_name(identifier: str, name: str | None) -> str:
    """Its name, unless that is a bare version number."""
    return name if name and not name.replace(".", "").isdigit() else local_part(identifier)


def full_name(identifier: str, name: str | None) -> str:
    """Its id, with its name if that says more."""
    local = local_part(identifier)
    return f"{local} ({name})" if name and name not in local else local


def name_and_id(identifier: str, name: str | None) -> tuple[str, str | None]:
    """What to call a resource whose type is shown beside it, and its id if that says more."""
    arn = Arn.parse(identifier)
    local = arn.resource if arn else identifier
    untyped = re.sub(r"^[A-Za-z-]+[/:]", "", local) if arn else local  # such as "function:" or "subnet/"
    if name and untyped.endswith(f"Name/{name}"):  # Auto Scaling puts a random id before the name
        return name, None
    if not name or name.replace(".", "").isdigit() or name in untyped:  # a bare version number names nothing
        return (local if name == local else untyped), None
    repeats_id = name == local or name.startswith(f"{untyped.rstrip('.')} ")  # A DNS record's name has its type too.
    return name, (None if repeats_id else untyped)


def reason(table: str, source_table: str, source_column: str) -> str:
    """The field that holds a reference, with its table if that is not the holder's own."""
    return source_column if source_table == table else f"{source_table}.{source_column}"
