"""Checking plain values against a model, with messages for the person who wrote them."""

import difflib
from collections.abc import Collection
from typing import TypeVar

import msgspec

from awsrel_pg.errors import Refused

Model = TypeVar("Model", bound=msgspec.Struct)


def validated(values: object, model: type[Model], where: str) -> Model:
    """Null counts as absent, as it does for CloudQuery. An unknown key is refused."""
    if isinstance(values, dict):
        check_keys(values, model.__struct_fields__, where)
        values = {key: value for key, value in values.items() if value is not None}
    try:
        return msgspec.convert({} if values is None else values, model)
    except msgspec.ValidationError as error:
        advice = " Put quotes around it." if "got `bool`" in str(error) else ""
        raise Refused(f"{where}: {str(error).replace('`$.', '`')}.{advice}") from None


def check_keys(keys: Collection[str], known: Collection[str], where: str) -> None:
    for key in keys:
        if key not in known:
            advice = suggestion(key, known) or f" The keys here are {', '.join(known)}."
            raise Refused(f'{where}: unknown key "{key}".{advice}')


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence, after a space, that offers the nearest known word; or nothing."""
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
