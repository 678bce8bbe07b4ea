"""The `run` command."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.output import print_json, print_rows
from awsrel_pg.cli.progress import progress_bar
from awsrel_pg.cli.terminal import say
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.job.summary import Summary

GROUP = Group.BUILD
SEVERAL = "Repeatable, or separated by commas."


def run(
    skip_tables: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help=f"Tables not to scan. Others can still refer to them. {SEVERAL}"),
    ] = None,
    skip_columns: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help=f"A column, table.column or JSON path not to scan. {SEVERAL}"),
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help=f"Keep only these of arn, id, name, parent, account and region. {SEVERAL}"),
    ] = None,
    sync_group: Annotated[str | None, typer.Option(metavar="GROUP", help="Update this sync group alone.")] = None,
    rules: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Your own rules, in the catalog's format. Repeatable.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Worker processes. Default: one for each core, up to four.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Scan every row, not only those that have changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would change, and keep nothing.")] = False,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Do only part I of N, such as 1/4.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for another run to finish, instead of exiting 3.")] = False,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Update the graph from the synced rows. Run it after each sync.

    Example: awsrel-pg run --dsn postgresql://localhost/cloudquery
    """
    import awsrel_pg
    from awsrel_pg.config import load
    from awsrel_pg.config.dsn import choose_dsn

    loaded = load(config) if config else None
    with progress_bar() as progress:
        summary = awsrel_pg.run(
            choose_dsn(dsn, config or []),
            schema=schema,
            skip_tables=[*(skip_tables or ()), *(loaded.skip_tables if loaded else ())],
            skip_columns=[*(skip_columns or ()), *(loaded.skip_columns if loaded else ())],
            types=types,
            sync_group=sync_group,
            rules=rules or (),
            jobs=jobs,
            full=full,
            dry_run=dry_run,
            shard=shard,
            wait=wait,
            progress=progress,
        )
    print_summary(summary, output_format)


def print_summary(summary: "Summary", output_format: Format) -> None:
    if output_format is Format.json:
        print_json(asdict(summary))
    elif output_format is Format.csv:
        row = {name: value for name, value in asdict(summary).items() if name != "by_type"} | summary.by_type
        print_rows([row], list(row), output_format)
    else:
        for line in _summary_lines(summary):
            say(line)


def _summary_lines(summary: "Summary") -> Iterator[str]:
    if summary.unchanged:
        yield "Nothing has changed since the last run."
    counts = {
        "rows read": summary.rows,
        "edges": summary.edges,
        **{f"  {name}": count for name, count in summary.by_type.items()},
        "added": summary.added,
        "removed": summary.removed,
        "edges to missing rows": summary.unjoined - summary.unjoined_accounts,
        "references with no edge": summary.unresolved,
    }
    passed_over = {"cells too large to scan": summary.cells_too_large, "rows with no _cq_id": summary.rows_without_id}
    for name, count in (counts | {name: count for name, count in passed_over.items() if count}).items():
        yield f"{name:<24}{count:>12,}"
    yield f"{'seconds':<24}{summary.seconds:>12.2f}"
    if summary.unjoined > summary.unjoined_accounts or summary.unresolved:
        yield "Some targets are gone or not synced, which is usual. `awsrel-pg coverage` says which."
    if summary.ignored_views:
        yield f"Not read, because they are not tables: {some(summary.ignored_views)}"
    if summary.unreadable_tables:
        yield f"These tables are unreadable, so they count as not synced: {', '.join(summary.unreadable_tables)}"
    if summary.kept_tables:
        yield f"These tables are not synced, so their adopted edges were kept: {some(summary.kept_tables)}"
    if summary.dry_run:
        yield "This was a dry run: nothing was kept."
