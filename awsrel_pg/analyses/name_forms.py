"""Stores the catalog's forms of ARNs, URLs and names, so that a question takes every spelling that gives an edge."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

import msgspec
from psycopg import errors
from psycopg.types.json import Jsonb

from awsrel_pg.analyses.facts import Analysis
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.resolve.arns import ArnPattern, ArnPatterns
from awsrel_pg.rules.facts import DEFAULT_KIND, Catalog, each
from awsrel_pg.rules.postgres_regex import TemplatePart, template_parts, translate
from awsrel_pg.rules.shapes import Shape
from awsrel_pg.version import VERSION

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NameForm:
    """A row of awsrel_name_forms, whose columns are explained where it is created."""

    applies_to: str
    scope: str
    needle: str
    pattern: str
    path_pattern: str
    spelling: list[TemplatePart] | None
    tables: Sequence[str]
    account: list[TemplatePart] | None = None
    region: list[TemplatePart] | None = None
    is_caseless: bool = False


class _Forms:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._tables_by_kind = catalog, catalog.tables_by_kind()
        self._tables_by_prefix = catalog.tables_by_prefix()

    def __iter__(self) -> Iterator[NameForm]:
        for pattern in ArnPatterns(self._catalog):
            yield from self._of_arn(pattern)
        for url in self._catalog.urls:
            host, path = f"^(?:{self._catalog.host_pattern(url)})$", url.path and f"^(?:{url.path})"
            for scheme in each(url.schemes) or [""]:
                place = url.account or "{account}", url.region or "{region}"
                yield from self._to_name(("url", scheme, url.has), host, path, url.to, url.value or "{name}", *place)
        for kind, facts in self._catalog.kinds.items():
            qualifier = re.escape(facts.qualifier)
            for form in facts.forms:
                yield from self._to_name(("name", "", ""), f"^(?:{form})$", "", kind)
            if qualifier:
                yield from self._to_name(("name", "", facts.qualifier), f"^(?P<name>(?:(?!{qualifier}).)+)", "", kind)
        caseless = {
            table
            for kind, facts in self._catalog.kinds.items()
            for table in self._tables_by_kind.get(kind, ())
            if facts.is_caseless
        }
        yield NameForm("name", "", "", "^(.+)$", "", [[1]], sorted(caseless), is_caseless=True)

    def _of_arn(self, one: ArnPattern) -> Iterator[NameForm]:
        """The three ways in which the resolver finds an ARN's row: by a name, by the row's own ARN, and by its id."""
        shape = one.shape
        applies, pattern = ("arn", shape.service, shape.needle), f"^arn:(?P<partition_>[^:]+):{shape.pattern}$"
        if one.form.to:
            yield from self._to_name(applies, pattern, "", one.form.to, one.form.value)
            return
        text, groups = translate(pattern)
        if one.own_shape and (not one.is_own or "{*}" in shape.text):
            own_arn = template_parts(f"arn:{{partition_}}:{one.own_shape.template}", groups)
            yield NameForm(*applies, text, "", own_arn, [one.table])
        for prefix in each(one.facts.id_prefix):
            for part in sorted(shape.placeholders - {"account", "region"}):
                bare_id = template_parts(f"{prefix}-{{{part}|prefix:{prefix}-}}", groups)
                yield NameForm(*applies, text, "", bare_id, self._tables_by_prefix[prefix])

    def _to_name(
        self,
        applies: tuple[str, str, str],
        pattern: str,
        path_pattern: str,
        kind: str,
        name: str = "{name}",
        account: str = "{account}",
        region: str = "{region}",
    ) -> Iterator[NameForm]:
        facts, whole, path = self._catalog.kinds.get(kind, DEFAULT_KIND), translate(pattern), translate(path_pattern)
        groups = (whole.groups or [""]) + path.groups  # With no group, PostgreSQL gives the whole match as one.
        tables = self._tables_by_kind.get(kind, ())
        # Many accounts have a queue of one name, so the ARN that it probably has is a much quicker way to its row.
        if applies[0] == "url" and facts.scope == "region" and len(tables) == 1 and self._catalog.tables[tables[0]].arn:
            shape, place = Shape(self._catalog.tables[tables[0]].arn), {"account": account, "region": region}
            if len(others := shape.placeholders - place.keys()) == 1:
                likely_arn = shape.build("aws", place | dict.fromkeys(others, name)) or ""
                yield NameForm(*applies, whole.text, path.text, template_parts(likely_arn, groups), tables)
        yield NameForm(
            *applies,
            whole.text,
            path.text,
            template_parts(name, groups),
            tables,
            template_parts(account, groups) if facts.scope in ("region", "account") else None,
            template_parts(region, groups) if facts.scope == "region" else None,
            facts.is_caseless,
        )


def store_name_forms(connection: Connection, catalog: Catalog) -> None:
    """Does nothing if the stored forms came from this catalog and this version."""
    source_hash = sha256(msgspec.msgpack.encode([VERSION, catalog], order="deterministic")).hexdigest()[:16]
    if connection.execute("select source_hash from awsrel_name_forms limit 1").fetchone() == (source_hash,):
        return
    forms = [form for form in _Forms(catalog) if form.spelling and _compiles(connection, form)]
    rows = [vars(form) | {"position": position, "source_hash": source_hash} for position, form in enumerate(forms)]
    connection.execute("delete from awsrel_name_forms")
    connection.execute(query("derive/store_name_forms"), [Jsonb(rows)])


def _compiles(connection: Connection, form: NameForm) -> bool:
    """Whether PostgreSQL takes a pattern that someone wrote by hand. Those made from ARN shapes are always plain."""
    try:
        if form.applies_to != "arn":
            with connection.transaction():
                connection.execute(
                    """select '' collate "C" ~ %s, '' collate "C" ~ %s""", [form.pattern, form.path_pattern]
                )
    except errors.InvalidRegularExpression as error:
        logger.warning(
            "The pattern %s gives edges, but questions cannot use it. PostgreSQL says: %s",
            form.pattern + form.path_pattern,
            error.diag.message_primary,
        )
        return False
    return True


ANALYSIS = Analysis(
    "name_forms", (), lambda: (), link=lambda connection, changes: store_name_forms(connection, changes.catalog)
)
