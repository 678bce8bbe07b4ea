"""Addresses and ports as spans of numbers, numbered as in sql/functions/network/60_ranges.sql."""

import ipaddress
from collections.abc import Iterable, Sequence
from functools import lru_cache

Span = tuple[int, int]  # from the first number up to, but without, the second

IPV4: Span = (0, 2**32)
IPV6: Span = (2**32, 2**128)  # The IPv6 addresses below 2**32 are reserved, which leaves their numbers to IPv4.
PORTS_PER_PROTOCOL = 65536
EVERY_PROTOCOL: Span = (0, 256 * PORTS_PER_PROTOCOL)
PROTOCOLS = {"icmp": 1, "tcp": 6, "udp": 17, "icmpv6": 58}
ICMP, TCP, UDP, ICMPV6 = PROTOCOLS.values()

_PROTOCOL_NAMES = {number: name for name, number in PROTOCOLS.items()}


@lru_cache(maxsize=4096)
def address_span(cidr: str) -> Span:
    network = ipaddress.ip_network(str(cidr), strict=False)
    first, end = int(network.network_address), int(network.broadcast_address) + 1
    return (first, end) if network.version == 4 else (max(first, IPV6[0]), max(end, IPV6[0]))


@lru_cache(maxsize=4096)
def checked_address(text: str) -> str:
    """An address or prefix that PostgreSQL will accept. Raises ValueError for anything else."""
    if "%" in text:  # Python takes an IPv6 scope, and PostgreSQL does not.
        raise ValueError("An address has a scope.")
    return str(ipaddress.ip_network(text, strict=False) if "/" in text else ipaddress.ip_address(text))


def protocol_number(protocol: object) -> int | None:
    """None for -1, which is every protocol."""
    text = str(protocol).lower()
    if text in ("-1", "all"):
        return None
    number = PROTOCOLS.get(text) or int(text)
    if not 0 <= number <= 255:
        raise ValueError("A protocol's number is out of range.")
    return number


def port_span(protocol: int | None, first: int | None = None, last: int | None = None) -> Span:
    """A rule's ports. For ICMP, `first` is the type. Other protocols have no ports, whatever the rule says."""
    if protocol is None:
        return EVERY_PROTOCOL
    start = protocol * PORTS_PER_PROTOCOL
    if first is None or first < 0 or protocol not in _PROTOCOL_NAMES:
        return start, start + PORTS_PER_PROTOCOL
    if last is None or protocol in (ICMP, ICMPV6):
        last = first
    if not first <= last < PORTS_PER_PROTOCOL:
        raise ValueError("A port is out of range.")
    return start + int(first), start + int(last) + 1


def describe_ports(span: Span) -> str:
    if span == EVERY_PROTOCOL:
        return "all traffic"
    protocol, first = divmod(span[0], PORTS_PER_PROTOCOL)
    name, count = _PROTOCOL_NAMES.get(protocol, f"protocol {protocol}"), span[1] - span[0]
    if count == PORTS_PER_PROTOCOL:
        return f"all {name}"
    return f"{name} {first}" if count == 1 else f"{name} {first}-{first + count - 1}"


def subtract(spans: Iterable[Span], removed: Span) -> list[Span]:
    pieces = (piece for start, end in spans for piece in ((start, min(end, removed[0])), (max(start, removed[1]), end)))
    return [(start, end) for start, end in pieces if start < end]


def intersect(spans: Iterable[Span], kept: Span) -> list[Span]:
    pieces = ((max(start, kept[0]), min(end, kept[1])) for start, end in spans)
    return [(start, end) for start, end in pieces if start < end]


def multirange(spans: Iterable[Span]) -> str:
    return "{" + ",".join([f"[{start},{end})" for start, end in spans]) + "}"


def addresses(cidrs: Iterable[str]) -> str:
    return multirange(map(address_span, cidrs))


def ports(numbers: Iterable[object], protocols: Sequence[int] = (TCP,)) -> str:
    return multirange(port_span(protocol, int(str(number))) for number in numbers for protocol in protocols)


def all_ports(*protocols: int) -> str:
    return multirange(map(port_span, protocols))
