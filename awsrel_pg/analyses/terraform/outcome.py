"""What the graph is like once a plan is applied: which resources are gone, and which links the plan has removed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from awsrel_pg.analyses.terraform.catalog import (
    Part,
    Whole,
    counted_lists,
    derived_fields,
    field_matcher,
    notification_fields,
)
from awsrel_pg.analyses.terraform.plan_file import Plan
from awsrel_pg.analyses.terraform.references import Spellings, Text, is_unknown_at, leaves, texts_in
from awsrel_pg.analyses.terraform.subjects import Node, Subject

WANTS = ("supplies", "needs", "all")  # as awsrel_plan_links takes them

Pair = tuple[str, str]  # the keys of a dependant and of what it needs


class Link(NamedTuple):
    """One reference between a resource that the plan changes and another, as awsrel_plan_links gives it."""

    is_outgoing: bool
    source_table: str
    source_column: str
    meaning: str
    supplies: str | None
    implied: str | None
    is_in_part: bool

    @property
    def field(self) -> str:
        return f"{self.source_table}.{self.source_column}"

    @property
    def is_need(self) -> bool:
        """Whether the near resource depends on the far one."""
        if self.is_outgoing:
            return self.meaning in ("uses", "mutual")
        return self.meaning in ("used_by", "mutual") or self.supplies is not None


class Neighbour(NamedTuple):
    node: Node
    spellings: Spellings
    links: list[Link]
    parent_cq_id: str | None
    entries: dict[Link, set[object]]  # the rows and the entries of lists that hold a link, where each can be a part

    @staticmethod
    def of(row: dict[str, Any]) -> "Neighbour":
        neighbour = Neighbour(row["node"], Spellings.of(row["spellings"]), [], row["parent_cq_id"], defaultdict(set))
        for *fields, row_id, times in row["links"]:
            link = Link(*fields)
            neighbour.links.append(link)
            column = link.source_column.partition("[")[0]
            if link.is_outgoing and link.is_in_part and row_id:
                neighbour.entries[link].add(row_id)
            elif link.is_outgoing and column in counted_lists().get(link.source_table, ()):
                neighbour.entries[link].update((column, number) for number in range(times or 1))
        return neighbour

    @property
    def key(self) -> str:
        return str(self.node["key"])


class Start(NamedTuple):
    """A resource that goes, and the change that deletes it or what it belongs to."""

    subject: Subject
    nodes: list[Node]


def neighbours_wanted(subjects: Iterable[Subject]) -> list[Node]:
    """The resources whose links an Outcome needs, each with which of them it `wants`."""
    changes = [subject for subject in subjects if subject.key and subject.action in ("delete", "replace", "update")]
    # Of several changes to one resource, the one that wants the most comes last.
    changes.sort(key=lambda subject: WANTS.index(_wants(subject)))
    return list({subject.key: subject.nodes[0] | {"wants": _wants(subject)} for subject in changes}.values())


def _wants(subject: Subject) -> str:
    kind = subject.kind
    if isinstance(kind, Part):
        return "needs"
    is_derived_from = any(field.partition(".")[0] in kind.table for field in derived_fields())
    if kind.followers or ((kind.takes or is_derived_from) if subject.goes else kind.pinned_by):
        return "all"
    return "supplies" if subject.action == "delete" else "needs"


class Outcome:
    def __init__(self, plan: Plan, subjects: list[Subject], link_rows: Iterable[dict[str, Any]]) -> None:
        self.starts: dict[str, Start] = {}
        self.gone: set[str] = set()  # the starts, but for those whose replacement still needs something that goes
        self.removed: set[Pair] = set()
        self.undecided: set[Pair] = set()  # The reference is known only after the apply, and may be as it was.
        self.assumed: set[Pair] = set()  # The same, but the plan creates something for it to point at.
        self.parts_with_lost_target: set[Subject] = set()

        self._plan = plan
        self._new_tables = {
            table
            for one in subjects
            if one.action in ("create", "replace") and isinstance(one.kind, Whole)
            for table in one.tables
        }
        self._new_names = {one.name_in(one.change.after) for one in subjects if one.action == "create"} - {None}
        self._types_by_table = defaultdict(set)
        self._subjects: dict[str, list[Subject]] = defaultdict(list)
        for subject in subjects:
            if subject.key:
                self._subjects[subject.key].append(subject)
            if isinstance(subject.kind, Whole):
                for table in subject.tables:
                    self._types_by_table[table].add(subject.change.type)
        self._neighbours: dict[str, list[Neighbour]] = defaultdict(list)
        for row in link_rows:
            self._neighbours[row["from_key"]].append(Neighbour.of(row))

        going = [(one.key, one) for one in subjects if one.key and one.goes and isinstance(one.kind, Whole)]
        for key, subject in going:
            if key not in self.starts or self.starts[key].subject.comes_back:  # Two addresses can hold one resource.
                self.starts[key] = Start(subject, subject.nodes)
        for key, subject in going:
            for follower in (*self._followers(key, subject), *self._taken(key, subject)):
                self.starts.setdefault(follower.key, Start(subject, [follower.node]))
        self.gone.update(self.starts)
        for key in self._subjects:
            if key not in self.starts:
                self._change_links(key)
        for key, subject in going:
            self._end_links(key, subject)
        for key, _ in going:
            self._end_derived_links(key)

    def changes_to(self, key: str) -> list[Subject]:
        """The changes to a resource and to its parts."""
        return self._subjects.get(key, [])

    def _whole(self, key: str) -> Subject | None:
        return next((one for one in self.changes_to(key) if isinstance(one.kind, Whole)), None)

    def _followers(self, key: str, owner: Subject | None) -> Iterator[Neighbour]:
        """What AWS keeps in step with a resource, such as its network interfaces, unless the plan manages it too."""
        kind = owner.kind if owner and isinstance(owner.kind, Whole) else Whole()
        neighbours = self._neighbours[key]
        counts = Counter(other.node["table_name"] for other in neighbours)
        tables = [*kind.followers, *(table for table in kind.only_follower if counts[table] == 1)]
        for other in neighbours:
            is_owned = any(link.is_outgoing and link.supplies == "owns" for link in other.links)
            if (is_owned or other.node["table_name"] in tables) and not self._whole(other.key):
                yield other

    def _taken(self, key: str, owner: Subject) -> Iterator[Neighbour]:
        """What the owner's attributes name as its own, such as an instance's root volume."""
        assert isinstance(owner.kind, Whole)
        named = []
        for attribute in owner.kind.takes:
            value = owner.change.before.get(attribute)
            for item in value if isinstance(value, list) else [value]:
                if not isinstance(item, dict):
                    named += texts_in({attribute: item})
                elif item.get("delete_on_termination") is not False:
                    named += _ids_in(item)
        if named:
            yield from (
                one for one in self._neighbours[key] if one.spellings.any_in(named) and not self._whole(one.key)
            )

    def _change_links(self, key: str) -> None:
        """Removes the links that the plan takes from a resource that stays."""
        whole = self._whole(key)
        followers = [follower.key for follower in self._followers(key, whole)]
        if whole and whole.action == "update":
            followers += [one.key for one in self._taken(key, whole) if one.node["table_name"].endswith("_interfaces")]
        for other in self._neighbours[key]:
            needs = {link for link in other.links if link.is_need}
            if needs and needs <= self._dropped_links(key, other):
                self.removed.update((dependant, other.key) for dependant in (key, *followers))

    def _dropped_links(self, key: str, other: Neighbour) -> set[Link]:
        """The links to a neighbour that the plan removes."""
        fields = [link.source_column for link in other.links]
        dropping, holding = [], {}
        spellings = [*other.spellings.exact, *other.spellings.names]
        for subject in self._subjects[key]:
            if not any(map(subject.all_text.__contains__, spellings)):
                continue
            before, after = other.spellings.before_and_after(subject.before, subject.after, fields)
            if after:
                holding[subject] = len(after)
            elif before and self._is_dropped(subject, before, other):
                dropping.append(subject)
                if other.key in self.starts:
                    self.parts_with_lost_target.add(subject)
            elif before:
                holding[subject] = len(before)
                self.undecided.add((key, other.key))

        links = set()
        for link, row_count in Counter(other.links).items():
            droppers = [subject for subject in dropping if _sets(subject, link)]
            parts = sum(isinstance(subject.kind, Part) for subject in droppers)
            # A route table lists the routes that `aws_route` manages too, and the plan leaves that list as it was.
            is_held = any(
                _sets(subject, link) and (isinstance(subject.kind, Part) or count > parts)
                for subject, count in holding.items()
            )
            if len(droppers) > parts:
                is_complete = row_count == 1 or not self._is_pinned(key, link)
            else:  # Each part is one row or one entry of a list, and the others may be managed elsewhere.
                is_complete = parts >= (row_count if link.is_in_part else 1) and _leaves_no_entry(dropping, other, link)
            if droppers and is_complete and not is_held:
                links.add(link)
        return links

    def _is_dropped(self, subject: Subject, before: list[Text], other: Neighbour) -> bool:
        """Whether a reference that `after` lacks is really gone, rather than not known yet."""
        if subject.action == "delete" or not is_unknown_at(subject.change, before):
            return True
        start = self.starts.get(other.key)
        if not start or not self._new_tables.intersection(start.subject.tables):
            return False
        if not all(self._may_refer_to(subject, text.path[0], start.subject.tables) for text in before):
            return False
        # A block that is renamed without `moved` creates what it deletes, and Terraform does the two in either order.
        if start.subject.keeps_name or start.subject.name_in(start.subject.change.before) in self._new_names:
            return False
        self.assumed.add((subject.key or "", other.key))
        return True

    def _may_refer_to(self, subject: Subject, attribute: str, tables: tuple[str, ...]) -> bool:
        """False only if the configuration shows that an attribute comes from resources of other types alone."""
        block = self._plan.block_of(subject.change)
        expression = (block.expressions or {}).get(attribute) if block else None
        sources = {str(leaf).partition(".")[0] for path, leaf in leaves(expression) if path[-1:] == ("references",)}
        wanted = {type_name for table in tables for type_name in self._types_by_table[table]}
        return not sources or any(source in wanted or not source.startswith("aws_") for source in sources)

    def _is_pinned(self, key: str, link: Link) -> bool:
        """Whether something that the plan leaves alone holds the resource at an earlier version."""
        whole = self._whole(key)
        tables = whole.kind.pinned_by if whole and isinstance(whole.kind, Whole) and link.is_in_part else ()
        holders = [self._whole(one.key) for one in self._neighbours[key] if one.node["table_name"] in tables]
        return any(holder is None or _stays_on_its_version(holder) for holder in holders)

    def _end_links(self, key: str, subject: Subject) -> None:
        """Settles the links of a resource that goes."""
        is_created_first = subject.change.change.actions[0] == "create" and not subject.keeps_name
        still_needed = set()
        for other in self._neighbours[key]:
            is_still_named = subject.action == "replace" and bool(
                other.spellings.before_and_after(subject.before, subject.after, ())[1]
            )
            # What the replacement sends to or serves is dealt with, unless it has to do without a server meanwhile.
            only_receives = all(link.supplies == "sends_to" for link in other.links)
            is_served_by_new_one = is_still_named and (is_created_first or only_receives)
            if all(link.is_outgoing for link in other.links) and (is_served_by_new_one or _is_only_notified(other)):
                self.removed.add((other.key, key))
            if is_still_named and self._is_left_dangling(subject, other):
                still_needed.add(other.key)
            elif not is_still_named and self._may_be_left_dangling(subject, other):
                still_needed.add(other.key)
                self.undecided.add((key, other.key))
        if still_needed:
            self.gone.discard(key)
            self.removed.update((key, one.key) for one in self._neighbours[key] if one.key not in still_needed)

    def _is_left_dangling(self, replaced: Subject, other: Neighbour) -> bool:
        """Whether a replacement that names a neighbour names something that will not be there."""
        start = self.starts.get(other.key)
        if not start or start.subject is replaced or start.subject.keeps_name:
            return False
        return start.subject.action == "delete" or bool(other.spellings.exact_in(replaced.after))

    def _may_be_left_dangling(self, subject: Subject, other: Neighbour) -> bool:
        """Whether a replacement may still name a deleted neighbour, in a value that is known only after the apply."""
        start = self.starts.get(other.key)
        if subject.action != "replace" or not start or start.subject.action != "delete":
            return False
        block = self._plan.block_of(subject.change)
        configured = (block and block.expressions) or {}
        # A replacement also leaves unknown each attribute that AWS fills in, and AWS picks nothing that is gone.
        before = [
            text
            for text in other.spellings.before_and_after(subject.before, subject.after, ())[0]
            if text.path[0] in configured or not subject.change.is_unknown(text.path[0])
        ]
        return any(link.is_need for link in other.links) and not self._is_dropped(subject, before, other)

    def _end_derived_links(self, key: str) -> None:
        """A load balancer lets go of a target group or a certificate when the last of its listeners does."""
        children = defaultdict(list)
        for other in self._neighbours[key]:
            children[other.node["table_name"], other.parent_cq_id].append(other.key)
        for other in self._neighbours[key]:
            holders = [children[derived_fields().get(link.field), other.node["cq_id"]] for link in other.links]
            if all(holders) and all(one in self.gone or (one, key) in self.removed for each in holders for one in each):
                self.removed.add((other.key, key))


def _leaves_no_entry(dropping: list[Subject], other: Neighbour, link: Link) -> bool:
    """Whether the parts that let go of a neighbour are as many as the entries that name it in the link's table.

    The fields are counted together, since one type of part can set several, as with ingress and egress rules.
    """
    parts, entries = set(), set()
    for one, holders in other.entries.items():
        setters = [subject for subject in dropping if isinstance(subject.kind, Part) and _sets(subject, one)]
        if setters and one.source_table == link.source_table:
            parts.update(setters)
            entries.update(holders)
    return len(parts) >= len(entries)


def _stays_on_its_version(holder: Subject) -> bool:
    before, after = holder.change.before, holder.change.after
    versions = [name for name in before if name.endswith("version")]
    return holder.action == "no-op" or (
        holder.action != "delete" and all(before[name] == after.get(name) for name in versions)
    )


def _ids_in(block: dict[str, Any]) -> list[Text]:
    """A block's own id, without the key or snapshot that it also names."""
    return texts_in({name: block.get(name) for name in ("volume_id", "secret_arn")})


def _is_only_notified(other: Neighbour) -> bool:
    is_notification = field_matcher(notification_fields())
    is_topic = other.node["table_name"] == "aws_sns_topics"
    return is_topic and all(
        is_notification(link.field) for link in other.links if link.supplies or link.meaning != "uses"
    )


def _sets(subject: Subject, link: Link) -> bool:
    """Whether a change's attributes decide a link of its resource."""
    if not link.is_outgoing:  # The far end repeats the reference, as a certificate's `in_use_by` does.
        return link.meaning != "uses"
    if isinstance(subject.kind, Part):
        return field_matcher(subject.kind.fields)(link.field)
    return link.implied != "user_data" and (not link.is_in_part or link.source_table in subject.kind.inline)
