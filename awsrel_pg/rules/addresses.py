"""The format of catalog/questions/addresses.toml, whose comments explain each field."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from awsrel_pg.rules.facts import Fact, OneOrMore


class AddressField(Fact, frozen=True, kw_only=True):
    """A field that holds an IP address or a host name. `vpc` and `interface` are templates."""

    at: OneOrMore
    kind: Literal["private", "public", "range", "record", "machine", "served"]
    vpc: str = ""
    interface: str = ""
    when: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)  # The values that columns must have.


class Placement(Fact, frozen=True, kw_only=True):
    description: str
    is_shared: bool = False
    tables: tuple[str, ...]
    subnets: str
    groups: str


class AccountName(Fact, frozen=True, kw_only=True):
    id: str
    name: str


class LentName(Fact, frozen=True, kw_only=True):
    borrower: str
    lender: str
    field: str


class AddressCatalog(Fact, frozen=True, kw_only=True):
    addresses: dict[str, tuple[AddressField, ...]]
    hosts: dict[str, tuple[AddressField, ...]]
    interface_ids: dict[str, tuple[str, ...]]
    placements: tuple[Placement, ...]
    states: dict[str, str]
    account_names: dict[str, AccountName]
    lent_names: tuple[LentName, ...]


@cache
def load_address_catalog() -> AddressCatalog:
    text = (files("awsrel_pg") / "catalog/questions/addresses.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), AddressCatalog)
