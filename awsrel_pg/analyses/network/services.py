"""The managed services that catalog/network/services.toml describes: databases, caches, brokers and the like."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from urllib.parse import urlsplit

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.catalog import Case, Condition, PublicEndpoint, Service, SubnetGroup, load_services
from awsrel_pg.analyses.network.cells import dns_stage, name
from awsrel_pg.analyses.network.front_doors import add_endpoint
from awsrel_pg.analyses.network.interfaces import owner_key
from awsrel_pg.analyses.network.ranges import TCP, addresses, all_ports, ports
from awsrel_pg.analyses.network.tables import FORWARDS, HOSTS, INTERNET, SETTINGS, Forward, Host
from awsrel_pg.rules.paths import FieldPath, ParsedRow

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SCHEME_PORTS = {"https": 443, "amqps": 5671}

_path = cache(FieldPath)


class _Cells:
    """One row, read through the catalog's paths."""

    def __init__(self, row: SyncedRow, columns: Iterable[str]) -> None:
        self._row = ParsedRow({column: row.text(column) for column in columns})

    def values(self, *paths: str) -> list[str]:
        found = [str(value) for path in paths for value, _, _ in _path(path).find(self._row) if value not in ("", None)]
        return [name(value) for value in dict.fromkeys(found)]

    def first(self, *paths: str) -> str | None:
        return next(iter(self.values(*paths)), None)

    def meet(self, condition: Condition) -> bool:
        for path, wanted in condition.items():
            value = (self.first(path) or "").lower()
            if value not in wanted and not (value and "*" in wanted):
                return False
        return True

    def words(self, cases: Iterable[Case]) -> str | None:
        return next((case.words for case in cases if self.meet(case.when)), None)

    def fill(self, template: str | None) -> str | None:
        """The template with its columns' values, or None if one of them has none."""
        if template is None or not all(map(self.first, _PLACEHOLDER.findall(template))):
            return None
        return _PLACEHOLDER.sub(lambda match: self.values(match[1])[0], template)


def _in_service(row: SyncedRow, resource: str) -> str:
    """The ARN of another resource of the row's service, account and region."""
    return name(":".join([*row.arn.split(":")[:5], resource]))


def _read_subnet_group(group: SubnetGroup, row: SyncedRow, facts: Facts) -> None:
    cells = _Cells(row, (group.name, _path(group.subnets).column))
    facts.add(
        SETTINGS, _in_service(row, f"subnets {name(cells.first(group.name))}"), "subnets", cells.values(group.subnets)
    )


def _read_service(service: Service, columns: tuple[str, ...], row: SyncedRow, facts: Facts) -> None:
    cells = _Cells(row, columns)
    if not cells.meet(service.when):
        return
    listening = _ports(service, cells)
    host = Host(name(row.arn), service.kind, row.account, row.region, why_stopped=cells.words(service.stopped))
    host = host._replace(has_ipv6=service.ipv6 is not None and cells.meet(service.ipv6))
    if service.subnets or service.subnet_group or service.has_members:
        host = _placed(service, cells, row, host)._replace(
            ports=ports(listening or service.default_ports) if listening or service.default_ports else all_ports(TCP),
            doubt=None if listening or service.has_members else "its port is not synced",
        )
        for host_name in cells.values(*service.names):
            facts.add(FORWARDS, *Forward(dns_stage(_host_name(host_name)), host.host))
    facts.add(HOSTS, *host)
    if service.public_endpoint:
        step = Forward("", host.host, accepts=ports(listening))
        _add_public_endpoint(service.public_endpoint, cells, facts, step, host.has_ipv6)


def _ports(service: Service, cells: _Cells) -> list[int]:
    found = set(service.fixed_ports)
    if choice := service.ports_by:
        chosen = (cells.first(choice.path) or "").lower()
        found.update(next((listed for glob, listed in choice.ports.items() if fnmatchcase(chosen, glob)), ()))
    for value in cells.values(*service.ports):
        url = urlsplit(value)
        found.add((url.port or _SCHEME_PORTS[url.scheme]) if url.scheme else int(value))
    return sorted(found - {0})


def _host_name(name_or_url: str) -> str | None:
    return urlsplit(name_or_url).hostname if "://" in name_or_url else name_or_url


def _placed(service: Service, cells: _Cells, row: SyncedRow, host: Host) -> Host:
    groups, subnet_group = cells.values(*service.groups), cells.first(*service.subnet_group)
    description, whole = cells.fill(service.interfaces), cells.fill(service.part_of)
    is_public = cells.first(service.public) if service.public else "false"
    return host._replace(
        why_closed=cells.words(service.closed),
        interfaces=description and owner_key(row, description, groups if service.shares_interfaces else None),
        vpc_id=cells.first(*service.vpc),
        subnets=cells.values(*service.subnets) or None,
        subnet_group=subnet_group and _in_service(row, f"subnets {subnet_group}"),
        zone=zone if (zone := cells.first(*service.zone)) != "Multiple" else None,
        is_in_one_subnet=service.is_in_one_subnet,
        groups=groups or None,
        public_families=None if is_public is None else [4] if is_public.lower() == "true" else [],
        why_private="it is not publicly accessible" if service.public else "it has only private addresses in its VPC",
        part_of=whole and _in_service(row, whole),
        has_members=service.has_members,
    )


def _add_public_endpoint(endpoint: PublicEndpoint, cells: _Cells, facts: Facts, step: Forward, has_ipv6: bool) -> None:
    clients = cells.values(*endpoint.clients)
    step = step._replace(
        summary="its public endpoint" + (f" serves {', '.join(clients)}" if clients else ""),
        clients=addresses(clients) if clients else None,
        why_closed=cells.words(endpoint.closed),
        doubt=cells.words(endpoint.doubt),
        authentication=cells.words(endpoint.authentication),
    )
    host_names = dict.fromkeys(map(_host_name, cells.values(*endpoint.names)))
    for host_name in host_names:
        add_endpoint(facts, host_name, step, has_ipv6=has_ipv6)
    if not host_names:
        facts.add(FORWARDS, *step._replace(source=INTERNET, delivery="service", doubt="its row gives no endpoint"))


def _columns(service: Service) -> Iterator[str]:
    conditions = [service.when, service.ipv6 or {}, *(case.when for case in (*service.stopped, *service.closed))]
    paths = [*service.ports, *service.names, *service.vpc, *service.subnets, *service.subnet_group, *service.zone]
    paths += [*service.groups, *filter(None, [service.public, service.ports_by.path if service.ports_by else None])]
    paths += _PLACEHOLDER.findall(f"{service.interfaces} {service.part_of}")
    if endpoint := service.public_endpoint:
        conditions += [case.when for case in (*endpoint.closed, *endpoint.doubt, *endpoint.authentication)]
        paths += [*endpoint.names, *endpoint.clients]
    for path in (*paths, *(path for condition in conditions for path in condition)):
        yield _path(path).column


def readers() -> Iterator[Reader]:
    catalog = load_services()
    for group in catalog.subnet_groups:
        yield Reader(group.table, (group.name, _path(group.subnets).column), partial(_read_subnet_group, group))
    for service in catalog.services:
        columns = tuple(dict.fromkeys(_columns(service)))
        # Without these, a row would be taken for another form of its service, or for none.
        needed = tuple(_path(path).column for path, wanted in service.when.items() if "" not in wanted)
        for table in service.tables:
            yield Reader(table, needed, partial(_read_service, service, columns), columns)
