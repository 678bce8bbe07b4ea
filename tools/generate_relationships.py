"""Writes docs/relationships.md from the catalog, the tested examples and the pairs that other tools link.

python -m tools.generate_relationships
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from awsrel_pg.rules.facts import ID_KIND, Catalog, Rule, each
from awsrel_pg.rules.load import load_catalog
from tools.examples import PeerPair, linked_pairs, read_examples, read_peer_pairs

PAGE = Path(__file__).parents[1] / "docs" / "relationships.md"

REASONS = {
    "shortcut": ("A shortcut", "Neither row names the other. The other tool steps over a third resource."),
    "not_synced": ("Not synced", "Neither plugin version in the catalog has the field or the table."),
    "inferred": ("A match, not a reference", "The other tool infers the link from equal or similar values."),
    "aws_zone": ("AWS's own zone", "The id is that of the service's DNS zone, never one of your hosted zones."),
    "other_target": ("Another target", "The field names another resource, and the edge goes to that one."),
}

INTRODUCTION = """\
# Relationships

<!-- Written by `python -m tools.generate_relationships`. Do not edit. -->

An ARN, a prefixed id or a self-describing URL gives an edge wherever it stands, so any table can link to any other.
A name gives one only where a [rule](catalog.md) says so. Tables are listed here without their `aws_`.

| | Count |
| --- | --- |
| Pairs of tables with a [tested example](#tested-pairs) | {tested} |
| Pairs that nine other tools link, and that we link | {linked} of {peers} |
| The same, among those that two or more of them link | {common_linked} of {common} |
| [Fields with a name rule](#names) | {fields} |
| Kinds of name | {kinds} |
| Id prefixes | {prefixes} |

The other tools are Altimeter, AWS Config, Cartography, CloudGraph, CloudWanderer, Fix Inventory, Overmind, Powerpipe
and Workload Discovery on AWS. Their pairs, mapped to CloudQuery's tables, are in `tests/data/peer-pairs.tsv`. The
reasons for [those that we do not link](#pairs-that-we-do-not-link) are model-labelled.

A pair counts when `tests/catalog/test_pairs.py` finds its edge, from the holder or one of its child rows, among
namesakes in another account and region. The test's rows are made up, not recorded from AWS. Their columns are checked
against CloudQuery's table lists, and their JSON paths against botocore's models.
"""


def _tables(names: Iterable[str]) -> str:
    return ", ".join(f"`{name.removeprefix('aws_')}`" for name in sorted(set(names)))


def _section(title: str, text: str, lines: Iterable[tuple[str, str]], first: str = "Holder") -> str:
    rows = "".join(f"| {left} | {right} |\n" for left, right in [(first, "Targets"), ("---", "---"), *lines])
    return f"{title}\n\n{text}\n\n{rows}"


def _by_holder(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    targets = defaultdict(set)
    for holder, target in pairs:
        targets[holder].add(target)
    return ((_tables([holder]), _tables(targets[holder])) for holder in sorted(targets))


def _unlinked(peers: list[PeerPair]) -> str:
    parts = ["## Pairs that we do not link\n"]
    for reason in sorted({pair.reason for pair in peers} - {""}, key=list(REASONS).index):
        lines = _by_holder((pair.holder, pair.target) for pair in peers if pair.reason == reason)
        title, text = REASONS[reason]
        parts.append(_section(f"### {title}", text, lines))
    return "\n".join(parts)


def _names(catalog: Catalog) -> Iterator[tuple[str, str]]:
    tables = catalog.tables_by_kind()

    def reached(rule: Rule) -> str:
        if rule.to == ID_KIND:
            return "[any id](#id-prefixes)"
        return f"[{rule.to}](#choices)" if rule.by else _tables(tables[rule.to])

    for name, facts in sorted(catalog.tables.items()):
        if facts.refs:
            yield _tables([name]), ", ".join(dict.fromkeys(map(reached, facts.refs)))


def _choices(catalog: Catalog) -> Iterator[tuple[str, str]]:
    tables = catalog.tables_by_kind()
    for name, options in sorted(catalog.choices.items()):
        yield name, _tables(table for option in options for table in tables[option.to])


def render() -> str:
    catalog, tested, peers = load_catalog(), linked_pairs(read_examples()), read_peer_pairs()
    linked = [pair for pair in peers if (pair.holder, pair.target) in tested]
    prefixes = sorted({prefix for facts in catalog.tables.values() for prefix in each(facts.id_prefix)})
    by_kind = catalog.tables_by_kind()
    by_url = _tables(table for kind in {"host", *(url.to for url in catalog.urls)} for table in by_kind[kind])
    introduction = INTRODUCTION.format(
        tested=len(tested),
        linked=len(linked),
        peers=len(peers),
        common_linked=sum(pair.peers > 1 for pair in linked),
        common=sum(pair.peers > 1 for pair in peers),
        fields=len(
            {(name, at) for name, facts in catalog.tables.items() for rule in facts.refs for at in each(rule.at)}
        ),
        kinds=len(by_kind),
        prefixes=len(prefixes),
    )
    sections = [
        introduction,
        _unlinked(peers),
        _section("## Tested pairs", "A holder's links include its child rows'.", _by_holder(tested)),
        _section("## Names", "The tables that each holder's rules can reach.", _names(catalog)),
        _section(
            "### Choices",
            "In these fields a neighbouring value, such as a variable's name, picks the target.",
            _choices(catalog),
            first="Choices",
        ),
        f"## URLs and host names\n\nThese tables are reached by a URL or host name in any field: {by_url}.\n",
        f"## Id prefixes\n\n{', '.join(f'`{prefix}-`' for prefix in prefixes)}\n",
    ]
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
