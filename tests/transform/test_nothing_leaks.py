"""No value under a hidden or removed path, or outside an allowlist, is published; every other value is."""

import itertools
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from psycopg.types.json import Jsonb

from tests.transform.support import step, values

KEYS = ["a", "b.c", "0", 'd\t"é']
LEAF = "leaf"

documents = st.recursive(
    st.sampled_from([LEAF, LEAF, 0, None]),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.sampled_from(KEYS), children, max_size=4),
    max_leaves=10,
)
actions = st.sampled_from(
    [
        {"kind": "remove_columns"},
        *({"kind": "obfuscate_columns", "include_sha": sha} for sha in (True, False)),
        *({"kind": "obfuscate_columns_except", "unmatched": mode} for mode in ("drop", "collapse", "redact")),
    ]
)


def numbered(node, at, counter, places):
    """Makes each string and number unique, and records where it is."""
    if isinstance(node, dict):
        return {key: numbered(child, (*at, key), counter, places) for key, child in node.items()}
    if isinstance(node, list):
        return [numbered(child, (*at, index), counter, places) for index, child in enumerate(node)]
    if node is None:
        return None
    number = next(counter)
    places[str(number)] = at
    return f"\\ {number}\n" if node == LEAF else number


def is_under(place, path):
    def matches(key, segment):
        return segment == "#" if isinstance(key, int) and segment != str(key) else segment == str(key)

    return len(path) <= len(place) and all(map(matches, place, path))


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(documents, min_size=4, max_size=8), actions, st.data())
def test_exactly_the_permitted_values_are_published(db, publish, rows, action, data):
    places, counter = {}, itertools.count(7_000_000)
    rows = [numbered(row, (), counter, places) for row in rows]
    db.execute("create table if not exists t (_cq_id uuid, doc jsonb); truncate t")
    db.cursor().executemany("insert into t values (null, %s)", [[Jsonb(row)] for row in rows])

    paths = []
    for place in data.draw(st.lists(st.sampled_from([*filter(None, places.values()), ("a",)]), min_size=1, max_size=3)):
        way = place[: data.draw(st.integers(1, len(place)))]
        paths.append([data.draw(st.sampled_from([str(key), "#"])) if key in (0, 1, 2, "0") else key for key in way])
    columns = [".".join(["doc", *(key.replace(".", "\\.") for key in path)]) for path in paths]
    publish(step(action["kind"], "t", *columns) | action, allow_missing=True, like_cloudquery=True)

    listed = {number for number, place in places.items() if any(is_under(place, path) for path in paths)}
    permitted = listed if "unmatched" in action else places.keys() - listed
    published = " ".join(values(db, "select t::text from published.t"))
    assert set(re.findall(r"\b7\d{6}\b", published)) == permitted
