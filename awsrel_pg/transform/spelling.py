"""How CloudQuery spells a value of each type, which is what `drop_rows` compares and `_cq_id` hashes."""

import json
from base64 import b64encode
from collections.abc import Callable
from decimal import Decimal

from awsrel_pg.transform.cells import NULL, Content, read_binary, unescape


def speller(column_type: str) -> Callable[[bytes], str]:
    if column_type == "bytea":
        return lambda cell: b64encode(read_binary(cell)).decode()
    respell = _timestamp if column_type.startswith("timestamp") else RESPELLINGS.get(column_type, str)
    return lambda cell: respell(unescape(cell).decode())


def equals(column_type: str, value: str | None) -> Callable[[bytes], bool]:
    """A test of whether a cell holds the value. JSON is compared by value, since jsonb has lost its spelling."""
    if value is None:
        return lambda cell: cell == NULL
    if Content.of(column_type) is not Content.JSON:
        spell = speller(column_type)
        return lambda cell: cell != NULL and spell(cell) == value
    try:
        wanted = _json_value(value.encode())
    except (ValueError, ArithmeticError, RecursionError):
        return lambda _cell: False
    return lambda cell: cell != NULL and _json_value(unescape(cell)) == wanted


def _json_value(text: bytes) -> object:
    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)  # wrapped, or 1 would equal true

    return json.loads(text, parse_int=number, parse_float=number)


def _float(text: str) -> str:
    number = Decimal(text).normalize()
    if not number.is_finite():
        return {"Infinity": "+Inf", "-Infinity": "-Inf"}.get(text, text)
    exponent = number.adjusted()
    return f"{number:f}" if -4 <= exponent < 6 else f"{number.scaleb(-exponent):f}e{exponent:+03d}"


def _timestamp(text: str) -> str:
    return text.removesuffix("+00").replace(" ", "T") + "Z"


def _address(text: str) -> str:
    return text if "/" in text else f"{text}/{128 if ':' in text else 32}"


RESPELLINGS: dict[str, Callable[[str], str]] = {
    "boolean": lambda text: "true" if text == "t" else "false",
    "double precision": _float,
    "real": _float,
    "inet": _address,
}
