"""The question of what has changed."""

from datetime import datetime

from awsrel_pg.questions.session import Answer, session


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
