"""Which tables an ARN can belong to, by the catalog's shapes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from awsrel_pg.aws.arn import Arn
from awsrel_pg.rules.facts import Catalog, Form, Table, each
from awsrel_pg.rules.paths import Row
from awsrel_pg.rules.shapes import Shape
from awsrel_pg.rules.templates import Template


class Spelling:
    """One shape of ARN that leads to a table: its own, or one of its forms."""

    def __init__(self, table: str, facts: Table, form: Form, *, is_own: bool) -> None:
        self.table, self.facts, self.form, self.is_own = table, facts, form, is_own
        self._prefixes = tuple(f"{prefix}-" for prefix in each(facts.id_prefix))

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.form.match)

    @cached_property
    def _own_shape(self) -> Shape | None:
        return Shape(self.facts.arn) if self.facts.arn and not self.form.to else None

    @cached_property
    def _templates(self) -> tuple[Template, dict[str, Template]]:
        return Template(self.form.value), {column: Template(text) for column, text in self.form.key.items()}

    def arn(self, partition: str, parts: dict[str, str]) -> str | None:
        """The ARN as the table's rows spell it."""
        return self._own_shape.build(partition, parts) if self._own_shape else None

    def id(self, parts: dict[str, str]) -> str:
        return next((part for part in parts.values() if part.startswith(self._prefixes)), "") if self._prefixes else ""

    def name(self, parts: dict[str, str]) -> str:
        return self._templates[0].first(Row(parts)) if self.form.to else ""

    def key(self, parts: dict[str, str]) -> dict[str, str]:
        """The columns that follow from the ARN's parts."""
        return parts | {column: template.first(Row(parts)) for column, template in self._templates[1].items()}


class Reading(NamedTuple):
    spelling: Spelling
    parts: dict[str, str]


class Spellings:
    def __init__(self, catalog: Catalog) -> None:
        self._by_service: dict[str, list[Spelling]] = defaultdict(list)
        for table, facts in catalog.tables.items():
            own = [Form(match=facts.arn)] if facts.arn and facts.target else []
            for form in (*own, *(Form(match=form) if isinstance(form, str) else form for form in facts.forms)):
                self._by_service[form.match.partition(":")[0]].append(Spelling(table, facts, form, is_own=form in own))
        for spellings in self._by_service.values():
            spellings.sort(key=lambda one: (-catalog.depth(one.table), not one.is_own, one.facts.secondary, one.table))
        self._not_resources = [Shape(text) for text in catalog.not_resources]

    def readings(self, arn: Arn) -> Iterator[Reading]:
        """Every way to read an ARN, the most exact first."""
        rest = arn.without_partition
        for spelling in self._by_service.get(arn.service, ()):
            if (parts := spelling.shape.match(rest)) is not None:
                yield Reading(spelling, parts)

    def is_no_resource(self, arn: Arn) -> bool:
        rest = arn.without_partition
        return any(rest.startswith(shape.service) and shape.match(rest) is not None for shape in self._not_resources)
