"""Which VPC to draw each resource in."""

from collections import defaultdict
from collections.abc import Collection

from psycopg.rows import dict_row

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.questions.session import Row

VPC_TABLE = "aws_ec2_vpcs"


def vpcs_of(connection: Connection, nodes: Collection[Row], sync_group: str | None) -> dict[str, Row]:
    """By node id, for those that are in exactly one VPC of their own region: directly, or through their subnets."""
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
    rows = {"tables": [node["table"] for node in nodes], "ids": [node["cq_id"] for node in nodes], "group": sync_group}
    found = defaultdict(list)
    for row in connection.cursor(row_factory=dict_row).execute(query("questions/networks"), rows):
        found[row["from_key"]].append(row)
    return found
