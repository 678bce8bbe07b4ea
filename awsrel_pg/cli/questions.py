"""The commands that ask the graph a question."""

from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import answers
from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.question_options import (
    AccountOption,
    GroupOption,
    RegionOption,
    ResourceArgument,
    TableOption,
    connection_string,
)


def show(
    resource: ResourceArgument,
    depth: Annotated[int, typer.Option(help="How many steps to go.")] = 1,
    limit: Annotated[int, typer.Option(help="The most lines to list.")] = 1000,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Show what a resource refers to, and what refers to it.

    Example: awsrel-pg show app --table iam_roles --account 111122223333
    """
    answer = awsrel_pg.show(
        resource, connection_string(dsn, config), schema=schema, depth=depth, limit=limit,
        account=account, region=region, table=table, sync_group=sync_group,
    )  # fmt: skip
    answers.print_show(answer, output_format)


def impact(
    resource: ResourceArgument,
    depth: Annotated[int | None, typer.Option(help="Stop after this many steps.")] = None,
    mentions: Annotated[bool, typer.Option("--mentions", help="Also follow tags, descriptions and the like.")] = False,
    limit: Annotated[int, typer.Option(help="The most resources to list.")] = 10_000,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """List everything that depends on a resource, directly or not.

    Example: awsrel-pg impact subnet-8b09e3100cffd547a
    """
    answer = awsrel_pg.impact(
        resource, connection_string(dsn, config), schema=schema, depth=depth, mentions=mentions, limit=limit,
        account=account, region=region, table=table, sync_group=sync_group,
    )  # fmt: skip
    answers.print_impact(answer, output_format)


def path(
    a: ResourceArgument,
    b: ResourceArgument,
    limit: Annotated[int, typer.Option(help="The most resources to search from each end.")] = 50_000,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Show a shortest connection between two resources. The filters narrow each end that they fit.

    Example: awsrel-pg path alias/data private-a --account 111122223333 --region us-east-1
    """
    answer = awsrel_pg.path(
        a, b, connection_string(dsn, config), schema=schema, limit=limit,
        account=account, region=region, table=table, sync_group=sync_group,
    )  # fmt: skip
    answers.print_path(answer, output_format)


def unused(
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Only this kind, such as volumes. Repeatable.")
    ] = None,
    include_left_out: Annotated[
        bool, typer.Option("--include-left-out", help="Also list, as unverified, the kinds that would be left out.")
    ] = False,
    account: AccountOption = None,
    region: RegionOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """List the volumes, addresses, security groups, keys and the like that nothing uses.

    Example: awsrel-pg unused --kind volumes --format csv
    """
    answer = awsrel_pg.unused(
        connection_string(dsn, config), schema=schema, kinds=kind, include_left_out=include_left_out,
        account=account, region=region, sync_group=sync_group,
    )  # fmt: skip
    answers.print_unused(answer, output_format)


def dangling(
    include_uncertain: Annotated[
        bool, typer.Option("--include-uncertain", help="Also list targets that may be another account's.")
    ] = False,
    account: AccountOption = None,
    region: RegionOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """List the references to things that are gone.

    Example: awsrel-pg dangling --account 111122223333
    """
    answer = awsrel_pg.dangling(
        connection_string(dsn, config), schema=schema, include_uncertain=include_uncertain,
        account=account, region=region, sync_group=sync_group,
    )  # fmt: skip
    answers.print_dangling(answer, output_format)


def diff(
    since: Annotated[
        str | None, typer.Option(metavar="RUN|TIME", help="A run's id, a time (UTC unless it says), or '2 days'.")
    ] = None,
    sync_group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Compare the current graph with this sync group.")
    ] = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """List the links added and removed, by default by the last run that changed any.

    Example: awsrel-pg diff --since '7 days'
    """
    answer = awsrel_pg.diff(connection_string(dsn, config), schema=schema, since=since, sync_group=sync_group)
    answers.print_diff(answer, output_format)


def coverage(
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Show what the last run could not link, why, and which tables to sync.

    Example: awsrel-pg coverage --format csv
    """
    answer = awsrel_pg.coverage(connection_string(dsn, config), schema=schema, sync_group=sync_group)
    answers.print_coverage(answer, output_format)
