"""The question of what nothing uses."""

from collections.abc import Iterable

from awsrel_pg.questions.session import Answer, filters, listed, session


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
    with session(dsn, schema) as opened:
        return opened.ask(
            "awsrel_unused",
            kinds=listed(kinds),
            include_left_out=include_left_out,
            **filters(account, region, None, sync_group),
        )
