"""Completing the catalog from a few rows of each table. The rows are trusted first and the catalog second."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from awsrel_pg.aws import ids
from awsrel_pg.aws.arn import Arn
from awsrel_pg.resolve.arns import ArnPatterns
from awsrel_pg.resolve.estate import Estate, Layout, own_arn
from awsrel_pg.rules.conventions import CONTEXT_COLUMNS, bare_key_column, named_after, own_arn_column, singular
from awsrel_pg.rules.facts import Catalog, Form, Kind, Table, each
from awsrel_pg.rules.shapes import Shape

SAMPLE_ROWS = 8
_MAX_KEY_GUESSES = 2_000

SampleRow = Mapping[str, str | None]

_PREFIXED_ID = re.compile(r"([a-z][a-z0-9-]{0,40})-[0-9a-f]{8}(?:[0-9a-f]{9})?")
_ARN_START = re.compile(r"arn:[^:]+:([a-z0-9-]+):([^:]*):([^:]*):(/?[A-Za-z][\w-]*[/:])(.+)")
_LAST_PLACEHOLDER = re.compile(r"[/:]\{(\w+)~?\}$")


class Sample(Struct):
    layout: Layout
    rows: Sequence[SampleRow]  # `_cq_id` and the `sample_columns`
    has_parents: bool


def sample_columns(catalog: Catalog, layout: Layout) -> list[str]:
    """The columns that could be a table's own identifiers, or part of a key that follows from a reference."""
    facts = catalog.tables.get(layout.name)
    keyed = {column for key in facts.keys.values() for column in key} if facts else set()
    own = (facts.own_arn, facts.id_column, facts.identifier) if facts else ()
    return [
        column
        for column in layout.text_columns
        if column in (*CONTEXT_COLUMNS, *own, *keyed, "arn", "id", "name", "input_hash")
        or (facts is None and column.endswith(("_arn", "_id", "_name")) and not column.startswith("_cq_"))
    ]


def learn(catalog: Catalog, samples: Mapping[str, Sample]) -> Estate:
    keys = {name: _key(catalog.tables.get(name), sample) for name, sample in samples.items()}
    version = _plugin_version(catalog, keys)
    learner = _Learner(catalog, samples)
    copies = tuple(name for name in sorted(samples) if learner.is_copy(name))
    # The table most likely to own a shape or prefix comes first, and so claims it.
    for name in sorted(samples, key=lambda name: (samples[name].has_parents, name[:4] != "aws_", len(name), name)):
        if name in copies:
            learner.tables[name] = Table()
        else:
            learner.add(name, keys[name] or ())
    tables = learner.tables
    return Estate(
        replace(catalog, tables=tables, kinds=learner.kinds),
        {name: replace(sample.layout, parents=_parents(name, tables, samples)) for name, sample in samples.items()},
        {
            name: key
            for name, facts in tables.items()
            if (key := _catalog_key(catalog, facts, version) if keys.get(name) is None else keys[name])
        },
        copies=copies,
    )


