"""The `exposed` command."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import ResourceFilterOptions
from awsrel_pg.cli.terminal import Phrase, Span, heading, print_table, say
from awsrel_pg.questions.network_words import clients, guards, traffic

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.SECURITY

COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow", "low": ""}
MAX_LISTED_FOR_ONE_DOUBT = 10
# A finding is another one as soon as it is wider, surer or less guarded.
FINDING_KEY = (
    "table", "lasting_identifier", "account_id", "region", "verdict", "protocol", "ports", "source_ranges",
    "except_ranges", "entry_identifier", "authentication", "waf",
)  # fmt: skip


def exposed(
    port: Annotated[int | None, typer.Option("--port", metavar="PORT", help="Only this TCP or UDP port.")] = None,
    protocol: Annotated[
        str | None, typer.Option("--protocol", metavar="PROTOCOL", help="Only tcp, udp, icmp, icmpv6 or a number.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Only what the last sync opened.")] = False,
    draw: DrawOption = None,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List what the internet can reach, directly or through a load balancer, CDN or API, the riskiest first.

    Example: awsrel-pg exposed --port 22
    """
    answer = awsrel_pg.exposed(port=port, protocol=protocol, new=new, **filters, **database)
    keyed = findings.keyed_by(*FINDING_KEY)
    if draw:
        from awsrel_pg.graph_files.network import exposed_diagram

        write_drawing(exposed_diagram(keyed.without_accepted(answer), new=new), draw)
    output.give(answer, partial(print_exposed, new=new), keyed)


def print_exposed(answer: "Answer", *, new: bool = False) -> None:
    certain = [row for row in answer if row["verdict"] == "reachable"]
    if certain:
        heading("Opened to the internet by the last sync" if new else "Reachable from the internet")
        _print_exposures(answer, _by_way_in(certain))
    else:
        say("No synced row shows that the last sync opened anything." if new else "No synced row shows an exposure.")

    possible = [row for row in answer if row["verdict"] == "unknown" and row["identifier"]]
    for rows in grouped(possible, lambda row: tuple(row["tables_to_sync"] or row["unknowns"])):
        say()
        if rows[0]["tables_to_sync"]:
            heading(f"Might be reachable. To decide, sync {', '.join(rows[0]['tables_to_sync'])}")
        else:
            heading(f"Might be reachable: {'; '.join(rows[0]['unknowns'])}")
        ways = _by_way_in(rows)
        _print_exposures(answer, ways[:MAX_LISTED_FOR_ONE_DOUBT])
        if len(ways) > MAX_LISTED_FOR_ONE_DOUBT:
            say(f"and {len(ways) - MAX_LISTED_FOR_ONE_DOUBT:,} more, which --format csv lists")

    if unseen := [row for row in answer if not row["identifier"]]:
        say()
        heading("Not seen, so more may be reachable")
        for row in unseen:
            place = ", ".join(filter(None, [names.account(answer, row["account_id"]), row["region"]]))
            say(row["table"] or "Any table", f" in {place}" if place else None, f": {row['hops'][0]['detail']}")


def _by_way_in(rows: list["Row"]) -> list[list["Row"]]:
    """Brings together the rows that differ only in their protocol."""
    return grouped(rows, lambda row: (row["table"], row["cq_id"], row["entry_identifier"], clients(row), guards(row)))


def _print_exposures(answer: "Answer", ways: list[list["Row"]]) -> None:
    """The account and the region get a column only if they differ among the answer's rows."""
    accounts, regions = ({row[column] for row in answer if row["identifier"]} for column in ("account_id", "region"))
    print_table(
        [
            {
                "resource": names.thing(rows[0]),
                "risk": Span(rows[0]["risk"], COLOURS[rows[0]["risk"]]),
                "ports": traffic(rows),
                "from": clients(rows[0]),
                "through": _through(rows[0]),
                "at": _entry(rows[0]),
                "guarded by": guards(rows[0]),
                "account": names.account(answer, rows[0]["account_id"]) if len(accounts) > 1 else None,
                "region": rows[0]["region"] if len(regions) > 1 else None,
            }
            for rows in ways
        ]
    )


def _through(row: "Row") -> Phrase:
    return [[", then " if position else None, names.thing(front)] for position, front in enumerate(row["front_doors"])]


def _entry(row: "Row") -> Phrase:
    """One name or address at which to look, and a count of the others. The owner's own names come before AWS's."""
    places = sorted(row["dns_names"], key=lambda name: name.endswith((".amazonaws.com", ".cloudfront.net", ".on.aws")))
    places = places or row["addresses"]
    return places and [places[0], Span(f" and {len(places) - 1} more", "dim") if len(places) > 1 else None]
