"""The one engine for the catalog's rules about which fields hold which kind of name."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from awsrel_pg import globs
from awsrel_pg.resolve.cells import Findings, Position
from awsrel_pg.resolve.estate import Estate
from awsrel_pg.resolve.references import CONTAINERS, HOST_KIND, ID, MAX_NAME_LENGTH, NAME, Reference
from awsrel_pg.rules.conditions import Conditions, caseless_matcher
from awsrel_pg.rules.documents import MAX_REFERENCES, TooLarge
from awsrel_pg.rules.facts import ID_KIND, Catalog, Name, Rule, each
from awsrel_pg.rules.paths import FieldPath, FoundValue, ParsedRow, keys_to
from awsrel_pg.rules.templates import Template

# Many fields take a name, an ARN or a URL. The last two need no rule, and a variable names nothing yet.
_NO_NAME = re.compile(r"^arn:|://|[$#{]\{|\{%").search
_COMMENT = re.compile(r"[ \t]{0,200}#").match
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")

Groups = Mapping[str, str | None]  # What the named groups of a rule's `find` matched.


def type_of(name: Name) -> str:
    return ID if name.to == ID_KIND else NAME


def rules_for(catalog: Catalog, table: str, columns: Collection[str]) -> list[tuple[str, Rule]]:
    """Each path of each rule that applies to a table. A rule whose column is absent is passed over."""
    names = [table, *(name for name in catalog.tables if "*" in name and globs.matcher([name])(table))]
    return [
        (at, rule)
        for name in names
        for rule in catalog.tables[name].refs
        for at in each(rule.at)
        if FieldPath(at).column in columns
    ]


def kinds_in_use(estate: Estate, sources: Collection[str]) -> frozenset[str]:
    """The kinds of name that anything could look up. The rest need no room in the index."""
    catalog = estate.catalog
    kinds = {kind for kind, _ in CONTAINERS.values()}
    kinds |= {form.to for table in catalog.tables.values() for form in table.forms if not isinstance(form, str)}
    if NAME in estate.types:
        kinds |= {HOST_KIND, *(url.to for url in catalog.urls)}
        for table in sources:
            for _, rule in rules_for(catalog, table, estate.layouts[table].columns):
                kinds |= {option.to for option in catalog.choices[rule.to]} if rule.by else {rule.to}
                if rule.exact:
                    kinds |= {rule.exact.to, rule.exact.within}
    return frozenset(kinds)


class NameRule:
    """One rule of the catalog, compiled for one of its paths."""

    def __init__(self, at: str, rule: Rule, catalog: Catalog) -> None:
        self._path = FieldPath(at)
        self.column, self.needle = self._path.column, self._path.needle
        self._pattern = re.compile(rule.find) if rule.find else None
        self._reads_key = any(field.is_matched_key for field in _template(rule.value).fields)
        self._conditions = Conditions(rule.when, rule.unless)
        self._by = Template(rule.by) if rule.by else None
        options = catalog.choices[rule.to] if rule.by else ()
        secret = rule.secret or bool(rule.find) or (bool(rule.by) and rule.to in catalog.secret_choices)
        self._readers = [_NameReader(name, rule, secret=secret or name.secret) for name in options or [rule]]
        self._labels = [(caseless_matcher(option.on), caseless_matcher(option.but)) for option in options]
        self._chosen = lru_cache(maxsize=4096)(self._choose)
        self.columns = {
            self.column,
            *self._conditions.columns,
            *(self._by.columns if self._by else ()),
            *(column for reader in self._readers for column in reader.columns),
        }

    def find(self, row: ParsedRow, root: Position) -> Findings:
        findings: Findings = []
        for whole in self._path.find(row):
            for found, groups in _names_in(whole, self._pattern) if self._pattern else ((whole, None),):
                is_name = self._reads_key or (found[0] and type(found[0]) in (str, int))
                if not is_name or not self._conditions.hold(row, found):
                    continue
                readers = self._chosen(self._by.first(row, found)) if self._by else self._readers
                if readers and (position := root.follow(keys_to(found))):
                    findings += [(position.path, name) for one in readers for name in one.read(row, found, groups)]
                if len(findings) > MAX_REFERENCES:
                    raise TooLarge
        return findings

    def _choose(self, label: str) -> list["_NameReader"]:
        labels = label, _WORD_BREAK.sub("_", label)  # ordersTable and orders-table say what ORDERS_TABLE does.
        labelled = zip(self._labels, self._readers, strict=True)
        return [reader for (on, but), reader in labelled if any(map(on, labels)) and not any(map(but, labels))]


class _NameReader:
    """Reads one kind of name at a value that a rule found. What a choice leaves unsaid, its rule says."""

    def __init__(self, name: Name, rule: Rule, *, secret: bool) -> None:
        self._secret = secret
        self._type, self._guess, self._anywhere = type_of(name), name.guess or rule.guess, rule.anywhere
        self._kind = rule.table if self._type == ID else name.to
        self._value = _template(name.value or rule.value or "{}")
        self._account, self._region = _template(name.account or rule.account), _template(name.region or rule.region)
        self._exact, self._exact_value = rule.exact, _template(rule.exact.value if rule.exact else "")
        self.columns = self._value.columns | self._account.columns | self._region.columns | self._exact_value.columns
        self._reads_match = any(field.is_matched_value for field in self._value.fields)

    def read(self, row: ParsedRow, found: FoundValue, groups: Groups | None) -> Iterator[Reference]:
        if self._reads_match and _NO_NAME(str(found[0])):
            return
        for value in self._value.values(row, found):
            if len(value) > MAX_NAME_LENGTH:
                continue
            account, region = self._account.first(row, found), self._region.first(row, found)
            if groups:
                account, region = groups.get("account") or account, groups.get("region") or region
            exact = None
            if self._exact and (exact_name := self._exact_value.first(row, found)):
                exact = Reference(NAME, exact_name[:MAX_NAME_LENGTH], self._exact.to, within=self._exact.within)
            yield Reference(
                self._type, value, self._kind, account, region,
                guess=self._guess, secret=self._secret, anywhere=self._anywhere, exact=exact,
            )  # fmt: skip


def _names_in(whole: FoundValue, pattern: re.Pattern[str]) -> list[tuple[FoundValue, Groups | None]]:
    """The distinct names in a text, each standing where the text does. A line that is commented out has none."""
    text, key, holder = whole
    names: dict[str, tuple[FoundValue, Groups | None]] = {}
    line, searched = 0, 0
    for match in pattern.finditer(text) if type(text) is str else ():
        line, searched = text.rfind("\n", searched, match.start()) + 1 or line, match.start()
        if not _COMMENT(text, line):
            names[match["name"]] = (match["name"], key, holder), match.groupdict()
    return list(names.values())


_template = lru_cache(maxsize=None)(Template)
