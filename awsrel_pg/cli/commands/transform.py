"""The `transform` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awsrel_pg.cli.help import Group
from awsrel_pg.cli.logs import logger
from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.output import print_json, print_rows
from awsrel_pg.text import printable

if TYPE_CHECKING:
    from awsrel_pg.transform import Summary

GROUP = Group.SHARE
SEVERAL = "Repeatable, or separated by commas."
ACTIONS = ("kept", "hidden", "removed", "renamed", "added", "recased", "rekeyed", "rows_dropped_by")


def transform(
    configs: Annotated[
        list[Path],
        typer.Argument(metavar="CONFIG...", help="CloudQuery YAML with basic transformers: files or directories."),
    ],
    to_schema: Annotated[str, typer.Option(metavar="SCHEMA", help="The schema to publish in, created if need be.")],
    to_dsn: Annotated[
        str | None,
        typer.Option(metavar="DSN", envvar="AWSREL_TO_DSN", help="The database to publish in. Default: the same."),
    ] = None,
    tables: Annotated[
        list[str] | None, typer.Option("--tables", metavar="GLOB", help=f"Publish only these tables. {SEVERAL}")
    ] = None,
    skip_tables: Annotated[
        list[str] | None, typer.Option("--skip-tables", metavar="GLOB", help=f"Leave these tables out. {SEVERAL}")
    ] = None,
    accept_new_tables: Annotated[
        bool, typer.Option("--accept-new-tables", help="Also publish the tables that the earlier copy lacked.")
    ] = False,
    tables_json: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="More sensitive columns, as `cloudquery tables` writes them. Repeatable."),
    ] = None,
    allow_missing: Annotated[
        bool,
        typer.Option("--allow-missing", help="Let steps name tables, columns, paths and values that they do not find."),
    ] = False,
    allow_repeats: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-repeats", metavar="TABLE.COLUMN", help=f"Publish a column that repeats a hidden value. {SEVERAL}"
        ),
    ] = None,
    like_cloudquery: Annotated[
        bool,
        typer.Option("--like-cloudquery", help="Give CloudQuery's own output: unsalted hashes, and its leaks."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Make every check, and show what becomes of each column; write nothing.")
    ] = False,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Publish a redacted copy of the synced tables, by the rules of CloudQuery's basic transformer.

    Example: awsrel-pg transform redact.yml --to-schema auditors
    """
    from awsrel_pg import transform as library
    from awsrel_pg.config import load
    from awsrel_pg.config.dsn import choose_dsn

    loaded = load(configs)
    summary = library.transform(
        loaded,
        dsn=choose_dsn(dsn, config or (configs if loaded.has_postgresql else [])),
        schema=schema,
        to_schema=to_schema,
        to_dsn=to_dsn,
        tables=tables or [],
        skip_tables=skip_tables or [],
        accept_new_tables=accept_new_tables,
        tables_json=tables_json or [],
        allow_missing=allow_missing,
        allow_repeats=allow_repeats or [],
        like_cloudquery=like_cloudquery,
        dry_run=dry_run,
    )
    for warning in summary.warnings:
        logger.warning("%s", printable(warning), extra={"event": "transform_warning"})
    if output_format is Format.json:
        print_json(asdict(summary))
    elif dry_run:
        print_rows(_actions(summary), ["table", "action", "columns"], output_format)
    else:
        print_rows(list(map(asdict, summary.tables)), ["table", "published_as", "rows"], output_format)


def _actions(summary: "Summary") -> list[dict[str, object]]:
    lines: list[tuple[str, str, object]] = []
    for table in summary.tables:
        fields = asdict(table) | {"renamed": [f"{old} -> {new}" for old, new in table.renamed.items()]}
        if table.published_as != table.table:
            lines.append((table.table, f"published as {table.published_as}", None))
        lines += [(table.table, action.replace("_", " "), fields[action]) for action in ACTIONS if fields[action]]
    lines += [(name, "no longer published", None) for name in summary.dropped]
    lines += [(name, "emptied, as its synced table is absent", None) for name in summary.emptied]
    lines += [(name, "left out, as it is new", None) for name in summary.left_out]
    return [{"table": table, "action": action, "columns": columns} for table, action, columns in lines]
