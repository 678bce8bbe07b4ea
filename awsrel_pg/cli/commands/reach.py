"""The `reach` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceFilterOptions
from awsrel_pg.cli.terminal import Line, Phrase, Span, heading, print_lines, say
from awsrel_pg.questions.network_words import guards, setting, verdict_sentence

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.SECURITY

END_HELP = "`internet`, an IP address, a CIDR block, or a resource's ARN, id, name or host name."
COLOURS = {"reachable": "green", "blocked": "red", "unknown": "yellow"}
MARKS = {"reachable": "ok", "blocked": "BLOCKS", "unknown": "UNKNOWN"}


def reach(
    source: Annotated[str, typer.Argument(help=END_HELP)],
    target: Annotated[str, typer.Argument(help=END_HELP)],
    port: Annotated[
        int | None,
        typer.Option(
            "--port", metavar="PORT", help="The target's port, or the ICMP type. Default: list the open ones."
        ),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option("--protocol", metavar="PROTOCOL", help="tcp, udp, icmp, icmpv6 or a number. Default: tcp."),
    ] = None,
    draw: DrawOption = None,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """Say whether a source can reach a target over the network, and what lets it through or blocks it.

    --check fails unless it is blocked. A filter applies to both ends, except where it would leave an end with no match.

    Example: awsrel-pg reach internet bastion --port 22 --account 111122223333 --region us-east-1
    """
    answer = awsrel_pg.reach(source, target, port=port, protocol=protocol, **filters, **database)
    if draw:
        from awsrel_pg.graph_files.network import reach_diagram

        write_drawing(reach_diagram(answer), draw)
    key = ("source_identifier", "identifier", "verdict", "open_ports", "unknown_ports")
    output.give(answer, print_reach, findings.keyed_by(*key, counts=lambda row: row["verdict"] != "blocked"))


def print_reach(answer: "Answer") -> None:
    (row,) = answer.rows
    verdict = Span(verdict_sentence(row), f"bold {COLOURS[row['verdict']]}")
    say("From ", _party(row, "source_"), " to ", _party(row, ""), ": ", verdict, ".")

    say()
    is_example = len(row["open_ports"]) > 1 or any(mark in "".join(row["open_ports"]) for mark in ",-")
    heading("One of the ways:" if is_example else "The way:" if row["verdict"] != "blocked" else "The nearest way:")
    if row["front_doors"]:
        say("through ", _chain(row["front_doors"]), indent="  ")
    _print_hops(row["hops"])
    if guards(row):
        say(f"guarded by {guards(row)}", indent="  ")

    for way in row["other_ways"]:
        say()
        say(
            Span("Another way, ", "bold"),
            ["through ", _chain(way["front_doors"])] if way["front_doors"] else way["route"],
            ":",
        )
        _print_hops(way["hops"])
    if row["tables_to_sync"]:
        say()
        say(f"To decide it, sync {', '.join(row['tables_to_sync'])}.")


def _party(row: "Row", prefix: str) -> Phrase:
    identifier = row[f"{prefix}identifier"]
    return (
        names.thing(row, prefix)
        if row[f"{prefix}table"]
        else "the internet"
        if identifier == "internet"
        else identifier
    )


def _chain(front_doors: list["Row"]) -> Phrase:
    return [[", then " if position else None, names.thing(front)] for position, front in enumerate(front_doors)]


def _print_hops(hops: list["Row"]) -> None:
    width = max((len(MARKS[hop["verdict"]]) for hop in hops), default=0)
    print_lines(
        Line(
            [Span(MARKS[hop["verdict"]].ljust(width), COLOURS[hop["verdict"]], whole=True), " ", setting(hop)],
            hop["detail"],
            indent="  ",
        )
        for hop in hops
    )
