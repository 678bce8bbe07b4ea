"""The real resolver on the estate in examples.txt, beside copies of it in another account and another region."""

import re
import uuid
from functools import cache
from itertools import count

import pytest

from awsrel_pg.resolve.references import NAME
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS, REGION_COLUMNS
from awsrel_pg.rules.shapes import Shape
from tests.catalog.models import COLUMNS, is_real_path
from tests.support.rows import R2, A, B, R, Row, catalog, resolve
from tools.examples import linked_pairs, read_examples, read_peer_pairs

EXAMPLES = read_examples()
LINKED = linked_pairs(EXAMPLES)
PEER_PAIRS = read_peer_pairs()


def put(holder, path, value):
    keys = [key or int(index or 0) for key, index in re.findall(r"([^.\[\]]+)|\[(\d*)\]", path)]
    for key, below in zip(keys, [*keys[1:], None], strict=True):
        new = value if below is None else [] if isinstance(below, int) else {}
        if key == len(holder):
            holder.append(new)
        holder = holder[key] if isinstance(key, int) else holder.setdefault(key, new)


def estate(copy, account, region):
    variables = {
        "A": account,
        "R": region,
        "N": str(copy),
        "I": f"0a1b2c3d4e5f6071{copy}",
        "J": f"0f9e8d7c6b5a4938{copy}",
        "U": f"1234abcd-12ab-34cd-56ef-1234567890a{copy}",
        "V": f"0987dcba-09fe-87dc-65ba-ab098765432{copy}",
    }
    ids = {label: str(uuid.UUID(int=copy << 32 | number, version=4)) for number, label in enumerate(EXAMPLES)}
    context = dict.fromkeys(ACCOUNT_COLUMNS, account) | dict.fromkeys(REGION_COLUMNS, region)
    rows = {}
    for label, example in EXAMPLES.items():
        cells = {"_cq_id": ids[label], "_cq_parent_id": ids.get(example.parent)}
        for path, value in example.values.items():
            put(cells, path, re.sub(r"\$([A-Z])", lambda found: variables[found[1]], value))
        rows[label] = Row(example.table, {key: context[key] for key in COLUMNS[example.table] & set(context)} | cells)
    return rows


def is_regional(example):
    arn = example.values.get("arn", "")
    return "$R" in arn if arn else not COLUMNS[example.table].isdisjoint(REGION_COLUMNS)


HOME = estate(0, A, R)
NAMESAKES = [
    *estate(1, B, R).values(),
    *(row for label, row in estate(2, A, R2).items() if is_regional(EXAMPLES[label])),
]


@cache
def graph():
    return resolve(*HOME.values(), *NAMESAKES)


@pytest.mark.parametrize("label", EXAMPLES)
def test_a_row_has_exactly_its_links(label):
    labels = {row.node: name for name, row in HOME.items()}
    found = {(column, labels.get(target, target)) for column, target in graph().links(HOME[label])}
    assert found == EXAMPLES[label].links


def test_a_namesake_is_not_picked_even_when_the_named_row_is_gone():
    """Rows are dealt into hands in which none names another, and each hand meets only the namesakes."""
    nodes = {row.node for row in HOME.values()}
    names = {(edge.source, edge.target) for edge in graph().edges if edge.type == NAME and edge.source in nodes}
    hands = {}
    for row in HOME.values():
        taken = {hands.get(other) for pair in names if row.node in pair for other in pair}
        hands[row.node] = next(hand for hand in count() if hand not in taken)
    assert len(names) > 200
    for hand in set(hands.values()):
        edges = resolve(*(row for row in HOME.values() if hands[row.node] == hand), *NAMESAKES).edges
        assert [edge for edge in edges if edge.type == NAME and edge.source in nodes and edge.target not in nodes] == []


def test_the_examples_have_real_tables_parents_columns_and_paths():
    wrong = []
    for label, example in EXAMPLES.items():
        if catalog().tables[example.table].parent != (EXAMPLES[example.parent].table if example.parent else ""):
            wrong.append(f"{label}'s parent")
        paths = (re.sub(r"\[\d+\]", "[]", path) for path in example.values)
        wrong += [f"{example.table}.{path}" for path in paths if not is_real_path(example.table, path)]
    assert wrong == []


def test_each_rows_own_arn_has_its_tables_shape():
    misfits = []
    for label, (table, cells) in HOME.items():
        facts = catalog().tables[table]
        if facts.arn and (arn := cells.get(facts.own_arn)) and Shape(facts.arn).match(arn.split(":", 2)[2]) is None:
            misfits.append(label)
    assert misfits == ["db_point", "volume_point"]  # recovery points under their snapshots' ARNs


def test_a_peers_pair_is_either_linked_or_has_its_reason():
    assert [pair for pair in PEER_PAIRS if (pair[:2] in LINKED) == bool(pair.reason)] == []


def test_enough_of_the_peers_pairs_are_linked():
    linked = [pair for pair in PEER_PAIRS if pair[:2] in LINKED]
    assert len(linked) >= 540
    assert sum(pair.peers > 1 for pair in linked) >= 235
