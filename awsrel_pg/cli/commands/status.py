"""The `status` command."""

import sys
from dataclasses import asdict
from datetime import UTC
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.output import print_json, print_rows
from awsrel_pg.cli.terminal import say
from awsrel_pg.config.dsn import choose_dsn
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.job.status import RunRecord

GROUP = Group.BUILD
COLUMNS = ("run", "started", "outcome", "seconds", "edges", "added", "removed", "settings", "error")


def status(
    check: Annotated[bool, typer.Option("--check", help="Exit 1 unless the graph is current.")] = False,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Count rows older than this, such as 36h, as a problem.")
    ] = None,
    allow_partial: Annotated[
        bool, typer.Option("--allow-partial", help="Report a sync that looks partial, but do not fail --check for it.")
    ] = False,
    sync_group: Annotated[str | None, typer.Option(metavar="GROUP", help="Ask about this sync group alone.")] = None,
    runs: Annotated[int, typer.Option(help="How many runs to show.")] = 10,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Say whether the graph is up to date with the synced rows, and show the last runs.

    Example: awsrel-pg status --check --max-age 36h
    """
    found = awsrel_pg.status(
        choose_dsn(dsn, config or []), schema=schema, sync_group=sync_group, runs=runs, max_age=max_age
    )
    if output_format is Format.json:
        print_json({"current": found.current} | asdict(found))
    else:
        lines = [f'The graph in schema "{found.schema}" is {"" if found.current else "not "}current.']
        if found.synced_at:
            lines.append(f"Its newest rows were synced at {found.synced_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC.")
        lines += found.problems.values()
        if found.kept_tables:
            lines.append(f"Adopted edges are kept, unchecked, until these are synced: {some(found.kept_tables)}.")
        for line in lines:
            say(line, hanging="  ", file=sys.stderr if output_format is Format.csv else None)
        if found.runs or output_format is Format.csv:
            print_rows(list(map(_row, found.runs)), COLUMNS, output_format)
    if check and found.problems.keys() - ({"partial_sync"} if allow_partial else set()):
        raise typer.Exit(1)


def _row(run: "RunRecord") -> dict[str, object]:
    from awsrel_pg.resolve.references import TYPES

    options = [
        f"{name}={','.join(value) if isinstance(value, list) else value}".removesuffix("=True")
        for name, value in sorted(run.settings.items())
        if value and value != list(TYPES)
    ]
    own = {"run": run.id, "started": f"{run.started_at:%Y-%m-%dT%H:%M:%SZ}", "outcome": run.outcome}
    return dict.fromkeys(COLUMNS) | run.summary | own | {"settings": " ".join(options)}
