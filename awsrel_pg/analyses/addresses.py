"""Which rows have which IP addresses and host names, and which own which network interfaces."""

import re
import socket
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache

from awsrel_pg import globs
from awsrel_pg.analyses.facts import Analysis, Facts, FactTable, Reader, SyncedRow
from awsrel_pg.rules.addresses import AddressField, Placement, load_address_catalog
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import FieldPath, ParsedRow
from awsrel_pg.rules.templates import Field, Template

ADDRESSES = FactTable("awsrel_addresses", ("address", "kind", "vpc_id", "interface_id"))
HOST_NAMES = FactTable("awsrel_host_names", ("host", "kind", "record_type", "zone_id", "vpc_id"))
INTERFACES = FactTable("awsrel_interfaces", ("interface_id", "placement", "is_managed"))
INTERFACE_CLAIMS = FactTable("awsrel_interface_claims", ("claim", "field", "is_certain"))

_MAX_LENGTH = 255  # Of a host name. No id is as long.
_MAX_PLACEMENT_LENGTH = 1000
_OCTAL_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")  # Route 53 writes `*` as \052.


class _Part:
    """Some of what is read from one table. All of a table's parts share one parsed row."""

    def __init__(self, columns: Iterable[str], read: Callable[[SyncedRow, ParsedRow, Facts], None]) -> None:
        self.columns, self.read = set(columns), read


class _Fields:
    """A table's fields that hold addresses, or those that hold host names."""

    def __init__(self, fields: Iterable[AddressField]) -> None:
        self._fields = [
            (FieldPath(at), field, Template(field.vpc), Template(field.interface))
            for field in fields
            for at in each(field.at)
        ]
        self.columns = {
            column
            for path, field, vpc, interface in self._fields
            for column in (path.column, *field.when, *vpc.columns, *interface.columns)
        }

    def values(
        self, row: ParsedRow, clean: Callable[[str], str | None]
    ) -> Iterator[tuple[str, str, str | None, str | None]]:
        """Each distinct value with its kind, VPC and interface, as the first field that has it says."""
        seen = set()
        for path, field, vpc, interface in self._fields:
            if path.needle not in (row.cells[path.column] or ""):
                continue
            if field.when and any(row.cells[column] not in wanted for column, wanted in field.when.items()):
                continue
            for found in path.find(row):
                if type(found[0]) is str and (value := clean(found[0])) and value not in seen:
                    seen.add(value)
                    yield value, field.kind, _id(vpc.first(row, found)), _id(interface.first(row, found))


def _id(text: str) -> str | None:
    return text[:_MAX_LENGTH] or None


@lru_cache(maxsize=4096)
def _address(text: str) -> str | None:
    """An address or a range as PostgreSQL's inet takes it, or None if the text is neither."""
    address, _, bits = text.partition("/")
    family, all_bits = (socket.AF_INET6, 128) if ":" in address else (socket.AF_INET, 32)
    try:
        address = socket.inet_ntop(family, socket.inet_pton(family, address))
        length = int(bits or all_bits)
    except (OSError, ValueError):
        return None
    return f"{address}/{length}" if 0 <= length <= all_bits else None


def _host(text: str) -> str | None:
    host = _OCTAL_ESCAPE.sub(lambda escape: chr(int(escape[1], 8)), text).lower().rstrip(".")
    return host if len(host) <= _MAX_LENGTH else None


def _addresses(fields: _Fields) -> _Part:
    def read(_: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        for values in fields.values(row, _address):
            facts.add(ADDRESSES, *values)

    return _Part(fields.columns, read)


def _host_names(fields: _Fields) -> _Part:
    def read(synced: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        for host, kind, vpc_id, _ in fields.values(row, _host):
            record = (row.cells["type"], synced.parent_id) if kind == "record" else (None, None)
            facts.add(HOST_NAMES, host, kind, *record, vpc_id)

    return _Part(fields.columns, read)


def _listed_interfaces(at: str) -> _Part:
    ids, column = Field(at), FieldPath(at).column

    def read(_: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        for interface_id in dict.fromkeys(ids.values(row)):
            facts.add(INTERFACE_CLAIMS, _id(interface_id), column, True)

    return _Part([column], read)


def _placement_key(placement: Placement, subnet: str, groups: Collection[str]) -> str:
    return " ".join([placement.description, subnet, *sorted(set(groups))])[:_MAX_PLACEMENT_LENGTH]


def _placed_interfaces(placement: Placement) -> _Part:
    subnets, groups = Field(placement.subnets), Field(placement.groups)
    column = FieldPath(placement.subnets).column

    def read(_: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        if "subnet-" in (row.cells[column] or "") and (group_ids := groups.values(row)):
            for subnet in dict.fromkeys(subnets.values(row)):
                facts.add(INTERFACE_CLAIMS, _placement_key(placement, subnet, group_ids), column, placement.is_shared)

    return _Part([column, FieldPath(placement.groups).column], read)


def _interface(placements: Iterable[Placement]) -> _Part:
    described = [(globs.matcher([placement.description]), placement) for placement in placements]
    groups = Field("groups[].GroupId")

    def read(_: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        cells = row.cells
        placement = next((one for matches, one in described if matches(cells["description"] or "")), None)
        key = placement and _placement_key(placement, cells["subnet_id"] or "", groups.values(row))
        is_managed = cells["requester_managed"] == "true" or (cells["interface_type"] or "interface") != "interface"
        facts.add(INTERFACES, _id(cells["network_interface_id"] or ""), key, is_managed)

    columns = "network_interface_id", "description", "subnet_id", "groups", "requester_managed", "interface_type"
    return _Part(columns, read)


def _reader(table: str, parts: Collection[_Part]) -> Reader:
    columns = tuple(sorted({column for part in parts for column in part.columns}))

    def read(synced: SyncedRow, facts: Facts) -> None:
        row = ParsedRow({column: synced.text(column) for column in columns})
        try:
            for part in parts:
                part.read(synced, row, facts)
        except TooLarge as error:
            raise ValueError("A cell is too large to read.") from error

    return Reader(f"aws_{table}", (), read, optional=columns, keeps_rest=True)


@cache
def _readers() -> list[Reader]:
    catalog = load_address_catalog()
    parts = [
        *((table, _addresses(_Fields(fields))) for table, fields in catalog.addresses.items()),
        *((table, _host_names(_Fields(fields))) for table, fields in catalog.hosts.items()),
        *((table, _listed_interfaces(at)) for table, paths in catalog.interface_ids.items() for at in paths),
        *((table, _placed_interfaces(one)) for one in catalog.placements for table in one.tables),
        ("ec2_network_interfaces", _interface(catalog.placements)),
    ]
    return [_reader(table, [part for its, part in parts if its == table]) for table in dict(parts)]


ANALYSIS = Analysis("addresses", (ADDRESSES, HOST_NAMES, INTERFACES, INTERFACE_CLAIMS), _readers, questions=("find",))
