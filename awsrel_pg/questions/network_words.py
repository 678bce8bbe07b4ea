"""Putting the rows of `reach` and `exposed` into words, for the terminal and for drawings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Row

MAX_SERVICES_NAMED = 3


def setting(hop: "Row") -> str:
    """The setting behind a hop, such as "security group sg-1"."""
    return f"{hop['step']} {hop.get('name', '')}".rstrip()


def traffic(rows: Iterable["Row"]) -> str:
    """The ports of some rows of `exposed`, with the sensitive services among them."""
    by_protocol = {row["protocol"]: row for row in rows}
    if all(by_protocol.get(protocol, {}).get("ports") == "all" for protocol in ("tcp", "udp", "other")):
        return "all traffic"
    words = []
    for protocol, row in by_protocol.items():
        if protocol == "other":
            listed = "other protocols" if row["ports"] == "all" else f"protocol {row['ports']}"
        else:
            listed = f"all {protocol}" if row["ports"] == "all" else f"{protocol} {row['ports']}"
        is_named = 0 < len(row["services"]) <= MAX_SERVICES_NAMED
        words.append(f"{listed} ({', '.join(row['services'])})" if is_named else listed)
    return ", ".join(words)


def clients(row: "Row") -> str:
    """Who can reach a row of `exposed`."""
    if row["source"] != "anyone":
        return some(row["source_ranges"])
    family = " over IPv6" if row["source_ranges"] == ["::/0"] else ""
    return f"anyone{family}" + (f" but {some(row['except_ranges'])}" if row["except_ranges"] else "")


def guards(row: "Row") -> str:
    return ", ".join([*row["authentication"], *(f"WAF {name}" for name in row["waf"])])


def verdict_sentence(row: "Row") -> str:
    """What a row of `reach` says, after the names of its source and target."""
    if row["verdict"] == "blocked":
        return f"blocked for {row['traffic']}"
    found = []
    if row["open_ports"]:
        found.append(f"reachable on {', '.join(row['open_ports'])}")
    if row["unknown_ports"]:
        found.append(f"unknown for {', '.join(row['unknown_ports'])}")
    return "; ".join(found)
