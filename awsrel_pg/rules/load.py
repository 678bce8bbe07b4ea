"""Loading the catalog: generated facts, then the hand-written files, then the user's own."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from awsrel_pg.errors import Refused
from awsrel_pg.rules.check import faults
from awsrel_pg.rules.facts import Catalog, Kind, Option, Table

MAX_FILE_BYTES = 1 << 20

Document = dict[str, Any]
T = TypeVar("T")


def load_catalog(rule_files: Sequence[Path] = ()) -> Catalog:
    """The built-in catalog with the user's files on top. A bad file is refused with its place and the reason."""
    if not rule_files:
        return _built_in_catalog()
    document = _built_in()
    own = [(path, _secret_by_default(_parse(str(path), read_rule_file(path)))) for path in rule_files]
    for _, addition in own:
        document = _merge(document, addition)
    catalog = _convert(document, Catalog, "The rule files")
    for path, addition in own:
        for fault in faults(msgspec.convert(addition, Catalog), catalog):
            raise Refused(f"{path}: {fault}")
    return catalog


def read_rule_file(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read the rule file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refused(f"{path} is not UTF-8. Save it as UTF-8.") from error
    if len(text) > MAX_FILE_BYTES:
        raise Refused(f"{path} is larger than the limit of 1 MiB. Split it.")
    return text


@cache
def _built_in_catalog() -> Catalog:
    return _convert(_built_in(), Catalog, "The catalog")


@cache
def _built_in() -> Document:
    directory = files("awsrel_pg") / "catalog"
    document: Document = msgspec.json.decode((directory / "generated" / "tables.json").read_bytes())
    for file in sorted((directory / "services").iterdir(), key=lambda file: file.name):
        document = _merge(document, tomllib.loads(file.read_text(encoding="utf-8")))
    return document


def _parse(source: str, text: str) -> Document:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{source} is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise Refused(f"{source} is nested too deeply.") from error
    # Checked entry by entry first, because msgspec leaves a mapping's keys out of its messages.
    entry_types: dict[str, Any] = {"tables": Table, "kinds": Kind, "choices": tuple[Option, ...]}
    for section, entry_type in entry_types.items():
        for name, entry in _convert(document.get(section, {}), Document, f"{source}: {section}").items():
            _convert(entry, entry_type, f"{source}: {section}.{name}")
    _convert(document, Catalog, source)
    return document


def _secret_by_default(document: Document) -> Document:
    """A user's rule may read any field, so the names that it finds are not stored unless it says `secret = false`."""
    rule_lists = [table.get("refs", ()) for table in document.get("tables", {}).values()]
    for rules in (*rule_lists, *document.get("choices", {}).values(), document.get("urls", ())):
        for rule in rules:
            rule.setdefault("secret", True)
    return document


def _convert(value: object, to: type[T], place: str) -> T:
    try:
        return msgspec.convert(value, to)
    except msgspec.ValidationError as error:
        raise Refused(f"{place}: {error}. See docs/catalog.md for the format.") from error


def _merge(old: Any, new: Any) -> Any:
    """Mappings merge and lists grow. A later single value replaces an earlier one."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge(old[key], value) if key in old else value for key, value in new.items()}
    if isinstance(old, list) or isinstance(new, list):
        return [item for side in (old, new) for item in (side if isinstance(side, list) else [side])]
    return new
