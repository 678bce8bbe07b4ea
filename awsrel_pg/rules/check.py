"""Finding what is wrong in a catalog file, beyond its types."""

import difflib
import re
from collections.abc import Callable, Collection, Iterator

from awsrel_pg.rules.facts import ID_KIND, Catalog, Form, Name, Rule, Table, Url, each
from awsrel_pg.rules.paths import FieldPath
from awsrel_pg.rules.shapes import Shape
from awsrel_pg.rules.templates import Field, Template


def faults(part: Catalog, whole: Catalog) -> Iterator[str]:
    """Yields "place: reason" for each fault in `part`, which has been merged into `whole`."""
    kinds = whole.tables_by_kind()
    for kind, facts in part.kinds.items():
        yield from _known(f"kinds.{kind}", kind, kinds, "kind of name")
        yield from _compiles(f"kinds.{kind}.forms", _name_pattern, *facts.forms)
    for name, options in part.choices.items():
        for position, option in enumerate(options):
            yield from _name_faults(f"choices.{name}[{position}]", option, kinds, "kind of name")
    for position, url in enumerate(part.urls):
        yield from _name_faults(f"urls[{position}]", url, kinds, "kind of name")
        yield from _url_faults(f"urls[{position}]", url)
    yield from _compiles("not_resources", Shape, *part.not_resources)
    for name, table in part.tables.items():
        yield from _table_faults(name, table, whole, kinds)


def _url_faults(place: str, url: Url) -> Iterator[str]:
    try:
        groups = {*re.compile(url.host).groupindex, *re.compile(url.path).groupindex}
        missing = Template(url.value or "{name}").columns - groups
    except (ValueError, re.error) as error:
        yield f"{place}: {error}."
        return
    if missing:
        yield f"{place}: neither `host` nor `path` has a group (?P<{min(missing)}>...)."


def _table_faults(name: str, table: Table, whole: Catalog, kinds: Collection[str]) -> Iterator[str]:
    place, merged = f"tables.{name}", whole.tables[name]
    if not name.startswith("aws_") and table.refs:
        yield f"{place}: only aws_* tables are scanned, so these refs would never apply."
    if "*" in name and table != Table(refs=table.refs):
        yield f"{place}: a pattern can only have refs."
    if bool(merged.id_prefix) != bool(merged.id_column):
        yield f"{place}: id_prefix and id_column go together."
    ancestors, parent = {name}, merged.parent
    while parent in whole.tables and parent not in ancestors:
        ancestors.add(parent)
        parent = whole.tables[parent].parent
    if parent in ancestors:
        yield f"{place}.parent: a table cannot descend from itself."
    if table.arn:
        yield from _compiles(f"{place}.arn", Shape, table.arn)
    for position, form in enumerate(table.forms):
        yield from _form_faults(
            f"{place}.forms[{position}]", Form(match=form) if isinstance(form, str) else form, merged, kinds
        )
    yield from _compiles(f"{place}.identifier", Template, table.identifier)
    yield from _compiles(f"{place}.label", Template, *each(table.label))
    for kind in each(table.match_only):
        yield from _known(f"{place}.match_only", kind, merged.names, "kind among the table's names")
    for kind, templates in table.names.items():
        yield from _compiles(f"{place}.names.{kind}", Template, *each(templates))
    for position, rule in enumerate(table.refs):
        yield from _rule_faults(f"{place}.refs[{position}]", rule, whole, kinds)


def _form_faults(place: str, form: Form, table: Table, kinds: Collection[str]) -> Iterator[str]:
    try:
        given = Shape(form.match).placeholders
        needed = {column for text in form.key.values() for column in Template(text).columns}
        if form.to:
            needed |= Template(form.value).columns
        elif not table.id_prefix:
            if not table.arn:
                raise ValueError("the table has no `arn` to build, so the form needs `to`")
            needed |= Shape(table.arn).placeholders
    except ValueError as error:
        yield f"{place}: {error}."
        return
    if form.to:
        yield from _known(f"{place}.to", form.to, kinds, "kind of name")
    if missing := needed - given - {"account", "region"}:
        yield f"{place}: the form lacks {{{min(missing)}}}."


def _rule_faults(place: str, rule: Rule, whole: Catalog, kinds: Collection[str]) -> Iterator[str]:
    known, noun = (whole.choices, "list of choices") if rule.by else ([*kinds, ID_KIND], "kind of name")
    yield from _name_faults(place, rule, known, noun)
    yield from _compiles(f"{place}.at", _column_path, *each(rule.at))
    yield from _compiles(f"{place}.find", _name_pattern, rule.find)
    yield from _compiles(f"{place}.by", Template, rule.by)
    yield from _compiles(f"{place}.when", Field, *rule.when)
    yield from _compiles(f"{place}.unless", Field, *rule.unless)
    if rule.exact:
        for kind in filter(None, (rule.exact.to, rule.exact.within)):
            yield from _known(f"{place}.exact", kind, kinds, "kind of name")
        yield from _compiles(f"{place}.exact.value", Template, rule.exact.value)
    if (rule.table or rule.anywhere) and rule.to != ID_KIND:
        yield f'{place}: `table` and `anywhere` go with to = "{ID_KIND}".'
    if rule.table:
        with_ids = [name for name, table in whole.tables.items() if table.id_prefix]
        yield from _known(f"{place}.table", rule.table, with_ids, "table with prefixed ids")


def _column_path(text: str) -> None:
    if not FieldPath(text).column:
        raise ValueError(f"`{text}` must start with a column")


def _name_pattern(text: str) -> None:
    if text and "name" not in re.compile(text).groupindex:
        raise ValueError("it has no group (?P<name>...)")


def _name_faults(place: str, name: Name, known: Collection[str], noun: str) -> Iterator[str]:
    yield from _known(f"{place}.to", name.to, known, noun)
    yield from _compiles(place, Template, name.value, name.account, name.region)


def _known(place: str, name: str, known: Collection[str], noun: str) -> Iterator[str]:
    if name not in known:
        hints = [f" Did you mean `{near}`?" for near in difflib.get_close_matches(name, known, n=1)]
        yield f"{place}: `{name}` is no {noun}.{''.join(hints)}"


def _compiles(place: str, compile_text: Callable[[str], object], *texts: str) -> Iterator[str]:
    for text in texts:
        try:
            compile_text(text)
        except (ValueError, re.error) as error:
            yield f"{place}: {error}."
