"""The questions that follow links from a resource: show, impact, needs and path."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from awsrel_pg.questions.effects import totals
from awsrel_pg.questions.session import Answer, Row, filters, session


@dataclass(frozen=True)
class Impact(Answer):
    resources: list[Row] = field(default_factory=list)  # All that were asked about. `resource` is the first.
    summary: list[Row] = field(init=False)  # A `count` for each `effect`, `service` and `account_id`.

    def __post_init__(self) -> None:
        object.__setattr__(self, "summary", totals(self.rows))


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
    resource: str | Iterable[str],
    dsn: str = "",
    *,
    schema: str | None = None,
    depth: int | None = None,
    mentions: bool = False,
    past_effects: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Impact:
    """What depends on one resource or on several, with the worst effect of their loss on each."""
    resources = [resource] if isinstance(resource, str) else list(resource)
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        answer = opened.ask(
            "awsrel_impact",
            resources=resources,
            max_depth=depth,
            max_rows=limit,
            mentions=mentions,
            past_effects=past_effects,
            **where,
        )
        starts = opened.rows("awsrel_starts", resources=resources, **where)
        return Impact(**vars(replace(answer, resource=starts[0])), resources=starts)


def needs(
    resource: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    depth: int | None = None,
    past_effects: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """What a resource depends on, with the effect on it of losing each."""
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask_about(
            "awsrel_needs", resource, where, max_depth=depth, max_rows=limit, past_effects=past_effects
        )


def path(
    a: str,
    b: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    directed: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """A shortest connection, from `a` to `b` inclusive. It is empty if there is none.

    With `directed`, it is the route by which `a` depends on `b`.
    """
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask("awsrel_path", a=a, b=b, max_rows=limit, directed=directed, **where)
