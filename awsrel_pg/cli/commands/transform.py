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
ACTIONS = ("kept", "hidden", "removed", "renamed", "added", "recased", "rekeyed", "rows_dropped_by")


def transform(
    configs: Annotated[
        list[Path],
        typer.Argument(metavar="CONFIG...", help="CloudQuery YAML with basic transformers: files or directories."),
    ],
    to_schema: Annotated[str, typer.Option("--to-schema", help="The schema to publish in. It is created if need be.")],
    to_dsn: Annotated[
        str | None,
        typer.Option("--to-dsn", envvar="AWSREL_TO_DSN", help="The database to publish in. Default: the synced one."),
    ] = None,
    tables_json: Annotated[
        list[Path] | None,
        typer.Option("--tables-json", help="The sensitive columns, as `cloudquery tables` writes them. Repeatable."),
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Let steps name tables, columns and paths that they do not find.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what becomes of each column; write nothing.")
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
        tables_json=tables_json or [],
        allow_missing=allow_missing,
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
    return [{"table": table, "action": action, "columns": columns} for table, action, columns in lines]
