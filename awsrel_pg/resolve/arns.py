"""Which tables an ARN can belong to, by the catalog's shapes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from awsrel_pg.aws.arn import Arn
from awsrel_pg.rules.facts import Catalog, Form, Table, each
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.shapes import Shape
from awsrel_pg.rules.templates import Template


class ArnPattern:
    """One shape of ARN that leads to a table: the table's own, or one of its forms.

    The methods take `parts`, the text that each of the shape's placeholders matched.
    """

    def __init__(self, table: str, facts: Table, form: Form, *, is_own: bool) -> None:
        self.table, self.facts, self.form, self.is_own = table, facts, form, is_own
        self._prefixes = tuple(f"{prefix}-" for prefix in each(facts.id_prefix))

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.form.match)

    @cached_property
    def own_shape(self) -> Shape | None:
        """The shape of the rows' own ARNs, unless this form finds its row by name."""
        return Shape(self.facts.arn) if self.facts.arn and not self.form.to else None

    @cached_property
    def _name_template(self) -> Template:
        return Template(self.form.value)

    @cached_property
    def _key_templates(self) -> dict[str, Template]:
        return {column: Template(text) for column, text in self.form.key.items()}

    def arn(self, partition: str, parts: dict[str, str]) -> str | None:
        """The ARN as the table's rows spell it."""
        return self.own_shape.build(partition, parts) if self.own_shape else None

    def id(self, parts: dict[str, str]) -> str:
        """The part that is one of the table's prefixed ids, or ""."""
        return next((part for part in parts.values() if part.startswith(self._prefixes)), "") if self._prefixes else ""

    def name(self, parts: dict[str, str]) -> str:
        """The name to look up, or "" if this form does not find its row by name."""
        return self._name_template.first(ParsedRow(parts)) if self.form.to else ""

    def key(self, parts: dict[str, str]) -> dict[str, str]:
        """The row's columns that follow from the ARN."""
        return parts | {column: template.first(ParsedRow(parts)) for column, template in self._key_templates.items()}


class ArnMatch(NamedTuple):
    pattern: ArnPattern
    parts: dict[str, str]


class ArnPatterns:
    """All the catalog's ARN patterns. Within a service the most exact come first: a child's before its parent's."""

    def __init__(self, catalog: Catalog) -> None:
        self._by_service: dict[str, list[ArnPattern]] = defaultdict(list)
        for table, facts in catalog.tables.items():
            own = [Form(match=facts.arn)] if facts.arn and facts.target else []
            for form in (*own, *(Form(match=form) if isinstance(form, str) else form for form in facts.forms)):
                self._by_service[form.match.partition(":")[0]].append(
                    ArnPattern(table, facts, form, is_own=form in own)
                )
        for patterns in self._by_service.values():
            patterns.sort(key=lambda one: (-catalog.depth(one.table), not one.is_own, one.facts.secondary, one.table))
        self._not_resources = [Shape(text) for text in catalog.not_resources]

    def __iter__(self) -> Iterator[ArnPattern]:
        return chain.from_iterable(self._by_service.values())

    def matches(self, arn: Arn) -> Iterator[ArnMatch]:
        rest = arn.without_partition
        for pattern in self._by_service.get(arn.service, ()):
            if (parts := pattern.shape.match(rest)) is not None:
                yield ArnMatch(pattern, parts)

    def is_no_resource(self, arn: Arn) -> bool:
        rest = arn.without_partition
        return any(rest.startswith(shape.service) and shape.match(rest) is not None for shape in self._not_resources)
