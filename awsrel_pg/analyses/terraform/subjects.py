"""The plan's changes, each with its type's facts and with the resource that it is about in the graph."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from msgspec.structs import replace

from awsrel_pg.analyses.terraform.catalog import UNKNOWN, Part, Whole, types
from awsrel_pg.analyses.terraform.lookups import Finder, Lookup, Place, parent_attributes, place_named_in
from awsrel_pg.analyses.terraform.plan_file import Change, Difference, Plan, Values
from awsrel_pg.analyses.terraform.references import Text, is_unknown_within, texts_in

Node: TypeAlias = dict[str, Any]  # an awsrel_node
Match: TypeAlias = dict[str, Any]  # a row of awsrel_plan_matches
Matcher: TypeAlias = Callable[[list[tuple[Lookup, ...]]], list[Match]]

_ONLY_LABELS = ("tags", "tags_all")
_FOLLOWER_TABLES = ("aws_ec2_network_interfaces", "aws_ec2_ebs_volumes", "aws_elasticache_clusters")


@dataclass(eq=False)
class Subject:
    """A change, and its resource or, if it is a part, its parent."""

    change: Change
    kind: Whole | Part
    action: str  # what happens in AWS: delete, replace, update, create or no-op
    lookups: list[Lookup] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)  # One, except that edges can give a missing resource several ids.
    why_unmatched: str | None = None

    @property
    def key(self) -> str | None:
        return self.nodes[0]["key"] if self.nodes else None

    @property
    def goes(self) -> bool:
        return self.action in ("delete", "replace")

    @property
    def tables(self) -> tuple[str, ...]:
        return self.kind.table if isinstance(self.kind, Whole) else tuple(self.kind.of)

    @property
    def keeps_name(self) -> bool:
        """Whether it is replaced by a resource with the same ARN. The plan shows that ARN as unknown."""
        if self.action != "replace" or not isinstance(self.kind, Whole) or not self.kind.name:
            return False
        change = self.change
        return not any(map(change.is_unknown, self.kind.name)) and all(
            (change.before.get(name) or None) == (change.after.get(name) or None)
            for name in (*self.kind.name, "region")
            if name != "region" or name in change.after
        )

    def name_in(self, values: Values) -> str | None:
        """What would make its ARN, if that is known, as a text to compare."""
        if not isinstance(self.kind, Whole) or not self.kind.name or any(map(self.change.is_unknown, self.kind.name)):
            return None
        return repr([self.tables, *(values.get(name) or None for name in (*self.kind.name, "region"))])

    @property
    def comes_back(self) -> bool:
        """A name that is created first is either refused as taken, or deleted again with the old resource."""
        return self.keeps_name and self.change.change.actions[0] == "delete"

    @cached_property
    def before(self) -> list[Text]:
        return [] if self.action == "create" else self._references(self.change.before)

    @cached_property
    def after(self) -> list[Text]:
        if self.action == "no-op":
            return self.before
        return [] if self.action == "delete" else self._references(self.change.after)

    @cached_property
    def all_text(self) -> str:
        """For a quick test of whether it could name something. A resource can have thousands of parts."""
        return "\n".join(text.value for text in (*self.before, *self.after))

    def _references(self, values: Values) -> list[Text]:
        if isinstance(self.kind, Whole):
            return texts_in(values, without=(self.kind.arn, *self.kind.name[-1:], *self.kind.stale))
        return texts_in(values, without=parent_attributes(self.change.type))


def find_subjects(plan: Plan, default: Place, match: Matcher) -> list[Subject]:
    """The changes to AWS resources that can matter. `match` is called once, and asks the graph."""
    finder = Finder(plan, default)
    changes = [one for change in plan.changes if change.is_aws for one in _for_each_parent(change)]
    subjects = [subject for change in changes for subject in _subjects_of(change, finder)]
    # What stays as it is matters only if it shares a resource with a change, or might be taken for a follower.
    changing = {table for one in subjects if one.action not in ("no-op", "create") for table in one.tables}
    wanted = changing.union(_FOLLOWER_TABLES) if changing else set()
    for subject in subjects:
        if subject.action == "create":
            if isinstance(subject.kind, Part) and wanted.intersection(subject.tables):
                subject.lookups = finder.lookups(subject.change, subject.change.after)
        elif subject.action != "no-op" or wanted.intersection(subject.tables):
            subject.lookups = finder.lookups(subject.change, subject.change.before)

    tries = list(dict.fromkeys(tuple(subject.lookups) for subject in subjects))
    matches = defaultdict(list)
    for row in match(tries):
        matches[tries[row["number"]]].append(row)
    for subject in subjects:
        _choose(subject, matches[tuple(subject.lookups)])
    return subjects


def _for_each_parent(change: Change) -> Iterator[Change]:
    """Splits a part that has many parents, such as a group's list of members, into one change for each."""
    kind = types().get(change.type)
    if not isinstance(kind, Part) or not kind.each:
        yield change
        return
    before, after = (
        {k: v for k, v in values.items() if k not in kind.each} for values in (change.before, change.after)
    )
    for attribute, singular in kind.each.items():
        old, new = (
            [text.value for text in texts_in({attribute: values.get(attribute)})]
            for values in (change.before, change.after)
        )
        for name in dict.fromkeys(old + new):
            actions = change.change.actions
            if name not in old:
                actions = ["create"]
            elif name not in new and not is_unknown_within(change, attribute):
                actions = ["delete"]
            one = Difference(actions, before | {singular: name}, after | {singular: name}, change.change.after_unknown)
            yield replace(change, change=one)


