"""The `unused` command."""

from collections import Counter
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import FilterOptions
from awsrel_pg.cli.terminal import Phrase, Span, heading, print_table, say
from awsrel_pg.questions.naming import name_and_id
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Row
    from awsrel_pg.questions.unused import UnusedAnswer

GROUP = Group.REVIEW
SIZE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def unused(
    kind: Annotated[
        list[str] | None,
        typer.Option("--kind", "--table", metavar="KIND", help="Only this kind, such as volumes. Repeatable."),
    ] = None,
    include_left_out: Annotated[
        bool, typer.Option("--include-left-out", help="Also list, as unverified, the kinds that would be left out.")
    ] = False,
    trust_empty: Annotated[
        bool, typer.Option("--trust-empty", help="Take a synced table with no rows to mean that there are none.")
    ] = False,
    ignore_tag: Annotated[
        list[str] | None,
        typer.Option("--ignore-tag", metavar="KEY[=VALUE]", help="Leave out what has this tag. Repeatable."),
    ] = None,
    idle_days: Annotated[
        int | None,
        typer.Option(metavar="DAYS", help="A role, secret or image used within this time is in use. Default: 90."),
    ] = None,
    *,
    filters: FilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the volumes, addresses, security groups, roles, keys and the like that nothing uses.

    Example: awsrel-pg unused --kind volumes --ignore-tag keep --format csv
    """
    answer = awsrel_pg.unused(
        kinds=kind,
        include_left_out=include_left_out,
        trust_empty=trust_empty,
        ignore_tags=ignore_tag,
        idle_days=idle_days,
        **filters,
        **database,
    )
    key = "table", "identifier", "account_id", "region"
    output.give(answer, print_unused, findings.keyed_by(*key, incomplete=not answer.checked_kinds))


def print_unused(answer: "UnusedAnswer") -> None:
    for rows in grouped(answer, lambda row: row["kind"]):
        _print_kind(answer, rows)
        say()
    if not answer.checked_kinds:
        say("No kind could be checked.")
        return
    verified = sum(row["verified"] for row in answer)
    found = f"{len(answer):,} unused, of which {verified:,} verified" if answer.rows else "Nothing unused was found"
    kinds = some(answer.checked_kinds) if len(answer.checked_kinds) <= 3 else f"{len(answer.checked_kinds)} kinds"
    left_out = f" {len(answer.left_out_kinds)} more could not be checked." if answer.left_out_kinds else ""
    say(f"{found}, in {kinds}.{left_out}")
    if any(row["empty_tables"] for row in answer):
        say("If the tables that have no rows are truly empty, say so with --trust-empty.")


def _print_kind(answer: "UnusedAnswer", rows: list["Row"]) -> None:
    """A doubt that several rows have is said once, below them."""
    size = sum(row["size_bytes"] or 0 for row in rows)
    heading(f"{rows[0]['kind']}: {len(rows):,}" + (f", {_size(size)} in all" if size else ""))
    doubts = Counter(doubt for row in rows for doubt in row["doubts"])
    numbers = {doubt: number for number, doubt in enumerate((one for one in doubts if doubts[one] > 1), 1)}
    now = answer.synced_at or datetime.now(UTC)
    lines: list[dict[str, Phrase]] = [
        {
            "resource": names.label(row),
            "account": names.account(answer, row["account_id"]),
            "region": row["region"],
            "size": None if row["size_bytes"] is None else Span(_size(row["size_bytes"]), whole=True),
            "age": row["created_at"] and Span(_days(now, row["created_at"]), whole=True),
            "last used": row["last_used_at"] and f"{row['last_used_at']:%Y-%m-%d}",
            "status": _status(row, numbers),
            "tags": some([f"{key}={value}" for key, value in (row["tags"] or {}).items() if key != "Name"]),
        }
        for row in sorted(rows, key=lambda row: (not row["verified"], -(row["size_bytes"] or 0)))
    ]
    filled = [column for column in lines[0] if any(line[column] for line in lines)]
    print_table([{column: line[column] for column in filled} for line in lines])
    for doubt, number in numbers.items():
        say(doubt, indent=f"[{number}] ", hanging="    ")


def _status(row: "Row", footnotes: dict[str, int]) -> Phrase:
    status: list[Phrase] = ["unused" if row["verified"] else Span("UNVERIFIED", "yellow")]
    status += [f" [{footnotes[doubt]}]" for doubt in row["doubts"] if doubt in footnotes]
    status += [f"; {doubt}" for doubt in row["doubts"] if doubt not in footnotes]
    if row["unused_since"]:
        status.append(f"; unused since {row['unused_since']:%Y-%m-%d}")
    if row["used_only_by"]:
        status.append(f"; goes with {some([name_and_id(one, None)[0] for one in row['used_only_by']])}")
    if row["mentions"]:
        status.append(f"; mentioned by {row['mentions']}")
    return status


def _size(size: float) -> str:
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(SIZE_UNITS) - 1)
    return f"{size / 1024**power:,.1f}".removesuffix(".0") + f" {SIZE_UNITS[power]}"


def _days(now: datetime, then: datetime) -> str:
    days = max((now - then).days, 0)
    return f"{days:,} day{'s' * (days != 1)}"