class _Learner:
    def __init__(self, catalog: Catalog, samples: Mapping[str, Sample]) -> None:
        self.tables, self.kinds = dict(catalog.tables), dict(catalog.kinds)
        self._catalog, self._samples = catalog, samples
        self._arn_patterns = ArnPatterns(catalog)
        self._prefixes = {prefix for facts in catalog.tables.values() for prefix in each(facts.id_prefix)}
        self._shapes: set[str] = set()

    def is_copy(self, name: str) -> bool:
        """Whether a table only repeats what other tables say, as an inventory, embeddings or a backup do."""
        if name in self._catalog.tables:
            return False
        sample = self._samples[name]
        columns = set(sample.layout.columns)
        if any(map(columns.issuperset, self._catalog.copy_columns)):
            return True
        # A backup is named after its table and repeats its ids. A detached partition is too, but has ids of its own.
        # Each sample is a table's lowest ids, so two tables with much the same rows have some in both samples.
        own_columns = {column for column in columns if not column.startswith("_cq_")}
        own_ids = {row["_cq_id"] for row in sample.rows}
        for other, original in self._samples.items():
            is_named_after = other in self._catalog.tables and f"_{other}_" in f"_{name}_"
            if is_named_after and own_columns <= set(original.layout.columns):
                return any(row["_cq_id"] in own_ids for row in original.rows)
        # One table of CloudQuery's lists one service's resources.
        arns = [arn for row in sample.rows if (arn := Arn.parse(row.get("arn")))]
        return not sample.has_parents and len({arn.service for arn in arns}) > 1

    def add(self, name: str, key: tuple[str, ...]) -> None:
        sample, facts = self._samples[name], self.tables.get(name)
        columns = sample.layout.columns
        if facts is not None and (facts.own_arn in columns or not facts.own_arn):
            self._check_shape(name, facts)
            return
        column = own_arn_column(name, columns)
        arns = [arn for row in sample.rows if (arn := own_arn(row.get(column)))]
        if facts is not None:  # In this plugin version, the ARN's column has another name.
            if arns and name in self._owners(arns[0]):
                self.tables[name] = replace(facts, own_arn=column)
            return
        owners = [owner for arn in arns for owner in self._owners(arn)]
        if former := next((owner for owner in owners if self._is_renamed(owner, name)), None):
            self.tables[name] = replace(self.tables[former], own_arn=column, parent="")
            self.tables[former] = Table()
            return
        shapes = {_shape_of(arn) for arn in arns}
        if owners or not arns or not shapes.isdisjoint(self._shapes):
            column, shapes = "", set()  # The column only repeats another table's ARN.
        self._shapes |= shapes - {""}
        facts = Table(own_arn=column, arn=min(shapes) if len(shapes) == 1 else "")
        if not column and not sample.has_parents and name.startswith("aws_"):
            facts = replace(facts, identifier=bare_key_column(name, key))
        self.tables[name] = self._with_id(name, facts, key) if name.startswith("aws_") else facts

    def _check_shape(self, name: str, facts: Table) -> None:
        """CloudQuery makes up some ARNs. If the rows' ARNs lack AWS's shape, they are matched by their last part."""
        arns = [arn.without_partition for row in self._samples[name].rows if (arn := Arn.parse(row.get(facts.own_arn)))]
        last = _LAST_PLACEHOLDER.search(facts.arn)
        if not (arns and last and facts.target) or facts.id_prefix or facts.secondary:
            return
        shape = Shape(facts.arn)
        if shape.placeholders - {"account", "region"} == {last[1]} and all(shape.match(arn) is None for arn in arns):
            self.kinds[name] = Kind(scope="region" if "region" in shape.placeholders else "account")
            self.tables[name] = replace(
                facts,
                names=facts.names | {name: f"{{{facts.own_arn}|last:/|last::}}"},
                forms=(*facts.forms, Form(match=facts.arn, to=name, value=f"{{{last[1]}}}")),
            )

    def _owners(self, arn: str) -> list[str]:
        parsed = Arn.parse(arn)
        matches = self._arn_patterns.matches(parsed) if parsed else ()
        return [match.pattern.table for match in matches if match.pattern.is_own]

    def _is_renamed(self, former: str, name: str) -> bool:
        same_noun = singular(former.rpartition("_")[2]) == singular(name.rpartition("_")[2])
        return same_noun and name.startswith("aws_") and former not in self._samples and bool(self.tables[former].arn)

    def _with_id(self, name: str, facts: Table, key: tuple[str, ...]) -> Table:
        rows = self._samples[name].rows
        keyed = [column for column in key if column not in CONTEXT_COLUMNS]
        for column in rows[0] if rows else ():
            values = [row[column] or "" for row in rows]
            prefixes = {found[1] if (found := _PREFIXED_ID.fullmatch(value)) else "" for value in values}
            if facts.own_arn:
                is_own = (rows[0][facts.own_arn] or "").endswith(values[0])
            else:
                is_own = keyed == [column] or column == named_after(name, rows[0], "_id")
            is_name = column.endswith("name")  # chosen by a user, as `nightly-20240301` is
            if is_own and not is_name and len(prefixes) == 1 and prefixes.isdisjoint({"", *self._prefixes}):
                self._prefixes |= prefixes
                return replace(facts, id_column=column, id_prefix=tuple(prefixes))
        return facts


def _shape_of(arn: str) -> str:
    """A shape for ARNs like this one, or "" if it has no resource type to tell it from its service's others."""
    found = _ARN_START.fullmatch(arn)
    if found is None:
        return ""
    service, region, account, resource_type, rest = found.groups()
    separators = ["", *re.findall("[/:]", rest)]
    segments = "".join(f"{separator}{{part{number}}}" for number, separator in enumerate(separators))
    return f"{service}:{region and '{region}'}:{account and '{account}'}:{resource_type}{segments}"


def _key(facts: Table | None, sample: Sample) -> tuple[str, ...] | None:
    """The columns that the ids are computed from: () if none that we tried, None if the rows cannot tell."""
    # A computed id is a UUID of version 5. Older plugins' ids are random.
    rows = [row for row in sample.rows if (row["_cq_id"] or "")[14:15] == "5"]
    if not rows:
        return None
    columns = [column for column in rows[0] if column != "_cq_id"]
    for key in facts.keys.values() if facts else ():
        if set(key) <= set(columns) and ids.is_key(key, rows):
            return key
    if facts and not (facts.arn or facts.id_prefix or facts.forms):
        return ()  # No reference leads to a missing row of this table, so its key is of no use.
    return ids.find_key(rows[:2], columns, max_guesses=_MAX_KEY_GUESSES) or ()


def _plugin_version(catalog: Catalog, keys: Mapping[str, tuple[str, ...] | None]) -> str:
    """The version that agrees with the most keys among those that changed between versions, else the newest."""
    votes = Counter(
        version
        for name, key in keys.items()
        if name in catalog.tables and len(set(catalog.tables[name].keys.values())) > 1
        for version, listed in catalog.tables[name].keys.items()
        if listed == key
    )
    return max(reversed(catalog.versions), key=votes.__getitem__)


def _catalog_key(catalog: Catalog, facts: Table, version: str) -> tuple[str, ...]:
    return next((facts.keys[one] for one in (version, *reversed(catalog.versions)) if one in facts.keys), ())


def _parents(name: str, tables: Mapping[str, Table], samples: Mapping[str, Sample]) -> tuple[str, ...]:
    if not samples[name].has_parents:
        return ()
    listed = tables[name].parent
    if listed in samples or (listed and tables[listed].keys):
        return (listed,)
    # CloudQuery names a child after its parent, so the longest common start is the likeliest.
    service = "_".join(name.split("_")[:2])
    related = [other for other in samples if other != name and other.startswith(service) and samples[other].rows]
    return tuple(
        sorted(related, key=lambda other: (not name.startswith(singular(other)), -_words_in_common(name, other), other))
    )


def _words_in_common(one: str, other: str) -> int:
    pairs = zip(map(singular, one.split("_")), map(singular, other.split("_")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
