"""Taking over, in place, the edge table that CloudQuery's relationships transformer made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import discover
from awsrel_pg.errors import Refused
from awsrel_pg.text import some

EDGE_TABLE = "aws_resource_relationships"
PUBLIC_VIEWS = ("aws_resource_relationships_undirected", "aws_resource_adjacency")
SET_ASIDE = "_original"  # ends the new name of a user's view that had one of those

_SYNC_COLUMNS = {"_cq_sync_group_id": "text", "_cq_source_name": "text", "_cq_sync_time": "timestamp without time zone"}
_COLUMNS = dict.fromkeys(["_cq_id", "source_cq_id", "target_cq_id"], "uuid") | dict.fromkeys(
    [
        "source_table", "source_identifier", "target_table", "source_column", "relationship_type",
        "target_identifier", "source_account_id", "source_region",
    ],
    "text",
)  # fmt: skip

logger = logging.getLogger(__name__)


def require_adoptable(connection: Connection, schema: str, *, asked: bool) -> None:
    if faults := list(_faults(connection)):
        raise Refused(
            f'Schema "{schema}" has an {EDGE_TABLE} that is neither ours nor CloudQuery\'s: {some(faults)}.\n'
            "Rename or drop it."
        )
    if not asked:
        raise Refused(
            f'Schema "{schema}" already has an {EDGE_TABLE}, as CloudQuery\'s transformer makes it.\n'
            "Take the transformer out of the sync, then adopt the table with `awsrel-pg upgrade --adopt`."
        )


def _faults(connection: Connection) -> Iterator[str]:
    found = connection.execute(query("adopt/columns")).fetchall()
    if not found:
        yield "it is not a plain table"
        return
    yield from (f"it lacks {name}" for name in _COLUMNS if name not in {row[0] for row in found})
    for name, kind, not_null in found:
        expected = (_COLUMNS | _SYNC_COLUMNS).get(name)
        if expected is None and (not_null or not name.startswith("_cq_")):  # a sync can add more of its own
            yield f"it has a column {name}"
        elif expected not in (None, kind):
            yield f"{name} is {kind}"


@contextmanager
def adopting(connection: Connection, schema: str) -> Iterator[None]:
    """Makes the table and its neighbours ready for the block, which applies the revisions."""
    logger.warning(
        "Adopting %s. CloudQuery's relationships transformer must be out of the sync first: "
        "it would overwrite the edges, or fail on the table's new key.",
        EDGE_TABLE,
        extra={"event": "adopting"},
    )
    connection.execute(query("adopt/reshape"))
    in_the_way = connection.execute(query("adopt/views"), {"names": list(PUBLIC_VIEWS), "suffix": SET_ASIDE}).fetchall()
    for name, rename, _ in in_the_way:
        connection.execute(rename)
        logger.warning("Your view %s is now %s%s.", name, name, SET_ASIDE, extra={"event": "view_renamed"})
    yield
    for _, _, grants in in_the_way:
        connection.execute(grants)
    present = [table.name for table in discover(connection, schema)]
    if kept := [name for (name,) in connection.execute(query("adopt/keep"), [present])]:
        message = "These tables are not synced here, so their edges are kept until they are: %s."
        logger.warning(message, some(sorted(kept)), extra={"event": "edges_kept"})


def is_adopted(connection: Connection) -> bool:
    """Told by the key's name, which outlasts the loss of any of our other tables."""
    ours = "select from pg_constraint where (conrelid, conname) = (to_regclass(%s), 'awsrel_edges_pkey')"
    return not connection.execute(ours, [EDGE_TABLE]).rowcount
