"""The question of what has changed."""

from dataclasses import replace
from datetime import datetime

from awsrel_pg.questions.session import Answer, filters, session


def diff(
    dsn: str = "",
    *,
    schema: str | None = None,
    since: int | str | datetime | None = None,
    sync_group: str | None = None,
    resources: bool = False,
    resource: str | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
) -> Answer:
    """The links added and removed, or with `resources` the resources created and deleted.

    They are those since a run, a time or a sync group; by default, those of the last run that changed any.
    """
    with session(dsn, schema) as opened:
        answer = opened.ask(
            "awsrel_diff",
            since=None if since is None else str(since),
            resources=resources,
            resource=resource,
            **filters(account, region, table, sync_group),
        )
        # The sync group is the old side of the comparison.
        return replace(answer, synced_at=opened.rows("awsrel_synced_at")[0]["awsrel_synced_at"])