def _subjects_of(change: Change, finder: Finder) -> Iterator[Subject]:
    kind, action = types().get(change.type, UNKNOWN), change.action
    if not _changes_aws(change, kind):
        action = "no-op"
    elif isinstance(kind, Part) and action in ("replace", "update") and _leaves_parent(change, finder):
        yield Subject(change, kind, "delete")
        action = "create"
    yield Subject(change, kind, action)


def _changes_aws(change: Change, kind: Whole | Part) -> bool:
    if change.action == "update":
        return _without_labels(change.before) != _without_labels(change.after)
    if change.action in ("delete", "replace"):
        is_kept = isinstance(kind, Whole) and kind.kept and change.before.get("force_destroy") is not True
        return not is_kept and change.before.get("skip_destroy") is not True
    return change.action == "create"


def _leaves_parent(change: Change, finder: Finder) -> bool:
    """Whether a part's parent changes. One that is not known yet is a new one, if the part is replaced for it."""
    before, after = finder.lookups(change, change.before), finder.lookups(change, change.after)
    return not set(before) & set(after) and bool(after or change.action == "replace")


def _without_labels(values: Values) -> Values:
    return {key: value for key, value in values.items() if key not in _ONLY_LABELS}


def _choose(subject: Subject, matches: list[Match]) -> None:
    found = [match for match in matches if match["nodes"]]
    if not found:
        no_lookup = "unknown_type" if subject.kind is UNKNOWN else "no_identifier"
        subject.why_unmatched = matches[0]["why"] if matches else no_lookup
        return
    nodes, subject.why_unmatched = found[0]["nodes"], found[0]["why"]
    if len({node["key"] for node in nodes}) > 1:
        account, region = place_named_in(subject.change.before or subject.change.after)
        nodes = [
            node
            for node in nodes
            if account in (None, node["account_id"]) and region in (None, node["region"] or region)
        ]
    if len({node["key"] for node in nodes}) != 1:
        subject.why_unmatched = "ambiguous"
    elif subject.kind is UNKNOWN and _is_another_type(subject.change.type, nodes[0]["table_name"]):
        subject.why_unmatched = "unknown_type"
    else:
        subject.nodes = nodes


def _is_another_type(type_name: str, table: str) -> bool:
    """If a known type manages a table's resources, an unknown one with such an ARN probably only configures them."""
    return type_name.startswith("aws_") and any(
        isinstance(kind, Whole) and table in kind.table for kind in types().values()
    )
