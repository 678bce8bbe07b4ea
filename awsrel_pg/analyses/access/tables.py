"""The tables of facts about access. sql/schema/0003_facts/70_access.sql says what their columns hold."""

from typing import NamedTuple

from awsrel_pg.analyses.facts import FactTable, SharedTable


class Statement(NamedTuple):
    sid: str
    service: str
    is_allow: bool
    actions: list[str]
    not_actions: bool
    resources: list[str]
    not_resources: bool
    has_variables: bool
    principals: list[str] | None
    not_principals: bool
    conditions: str | None
    audience: list[str] | None
    is_public: bool


PRINCIPALS = FactTable("awsrel_detail_principals", ("principal", "unique_id", "boundary"))
ATTACHMENTS = FactTable("awsrel_detail_attachments", ("holder", "attached"))
POLICIES = FactTable("awsrel_detail_policies", ("holder", "kind", "name", "document", "problem"), keeps_previous=True)
STATEMENTS = SharedTable("awsrel_detail_statements", ("document", *Statement._fields), ((POLICIES, "document"),))
SETTINGS = FactTable("awsrel_detail_access_settings", ("setting", "subject", "value"), keeps_previous=True)
NAMES = FactTable("awsrel_detail_policy_names", ("named", "written", "source_column", "policy", "sid", "element"))

ALL = (PRINCIPALS, ATTACHMENTS, POLICIES, STATEMENTS, SETTINGS, NAMES)
