"""The questions, as Python functions. Their arguments are the commands'; docs/questions.md describes the rows."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from awsrel_pg.questions.session import Answer, session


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
    which = naming(account, region, table, sync_group) | {"resource": resource}
    return _about(dsn, schema, "awsrel_show", which, max_depth=depth, max_rows=limit)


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
    which = naming(account, region, table, sync_group) | {"resource": resource}
    return _about(dsn, schema, "awsrel_impact", which, max_depth=depth, max_rows=limit, mentions=mentions)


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
        return opened.ask("awsrel_path", a=a, b=b, max_rows=limit, **naming(account, region, table, sync_group))


def unused(
    dsn: str = "",
    *,
    schema: str | None = None,
    kinds: Iterable[str] | None = None,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
    include_left_out: bool = False,
) -> Answer:
    """Resources that nothing uses. Read each row's `verified`, and the notes, before deleting any."""
    names = [name.strip() for text in ([kinds] if isinstance(kinds, str) else kinds or ()) for name in text.split(",")]
    with session(dsn, schema) as opened:
        return opened.ask(
            "awsrel_unused",
            kinds=names or None,
            include_left_out=include_left_out,
            **naming(account, region, None, sync_group),
        )


def dangling(
    dsn: str = "",
    *,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
    include_uncertain: bool = False,
) -> Answer:
    """References to things that are gone, as opposed to not synced."""
    with session(dsn, schema) as opened:
        where = naming(account, region, None, sync_group)
        return opened.ask("awsrel_dangling", include_uncertain=include_uncertain, **where)


def diff(
    dsn: str = "",
    *,
    schema: str | None = None,
    since: int | str | datetime | None = None,
    sync_group: str | None = None,
) -> Answer:
    """The links added and removed since a run, a time or a sync group; by default, by the last run that changed any."""
    with session(dsn, schema) as opened:
        return opened.ask("awsrel_diff", since=None if since is None else str(since), sync_group=sync_group)


def coverage(dsn: str = "", *, schema: str | None = None, sync_group: str | None = None) -> Answer:
    """What the last run could not link, by cause."""
    with session(dsn, schema) as opened:
        return opened.ask("awsrel_coverage", sync_group=sync_group)


def naming(account: str | None, region: str | None, table: str | None, sync_group: str | None) -> dict[str, object]:
    """The stored functions' names for the filters."""
    return {"in_account": account, "in_region": region, "in_table": table, "sync_group": sync_group}


def _about(dsn: str, schema: str | None, function: str, which: dict[str, object], **more: object) -> Answer:
    with session(dsn, schema) as opened:
        answer = opened.ask(function, **which, **more)
        return replace(answer, resource=opened.ask("awsrel_find", **which).rows[0])
