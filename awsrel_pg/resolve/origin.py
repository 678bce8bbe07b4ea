"""Where a row comes from. Few rows differ in this, so each origin is worked out once and then known by identity."""

from functools import lru_cache

from msgspec import Struct

from awsrel_pg.aws.arn import Arn
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS, REGION_COLUMNS

_REMEMBERED = 20_000
_NOT_REGIONS = ("global", "aws-global")


class Place(Struct, frozen=True, gc=False, eq=False):
    """Everything about a reference's holder that can change what it resolves to."""

    group: str
    source: str
    account: str
    region: str
    home_account: str  # The owner. For a shared resource, that is not the account that listed it.
    home_region: str
    partition: str  # "" unless the row's ARN names another than the usual one


class Origin(Struct, frozen=True, gc=False, eq=False):
    """A row's place, its sync, and the columns that its account and region were read from."""

    source: str | None
    time: str | None
    account_column: str
    region_column: str
    place: Place


place_of = lru_cache(maxsize=_REMEMBERED)(Place)


@lru_cache(maxsize=_REMEMBERED)
def origin_of(
    columns: str, cells: tuple[str | None, ...], partition: str = "", arn_region: str = "", arn_account: str = ""
) -> Origin:
    """`columns` names the account and region columns, then the ARN column, with commas between them.

    `cells` are the row's sync group, source name and sync time, then its account and region cells.
    """
    *names, arn_column = columns.split(",")
    group, source, time, *context = cells
    filled = {name: cell for name, cell in zip(names, context, strict=True) if cell and cell not in _NOT_REGIONS}
    account_column = next(filter(filled.get, ACCOUNT_COLUMNS), arn_column)
    region_column = next(filter(filled.get, REGION_COLUMNS), arn_column)
    arn_account, arn_region = _stated(arn_account, arn_region, "", "")
    partition = "" if partition == "aws" else partition  # Then rows with and without an ARN share one place.
    account, region = filled.get(account_column, arn_account), filled.get(region_column, arn_region)
    place = place_of(
        group or "", source or "", account, region, arn_account or account, arn_region or region, partition
    )
    return Origin(source, time, account_column, region_column, place)


def home(arn: str, account: str, region: str) -> tuple[str, str]:
    """The account and region in which a resource lives: its ARN's, or else those given."""
    parts = Arn.parse(arn)
    return _stated(parts.account, parts.region, account, region) if parts else (account, region)


def _stated(arn_account: str, arn_region: str, account: str, region: str) -> tuple[str, str]:
    return arn_account if arn_account.isdigit() else account, arn_region if "-" in arn_region else region
