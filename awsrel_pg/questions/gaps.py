"""The questions about references that led to no row: dangling and coverage."""

from awsrel_pg.questions.session import Answer, filters, session


def dangling(
    dsn: str = "",
    *,
    schema: str | None = None,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
    include_uncertain: bool = False,
    mentions: bool = False,
) -> Answer:
    """References to things that are gone or about to be deleted, as opposed to not synced. The riskiest come first."""
    with session(dsn, schema) as opened:
        where = filters(account, region, None, sync_group)
        return opened.ask("awsrel_dangling", include_uncertain=include_uncertain, mentions=mentions, **where)


def coverage(dsn: str = "", *, schema: str | None = None, sync_group: str | None = None) -> Answer:
    """What the last run could not link, by cause."""
    with session(dsn, schema) as opened:
        return opened.ask("awsrel_coverage", sync_group=sync_group)
