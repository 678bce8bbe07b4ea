"""The questions about IAM access: who can do what, and what is shared outside."""

from awsrel_pg.questions.session import Answer, filters, session


def who_can(
    action: str,
    resource: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    principal: str | None = None,
    via_roles: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
) -> Answer:
    """Each principal that may do an action to a resource. With `principal`, that one's verdict, even a denial."""
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask_about(
            "awsrel_who_can", resource, where, action=action, for_principal=principal, via_roles=via_roles
        )


def can(
    principal: str,
    dsn: str = "",
    *,
    schema: str | None = None,
    action: str | None = None,
    via_roles: bool = False,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
) -> Answer:
    """The synced resources that a user or role may act on. A function, task or instance stands for its role."""
    with session(dsn, schema) as opened:
        where = filters(account, region, table, sync_group)
        return opened.ask("awsrel_can", principal=principal, action=action, via_roles=via_roles, **where)


def shared(
    dsn: str = "",
    *,
    schema: str | None = None,
    new: bool = False,
    account: str | None = None,
    region: str | None = None,
    sync_group: str | None = None,
) -> Answer:
    """What is public, or open to anyone outside the synced accounts. With `new`, only what the last sync opened."""
    with session(dsn, schema) as opened:
        return opened.ask("awsrel_shared", only_new=new, **filters(account, region, None, sync_group))
