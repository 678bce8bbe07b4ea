"""The facts behind `reach` and `exposed`. The evaluator that reads them is in sql/functions/network/."""

from collections.abc import Sequence
from functools import cache

from awsrel_pg.analyses.facts import Analysis, Changes, Reader
from awsrel_pg.analyses.network import balancers, cloud_map, footholds, front_doors, interfaces, rules, services, vpcs
from awsrel_pg.analyses.network.catalog import load_exposure
from awsrel_pg.analyses.network.ranges import PROTOCOLS, multirange, port_span
from awsrel_pg.analyses.network.tables import ALL_TABLES
from awsrel_pg.db.connection import Connection


@cache
def _readers() -> Sequence[Reader]:
    return [
        *rules.READERS,
        *vpcs.READERS,
        *interfaces.READERS,
        *balancers.READERS,
        *front_doors.READERS,
        *cloud_map.READERS,
        *footholds.READERS,
        *services.readers(),
    ]


def _store_catalog(connection: Connection, changes: Changes) -> None:
    """Copies the part of the catalog that the questions read. A new catalog makes a run redo everything."""
    if not changes.is_everything and connection.execute("select from awsrel_net_entry_tables limit 1").rowcount:
        return
    exposure = load_exposure()
    connection.execute("delete from awsrel_net_sensitive_ports; delete from awsrel_net_entry_tables")
    with connection.cursor().copy("copy awsrel_net_sensitive_ports from stdin") as copy:
        for service, by_protocol in exposure.sensitive_ports.items():
            spans = [port_span(PROTOCOLS[name], port, port) for name, ports in by_protocol.items() for port in ports]
            copy.write_row((service, multirange(spans)))
    with connection.cursor().copy("copy awsrel_net_entry_tables from stdin") as copy:
        for position, spellings in enumerate(exposure.entry_tables):
            copy.write_row((position, spellings))


ANALYSIS = Analysis("network", ALL_TABLES, _readers, _store_catalog, questions=("reach", "exposed"))
