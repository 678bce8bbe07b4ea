"""The arguments and options that the questions share."""

from typing import Annotated, TypedDict

import typer

from awsrel_pg.cli.option_sets import OptionSet

RESOURCE_HELP = "An ARN, id, name, URL, host name or IP address."

ResourceArgument = Annotated[str, typer.Argument(help=RESOURCE_HELP)]
CentreArgument = Annotated[str | None, typer.Argument(help=f"Take only its neighbourhood. {RESOURCE_HELP}")]
NeighbourhoodDepthOption = Annotated[
    int | None, typer.Option("--depth", metavar="STEPS", help="How far the neighbourhood reaches. Default: 1 step.")
]
AccountOption = Annotated[
    str | None, typer.Option("--account", metavar="ACCOUNT", help="Look only in this account, by its id or name.")
]
RegionOption = Annotated[str | None, typer.Option("--region", metavar="REGION", help="Look only in this region.")]
TableOption = Annotated[
    str | None, typer.Option("--table", metavar="TYPE", help="Look only at this table or type, such as sqs_queues.")
]
GroupOption = Annotated[
    str | None, typer.Option("--sync-group", metavar="GROUP", help="Ask about this sync group, not the newest.")
]


class Filters(TypedDict):
    account: str | None
    region: str | None
    sync_group: str | None


class ResourceFilters(Filters):
    table: str | None


def _filters(account: AccountOption = None, region: RegionOption = None, sync_group: GroupOption = None) -> Filters:
    return {"account": account, "region": region, "sync_group": sync_group}


def _resource_filters(
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
) -> ResourceFilters:
    return {"account": account, "region": region, "table": table, "sync_group": sync_group}


FilterOptions = Annotated[Filters, OptionSet(_filters)]
ResourceFilterOptions = Annotated[ResourceFilters, OptionSet(_resource_filters)]
