"""IAM access. Python normalises each policy here, once; the SQL in sql/functions/access evaluates them."""

from collections.abc import Sequence

from awsrel_pg.analyses.access import tables
from awsrel_pg.analyses.facts import Analysis, Changes, Reader
from awsrel_pg.db.connection import Connection


def _readers() -> Sequence[Reader]:
    from awsrel_pg.analyses.access.readers import readers

    return readers()


def _link(connection: Connection, changes: Changes) -> None:
    from awsrel_pg.analyses.access.link import link

    link(connection, changes)


ANALYSIS = Analysis("access", tables.ALL, _readers, _link, questions=("who-can", "can", "shared"))
