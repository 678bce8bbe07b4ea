"""What people call a resource and its type."""

import re
from functools import cache
from importlib.resources import files

from awsrel_pg.aws.arn import Arn

_DECORATED_NAMES = [
    re.compile(r".*Name/(.+)"),  # an Auto Scaling group
    re.compile(r"(?:app/|net/|gwy/)?([^/]+)(?:/[0-9a-f]{16})+"),  # a load balancer, a listener or a target group
    re.compile(r"(.+)-[A-Za-z0-9]{6}"),  # a secret
    re.compile(r"(.+):[0-9a-f-]{36}"),  # a subscription
    re.compile(r"(.+)\."),  # a DNS record
]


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
    local = arn.resource.removesuffix(":*") if arn else identifier
    untyped = re.sub(r"^[A-Za-z-]+[/:]", "", local) if arn else local  # Without "function:" or "subnet/".
    if not name or name.replace(".", "").isdigit():  # A bare version number names nothing.
        return untyped, None
    if name == local or _only_decorates(untyped, name):
        return name, None
    if arn and arn.service == "apigateway":  # Its ARNs are paths that end with the id.
        own_id = untyped.rpartition("/")[2]
        return name, (None if own_id == name else own_id)
    return (untyped, None) if name in untyped else (name, untyped)


def _only_decorates(untyped: str, name: str) -> bool:
    """Whether an id is only the name, or the name's first word, with what AWS adds to make it unique."""
    matches = (form.fullmatch(untyped) for form in _DECORATED_NAMES)
    return any(match and match[1] in (name, name.partition(" ")[0]) for match in matches)


def reason(table: str, source_table: str, source_column: str) -> str:
    """The field that holds a reference, with its table if that is not the holder's own."""
    return source_column if source_table == table else f"{source_table}.{source_column}"
