"""What a row can say about another: the references found in it, and the links that they resolve to."""

from typing import Literal

from msgspec import Struct

from awsrel_pg.aws.arn import MAX_ARN_LENGTH

ARN = "arn_reference"
ID = "id_reference"
NAME = "name_reference"
PARENT = "parent_reference"
ACCOUNT = "account_reference"
REGION = "region_reference"
TYPES = (ARN, ID, NAME, PARENT, ACCOUNT, REGION)

# The kind of name and the table that a row's account and region are looked up in.
CONTAINERS = {ACCOUNT: ("account", "aws_account_information"), REGION: ("region", "aws_regions")}
HOST_KIND = "host"  # Every AWS host name is looked up as this kind, besides any that a URL rule gives.

MAX_NAME_LENGTH = MAX_ARN_LENGTH


class Reference(Struct, frozen=True, gc=False, cache_hash=True):
    """An ARN, id or name found in a row. That row is its holder."""

    type: str
    value: str
    kind: str = ""  # A name's kind. For an id, the table that it is of, if a rule says.
    account: str = ""  # Where the target lives, if a rule says. Otherwise it lives where the holder does.
    region: str = ""
    guess: bool = False  # Only a row can confirm it. With no row it gives neither an edge nor a gap.
    secret: bool = False  # It may be a password, so a gap must not hold it.
    longer: str = ""  # The ARN with the text that follows a space or comma, since some names hold those.
    anywhere: bool = False  # The id may be of any region, unless `region` is given.
    exact: "Reference | None" = None  # A second name for the target, which tells namesakes apart.
    within: str = ""  # As in the catalog's `exact`.


class Gap(Struct, frozen=True, gc=False, array_like=True, cache_hash=True):
    """Why a reference joined nothing."""

    reason: Literal["no_row", "ambiguous", "unknown_shape", "too_large"]
    tables: tuple[str, ...] = ()
    account: str = ""
    region: str = ""
    shape: str = ""
    name: str = ""  # The ARN, id or name that has no row, unless it may be a secret.


class Link(Struct, gc=False, eq=False):
    """What a reference resolved to. Without a `table` there is no edge; with a `gap` the edge joins nothing."""

    type: str
    table: str = ""
    cq_id: str = ""
    identifier: str = ""
    resource: str = ""  # The same for all rows of one resource.
    gap: Gap | None = None
    key: str = ""  # The target's half of an edge's key.
    lookups: bytes = b""  # The index keys that resolving it looked up, whether or not they were found.
    is_volatile: bool = False  # It can change though none of those keys does.
    encoded: tuple[tuple[str, ...], bytes] | None = None  # kept by the writer, since many edges share a link


Edges = dict[tuple[str, str], Link]  # One row's edges, by source_column and the link's key.
