"""The questions of what can reach what over the network."""

from awsrel_pg.questions.session import Answer, filters, session


def reach(
    source: str,
    target: str,
    dsn: str = "",
    *,
    port: int | None = None,
    protocol: str | None = None,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
) -> Answer:
    """One row, whose `verdict` is reachable, blocked or unknown. Either end is `internet`, an address or a resource.

    A port is TCP's unless `protocol` says otherwise. With neither, `open_ports` lists those of every protocol.
    """
    with session(dsn, schema) as opened:
        return opened.ask(
            "awsrel_reach",
            source=source,
            target=target,
            port=port,
            protocol="all" if port is None and protocol is None else protocol,
            **filters(account, region, table, sync_group),
        )


def exposed(
    dsn: str = "",
    *,
    port: int | None = None,
    protocol: str | None = None,
    new: bool = False,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
) -> Answer:
    """What the internet can reach, or with `new` what the last sync opened. A row's `verdict` may be unknown."""
    with session(dsn, schema) as opened:
        return opened.ask(
            "awsrel_exposed",
            port=port,
            only_protocol=protocol,
            only_new=new,
            **filters(account, region, table, sync_group),
        )
