"""The question of which resources have an address, a host name, a part of a name or some tags."""

from collections.abc import Iterable

from awsrel_pg.questions.session import Answer, filters, session
from awsrel_pg.questions.tags import tag_list


def find(
    text: str | None = None,
    dsn: str = "",
    *,
    schema: str | None = None,
    tags: str | Iterable[str] | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int | None = None,
) -> Answer:
    """The resources that match the text and have all the tags. A tag is `KEY=VALUE`, or `KEY` for any value."""
    with session(dsn, schema) as opened:
        return opened.ask(
            "awsrel_search",
            words=text,
            with_tags=tag_list(tags),
            max_rows=limit,
            **filters(account, region, table, sync_group),
        )
