"""The questions that follow links from a resource: show, impact and path."""

from awsrel_pg.questions.session import Answer, filters, session


def show(
    resource: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    depth: int | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """What a resource refers to, and what refers to it."""
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask_about("awsrel_show", resource, where, max_depth=depth, max_rows=limit)


def impact(
    resource: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    depth: int | None = None,
    mentions: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """Everything that depends on a resource, each with its chain."""
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask_about("awsrel_impact", resource, where, max_depth=depth, max_rows=limit, mentions=mentions)


def path(
    a: str,
    b: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """A shortest connection, from `a` to `b` inclusive. It is empty if there is none."""
    with session(dsn, schema) as opened:
        return opened.ask("awsrel_path", a=a, b=b, max_rows=limit, **filters(account, region, table, sync_group))
