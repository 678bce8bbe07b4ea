"""The question of what nothing uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from awsrel_pg.job.status import rows_have_changed
from awsrel_pg.questions.session import Answer, filters, listed, session


@dataclass(frozen=True)
class UnusedAnswer(Answer):
    checked_kinds: list[str] = field(default_factory=list)
    left_out_kinds: list[str] = field(default_factory=list)  # The answer says nothing about these.


def unused(
    dsn: str = "",
    *,
    schema: str | None = None,
    kinds: Iterable[str] | None = None,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
    include_left_out: bool = False,
    trust_empty: bool = False,
    ignore_tags: str | Iterable[str] | None = None,
    idle_days: int | None = None,
) -> UnusedAnswer:
    """Resources that nothing uses. Read each row's `verified` and `doubts`, and the notes, before deleting any."""
    words = listed(kinds)
    with session(dsn, schema) as opened:
        answer = opened.ask(
            "awsrel_unused",
            kinds=words,
            include_left_out=include_left_out,
            trust_empty=trust_empty,
            ignore_tags=[ignore_tags] if isinstance(ignore_tags, str) else list(ignore_tags or ()) or None,
            idle_days=idle_days,
            rows_changed=rows_have_changed(opened.connection),
            **filters(account, region, None, sync_group),
        )
        (named,) = opened.rows("awsrel_kinds_named", words=words)[0].values() if words else [None]
        states = [
            one
            for one in opened.rows("awsrel_unused_kinds", sync_group=sync_group)
            if one["kind"] in (named or [one["kind"]])
        ]
    checked = [
        one["kind"]
        for one in states
        if one["listed"] or (include_left_out and one["table"] not in one["absent_tables"])
    ]
    left_out = [one["kind"] for one in states if one["kind"] not in checked]
    return UnusedAnswer(**vars(answer), checked_kinds=checked, left_out_kinds=left_out)
