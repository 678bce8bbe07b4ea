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

CONTAINERS = {ACCOUNT: ("account", "aws_account_information"), REGION: ("region", "aws_regions")}  # kind and table
HOST_KIND = "host"  # what every AWS host name is looked up as, besides what a rule says of it

MAX_NAME_LENGTH = MAX_ARN_LENGTH


class Reference(Struct, frozen=True, gc=False, cache_hash=True):
    type: str
    value: str
    kind: str = ""  # of a name
    account: str = ""  # where a name or id lives, if not beside the holder
    region: str = ""
    guess: bool = False
    longer: str = ""  # an ARN read on past spaces and commas, which some names hold


class Gap(Struct, frozen=True, gc=False, array_like=True, cache_hash=True):
    """Why a reference joined nothing. It never holds the reference's text, which could be a secret."""

    reason: Literal["no_row", "ambiguous", "unknown_shape", "too_large"]
    tables: tuple[str, ...] = ()
    account: str = ""
    region: str = ""
    shape: str = ""


class Link(Struct, gc=False, eq=False):
    """What a reference resolved to. Without a `table` there is no edge; with a `gap` the edge joins nothing."""

    type: str
    table: str = ""
    cq_id: str = ""
    identifier: str = ""
    resource: str = ""  # the same for all rows of one resource
    gap: Gap | None = None
    key: str = ""  # its half of an edge's key
    lookups: bytes = b""  # the index's keys that it depends on, found or not
    encoded: tuple[str, bytes] | None = None  # kept by the writer, since many edges share a link


Edges = dict[tuple[str, str], Link]  # a row's, by source_column and the link's key
