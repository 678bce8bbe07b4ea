"""Checking plain values against a model, with messages for the person who wrote them."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from awsrel_pg.errors import Refused

Model = TypeVar("Model", bound=msgspec.Struct)


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Starts any refusal in the block with the place that caused it."""
    try:
        yield
    except Refused as error:
        raise Refused(f"{where}: {error}") from None


def validated(values: object, model: type[Model]) -> Model:
    """Null counts as absent, as it does for CloudQuery. An unknown key is refused."""
    if isinstance(values, dict):
        check_keys(values, model.__struct_fields__)
        values = {key: value for key, value in values.items() if value is not None}
    try:
        return msgspec.convert({} if values is None else values, model)
    except msgspec.ValidationError as error:
        advice = " Put quotes around it." if "got `bool`" in str(error) else ""
        raise Refused(f"{str(error).replace('`$.', '`')}.{advice}") from None


def check_keys(keys: Collection[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            advice = suggestion(key, known) or f" The keys here are {', '.join(known)}."
            raise Refused(f'unknown key "{key}".{advice}')


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence, after a space, that offers the nearest known word; or nothing."""
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
