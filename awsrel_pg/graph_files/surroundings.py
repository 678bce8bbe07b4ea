"""What a map needs besides its nodes and links: the VPC of each resource, and the links that leave the map."""

from collections import defaultdict
from collections.abc import Collection

from psycopg.rows import dict_row

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.questions.session import Row

VPC_TABLE = "aws_ec2_vpcs"
MAX_COUNTED = 10_000  # Past this many rows that refer to one resource, the page says "at least".


def further_links(
    connection: Connection, nodes: Collection[Row], drawn: Collection[Row], sync_group: str | None
) -> list[Row]:
    """The links of `nodes`: a row for each that ends at one of `drawn`, and counts of those that end elsewhere."""
    arguments = _arguments(nodes, sync_group) | {
        "identifiers": [node["identifier"] for node in nodes],
        "drawn": [node["id"] for node in drawn],
        "meanings": ["uses", "used_by", "mutual", "mention"],
        "max_count": MAX_COUNTED,
    }
    return connection.cursor(row_factory=dict_row).execute(query("questions/further_links"), arguments).fetchall()


def vpcs_of(connection: Connection, nodes: Collection[Row], sync_group: str | None) -> dict[str, Row]:
    """The VPC of each node that is in exactly one VPC of its own region, directly or through its subnets."""
    direct = _networks(connection, nodes, sync_group)
    between = {row["id"]: row for rows in direct.values() for row in rows if row["table"] != VPC_TABLE}
    further = _networks(connection, between.values(), sync_group)
    homes = {}
    for node in nodes:
        near = [node] if node["table"] == VPC_TABLE else direct[node["id"]]
        found = {row["id"]: row for one in near for row in (one, *further[one["id"]]) if row["table"] == VPC_TABLE}
        if len(found) == 1 and (vpc := found.popitem()[1])["region"] in (node["region"], None):
            homes[node["id"]] = vpc
    return homes


def _networks(connection: Connection, nodes: Collection[Row], sync_group: str | None) -> dict[str, list[Row]]:
    found = defaultdict(list)
    cursor = connection.cursor(row_factory=dict_row)
    for row in cursor.execute(query("questions/networks"), _arguments(nodes, sync_group)):
        found[row["from_key"]].append(row)
    return found


def _arguments(nodes: Collection[Row], sync_group: str | None) -> dict[str, object]:
    return {"tables": [node["table"] for node in nodes], "ids": [node["cq_id"] for node in nodes], "group": sync_group}
