"""The names of published tables, and the part of Go's text/template that `change_table_names` needs."""

import json
import re
from collections.abc import Callable, Iterator

from awsrel_pg.config.validation import blaming
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.schema.install import EDGE_TABLE

MAX_LENGTH = 500
MAX_NAME_BYTES = 63
RESERVED = matcher(["awsrel_*", f"{EDGE_TABLE}*", "aws_resource_adjacency"])

Value = str | int | bool
Template = Callable[[str], str]
Expression = Callable[[str], Value]

STRING = r'"(?:\\.|[^"\\])*"'
OPENING = re.compile(r"\s*\{\{-\s|\{\{")
ACTION = re.compile(rf'((?:{STRING}|[^"])*?)(?:\s-\}}\}}\s*|\}}\}})')
TOKEN = re.compile(rf"{STRING}|\||[^\s|]+")
SUPPORTED = "Templates may use .OldName, slice, printf with %s, eq, |, if, else and end."


def check_name(name: str) -> None:
    """PostgreSQL would cut a long name short without an error."""
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES or "\0" in name:
        raise Refused(f'"{name}" cannot be a name in PostgreSQL. Use 1 to {MAX_NAME_BYTES} bytes, none of them NUL.')


def renamed(old_name: str, template: str) -> str:
    with blaming(f'for "{old_name}"'):
        name = parse_template(template)(old_name)
        check_name(name)
        if RESERVED(name):
            raise Refused(f'the name "{name}" is reserved for awsrel-pg. Choose another.')
    return name


def parse_template(text: str) -> Template:
    if len(text) > MAX_LENGTH:
        raise Refused(f"the template is longer than the limit of {MAX_LENGTH} characters.")
    template, closer = _sequence(_pieces(text))
    if closer:
        raise Refused(f"the template has an {closer} without an if.")
    return template


def _pieces(text: str) -> Iterator[str | list[str]]:
    """Literal text, and each action as its tokens."""
    position = 0
    while opening := OPENING.search(text, position):
        yield text[position : opening.start()]
        action = ACTION.match(text, opening.end())
        if not action:
            raise Refused("the template has a {{ or a quote that is not closed.")
        yield TOKEN.findall(action[1])
        position = action.end()
    yield text[position:]


def _sequence(pieces: Iterator[str | list[str]]) -> tuple[Template, str | None]:
    """Everything up to the next else or end, and which of the two it was."""
    parts: list[Expression] = []
    closer = None
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(_constant(piece))
        elif piece in (["else"], ["end"]):
            closer = piece[0]
            break
        elif piece[:1] == ["if"]:
            parts.append(_conditional(_pipeline(piece[1:]), pieces))
        else:
            parts.append(_pipeline(piece))
    return lambda name: "".join(_printed(part(name)) for part in parts), closer


def _conditional(condition: Expression, pieces: Iterator[str | list[str]]) -> Expression:
    then, closer = _sequence(pieces)
    otherwise = _constant("")
    if closer == "else":
        otherwise, closer = _sequence(pieces)
    if closer != "end":
        raise Refused("the template has an if without an end.")
    return lambda name: then(name) if condition(name) else otherwise(name)


def _pipeline(tokens: list[str]) -> Expression:
    """What comes before a pipe is the last argument of the function after it."""
    piped: list[Expression] = []
    if "|" in tokens:
        pipe = len(tokens) - 1 - tokens[::-1].index("|")
        piped, tokens = [_pipeline(tokens[:pipe])], tokens[pipe + 1 :]
    if not tokens:
        raise Refused("the template has an empty action.")
    if tokens[0] in FUNCTIONS:
        function, arguments = FUNCTIONS[tokens[0]], [*map(_operand, tokens[1:]), *piped]
        return lambda name: function([argument(name) for argument in arguments])
    operand = _operand(tokens[0])
    if piped or tokens[1:]:
        raise Refused(f"the template gives arguments to something that is not a function. {SUPPORTED}")
    return operand


def _operand(token: str) -> Expression:
    if token == ".OldName":
        return lambda name: name
    if re.fullmatch(r'0|[1-9][0-9]*|"(?:\\["\\]|[^"\\\x00-\x1f])*"', token):
        return _constant(json.loads(token))
    raise Refused(f'the template has "{token}", which is not supported. {SUPPORTED}')


def _constant(value: Value) -> Expression:
    return lambda _name: value


def _printed(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _slice(arguments: list[Value]) -> Value:
    match arguments:
        case [str(text), *bounds] if len(bounds) <= 2 and all(type(bound) is int for bound in bounds):
            encoded = text.encode()  # Go counts bytes
            start, stop = [*map(int, bounds), *(0, len(encoded))[len(bounds) :]]
            if not start <= stop <= len(encoded):
                raise Refused("the template's slice reaches past the end of the name.")
            return encoded[start:stop].decode(errors="replace")
    raise Refused("the template's slice takes a text and up to two positions.")


def _printf(arguments: list[Value]) -> Value:
    match arguments:
        case [str(layout), *texts] if all(isinstance(text, str) for text in texts):
            verbs = [verb for verb in re.findall("%.?", layout) if verb != "%%"]
            if verbs == ["%s"] * len(texts) and len(printed := layout % tuple(texts)) <= MAX_LENGTH:
                return printed
    raise Refused("the template's printf takes a short layout with one %s for each text after it, and no other verb.")


def _eq(arguments: list[Value]) -> Value:
    if len(arguments) < 2:
        raise Refused("the template's eq takes at least two values.")
    return arguments[0] in arguments[1:]


FUNCTIONS = {"slice": _slice, "printf": _printf, "eq": _eq}
