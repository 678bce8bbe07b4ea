"""What a plan removes whose effect the graph cannot show, so that no plan is called safe by omission."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from awsrel_pg.analyses.terraform.catalog import Part, Whole, children
from awsrel_pg.analyses.terraform.outcome import Outcome
from awsrel_pg.analyses.terraform.plan_file import Change, Plan, Values
from awsrel_pg.analyses.terraform.references import is_exact, is_unknown_within, leaves
from awsrel_pg.analyses.terraform.subjects import Node, Subject

MESSAGES = {
    "errored": "Planning failed part of the way, so the plan may lack changes.",
    "incomplete": "The plan is incomplete, as after -target or with deferred changes, so a later one may delete more.",
    "graph": "The graph may lack links: {}.",
    "deferred": "It is deferred to a later plan, and was not checked.",
    "unknown_action": "This version of awsrel-pg does not know its action.",
    "unknown_type": "Its type is not in the catalog, and it has no ARN that is plainly its own.",
    "no_identifier": "The plan gives no ARN or id for it.",
    "ambiguous": "Several resources have its name. Give the plan's --account and --region.",
    "table_not_synced": "Its table is not synced: {}.",
    "place_not_synced": "Its table has no rows from its account and region: {}.",
    "not_in_graph": "It is not among the synced rows of {}, and may be newer than the sync.",
    "users_not_synced": "What uses it may be in tables that are not synced: {}.",
    "deployed": "The resources that it deployed go with it, and the plan does not name them.",
    "part": "It configures or connects a resource that stays. The graph does not show what relies on it.",
    "part_of_lost_link": "It removes a connection to a resource that goes. What relied on that is not listed.",
    "update": "The update removes, turns off or renames something in {}. The graph does not show what relies on that.",
    "not_aws": "It is not an AWS resource.",
}
PASSING = ("part_of_lost_link", "not_aws")  # These are listed, but do not fail --check.
_LABELS = ("description", "tags", "tags_all")

Entry = dict[str, Any]


def list_unchecked(
    plan: Plan, subjects: list[Subject], outcome: Outcome, graph_doubts: list[str], row_counts: dict[str, int]
) -> list[Entry]:
    """`row_counts` has every table that is synced."""
    entries = [_entry("errored")] * plan.is_errored + [_entry("incomplete")] * plan.is_incomplete
    if any(subject.goes for subject in subjects):
        entries += [_entry("graph", detail=doubt) for doubt in graph_doubts]
    entries += _Removals(subjects, outcome).entries()
    entries += _unseen_dependants(subjects, row_counts)
    entries += [_entry("deferred", change) for change in plan.deferred if change.action in ("delete", "replace")]
    for change in plan.changes:
        if change.action == "unknown":
            entries.append(_entry("unknown_action", change))
        elif change.action in ("delete", "replace") and not change.is_aws:
            entries.append(_entry("not_aws", change))
    return sorted(entries, key=lambda entry: not entry["fails_check"])


def _unseen_dependants(subjects: list[Subject], row_counts: dict[str, int]) -> Iterator[Entry]:
    absent = {name: one for name, one in children().items() if row_counts.get(one.parent) and name not in row_counts}
    for subject in subjects:
        if subject.goes and isinstance(subject.kind, Whole) and not subject.why_unmatched:
            node = subject.nodes[0]
            if subject.kind.deploys:
                yield _entry("deployed", subject.change, node)
            elif tables := [name for name, child in absent.items() if node["table_name"] in child.uses]:
                yield _entry("users_not_synced", subject.change, node, ", ".join(tables))


class _Removals:
    def __init__(self, subjects: list[Subject], outcome: Outcome) -> None:
        self._subjects, self._outcome = subjects, outcome
        going = [one for one in subjects if one.goes and isinstance(one.kind, Whole)]
        self._lost = {lookup.spelling for one in going for lookup in one.lookups if is_exact(lookup.spelling)}
        # A parent that has no row is listed by itself, and its parts need not be.
        self._lost_names = {
            (table, name)
            for one in going
            if not one.key
            for table in one.tables
            for name in (*(lookup.spelling for lookup in one.lookups), str(one.change.before.get("name")))
        }
        # The new parts of each type and parent, by which of their attributes are known.
        self._created: dict[tuple[str, str | None], dict[tuple[str, ...], set[str]]] = defaultdict(dict)
        for one in subjects:
            if one.action == "create" and one.key:
                known = tuple(one.change.after)
                self._created[one.change.type, one.key].setdefault(known, set()).add(_digest(one.change.after, known))

    def entries(self) -> Iterator[Entry]:
        for subject in self._subjects:
            node = subject.nodes[0] if subject.nodes else None
            if subject.action == "update":
                if attributes := self._reduced_attributes(subject):
                    yield _entry("update", subject.change, node, ", ".join(attributes))
                elif any(_is_shortened(name, subject.change) for name in subject.kind.removable):
                    yield _entry("part_of_lost_link", subject.change, node)
            elif isinstance(subject.kind, Part):
                is_lost = subject.action == "delete" or (subject.action == "replace" and self._differs(subject.change))
                if is_lost and (reason := self._part_reason(subject, subject.kind)):
                    yield _entry(reason, subject.change, node)
            elif subject.goes and subject.why_unmatched:
                yield _entry(subject.why_unmatched, subject.change, node, " or ".join(subject.tables) or "any table")

    def _part_reason(self, subject: Subject, kind: Part) -> str | None:
        if kind.harmless or subject.key in self._outcome.starts:
            return None
        if not subject.key and any((one.tables[0], one.spelling) in self._lost_names for one in subject.lookups):
            return None
        for known, created in self._created[subject.change.type, subject.key].items():
            if _digest(subject.change.before, known) in created:  # It only moves to another address.
                return None
        if subject in self._outcome.parts_with_lost_target or any(text.value in self._lost for text in subject.before):
            return "part_of_lost_link"
        return "part"

    def _differs(self, change: Change) -> bool:
        """Whether a part's replacement lacks a value that the part had, other than one that names what goes."""
        for name, after in change.after.items():
            if name not in _LABELS and not is_unknown_within(change, name):
                kept = self._lost.union(leaf for _, leaf in leaves(after))
                if any(leaf and leaf not in kept for _, leaf in leaves(change.before.get(name))):
                    return True
        return False

    def _reduced_attributes(self, subject: Subject) -> list[str]:
        change = subject.change
        names = subject.kind.name if isinstance(subject.kind, Whole) else ()
        renamed = [name for name in names if change.before.get(name) and change.before[name] != change.after.get(name)]
        reduced = [name for name in subject.kind.removable if self._is_reduced(name, change)]
        return [name for name in (*renamed, *reduced) if name in change.after and not change.is_unknown(name)]

    def _is_reduced(self, attribute: str, change: Change) -> bool:
        before, after = change.before.get(attribute), change.after.get(attribute)
        if not isinstance(before, list):
            return bool(before) and before != "DISABLED" and (not after or after == "DISABLED")
        remaining = after if isinstance(after, list) else []
        # An entry that names what goes has to go too.
        staying = [entry for entry in before if self._lost.isdisjoint(leaf for _, leaf in leaves(entry))]
        is_known = not is_unknown_within(change, attribute)
        return len(staying) > len(remaining) or (is_known and not _items(staying) <= _items(remaining))


def _is_shortened(attribute: str, change: Change) -> bool:
    before, after = change.before.get(attribute), change.after.get(attribute)
    return isinstance(before, list) and isinstance(after, list) and len(after) < len(before)


def _digest(values: Values, attributes: tuple[str, ...]) -> str:
    """Some attributes as one text. The state has "" or [] where a plan has null."""
    return repr([values.get(name) or None for name in attributes])


def _items(entries: list[object]) -> Counter[str]:
    """The plain entries, and the plain items of the others' lists, such as a security group's address ranges."""
    lists = [entries, *(value for entry in entries if isinstance(entry, dict) for value in entry.values())]
    return Counter(item for items in lists if isinstance(items, list) for item in items if isinstance(item, str))


def _entry(reason: str, change: Change | None = None, node: Node | None = None, detail: str = "") -> Entry:
    return {
        "address": change and change.address,
        "deposed": change is not None and change.deposed is not None,
        "action": change and change.action,
        "reason": reason,
        "message": MESSAGES[reason].format(detail),
        "identifier": node and node["identifier"],
        "fails_check": reason not in PASSING,
    }
