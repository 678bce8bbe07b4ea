"""catalog/network, read. Its files explain their own fields."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, TypeVar

import msgspec

from awsrel_pg.rules.facts import Fact

T = TypeVar("T")
Paths = tuple[str, ...]
Condition = dict[str, tuple[str, ...]]  # Each path must lead to one of its values.


class Case(Fact, frozen=True, kw_only=True):
    when: Condition
    words: str


class PublicEndpoint(Fact, frozen=True, kw_only=True):
    names: Paths
    clients: Paths = ()
    closed: tuple[Case, ...] = ()
    doubt: tuple[Case, ...] = ()
    authentication: tuple[Case, ...] = ()


class PortChoice(Fact, frozen=True, kw_only=True):
    path: str
    ports: dict[str, tuple[int, ...]]  # by a glob over the path's value; the first that matches holds


class Service(Fact, frozen=True, kw_only=True):
    tables: tuple[str, ...]
    kind: Literal["data store", "service", "front door"]
    when: Condition = msgspec.field(default_factory=dict)
    stopped: tuple[Case, ...] = ()
    closed: tuple[Case, ...] = ()
    ports: Paths = ()
    fixed_ports: tuple[int, ...] = ()
    ports_by: PortChoice | None = None
    default_ports: tuple[int, ...] = ()
    names: Paths = ()
    vpc: Paths = ()
    subnets: Paths = ()
    subnet_group: Paths = ()
    zone: Paths = ()
    is_in_one_subnet: bool = False
    groups: Paths = ()
    ipv6: Condition | None = None
    public: str | None = None
    interfaces: str | None = None
    shares_interfaces: bool = False
    part_of: str | None = None
    has_members: bool = False
    public_endpoint: PublicEndpoint | None = None


class SubnetGroup(Fact, frozen=True, kw_only=True):
    table: str
    name: str
    subnets: str


class ManagedInterface(Fact, frozen=True, kw_only=True):
    description: str | None = None
    types: tuple[str, ...] = ()
    kind: Literal["balancer", "accelerator", "origin", "link", "service"] = "service"
    is_shared: bool = False
    why_closed: str | None = None


class Services(Fact, frozen=True, kw_only=True):
    services: tuple[Service, ...]
    subnet_groups: tuple[SubnetGroup, ...]
    interfaces: tuple[ManagedInterface, ...]


class Exposure(Fact, frozen=True, kw_only=True):
    entry_tables: list[list[str]]
    sensitive_ports: dict[str, dict[Literal["tcp", "udp"], list[int]]]


@cache
def load_services() -> Services:
    return _read("services", Services)


def load_exposure() -> Exposure:
    return _read("exposure", Exposure)


def _read(name: str, into: type[T]) -> T:
    file = files("awsrel_pg") / "catalog" / "network" / f"{name}.toml"
    return msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8")), into)
