"""Whatever spelling gives an edge also names that resource in a question."""

import random
import re

import psycopg
import pytest
from psycopg.types.json import Jsonb

import awsrel_pg
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.postgres_regex import template_parts, translate
from awsrel_pg.rules.templates import FILTERS, Template
from tests.catalog.test_pairs import HOME
from tests.questions.estates import arn, build, function, queue
from tests.support.rows import A, R, Row, resolve

RULES = r"""
domains = ["queues.corp.example"]
urls = [
  { host = '(?P<account>\d{12})\.queues\.corp\.example', path = '/q/(?P<name>\w++)\b', to = "sqs_queue" },
  { schemes = "cmdb", host = '(?P<item>.+)', to = "cmdb_id", value = "{item|after:ci.}" },
  { schemes = "odd", host = '(?P<name>(a)?(?(2)b|c))', to = "cmdb_id" },
]
[kinds]
cmdb_id = { scope = "global", ignore_case = true }
[tables.aws_sqs_queues]
names.cmdb_id = "{tags.cmdb}"
forms = ["sqs:{region}:{account}:{queue_name}/messages/{*}"]
"""


def test_a_users_own_rules(db, dsn, tmp_path, caplog):
    rules = tmp_path / "rules.toml"
    rules.write_text(RULES)
    target = queue("jobs", tags={"cmdb": "Ab12"})
    spellings = [f"https://{A}.queues.corp.example/q/jobs", "cmdb://ci.AB12", f"{arn(target)}/messages/1"]
    rows = [target, queue("other"), *(function(f"f{number}", Note=text) for number, text in enumerate(spellings))]
    build(dsn, rows)
    assert db.execute("select from awsrel_find(%s)", [spellings[0]]).fetchall() == []
    awsrel_pg.run(dsn, rules=[rules])
    assert len(awsrel_pg.show("jobs", dsn)) == len(spellings)
    for text in (*spellings, "Ab12", "aB12"):
        assert db.execute("select identifier from awsrel_find(%s)", [text]).fetchall() == [(arn(target),)]
    assert "questions cannot use it" in caplog.text


def texts_in(value):
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts_in(inner)


def test_every_arn_and_url_in_the_catalogs_examples(db, dsn):
    texts = {text for _, cells in HOME.values() for text in texts_in(cells) if re.fullmatch(r"arn:\S+|\S+\.\S+", text)}
    texts.add(f"https://vpce-0a1b-2c3d.sqs.{R}.vpce.amazonaws.com/{A}/orders")
    holders = {text: queue(f"holder{number}", note=text) for number, text in enumerate(sorted(texts))}
    rows = [
        Row(table, {key: cell for key, cell in cells.items() if cell is not None}) for table, cells in HOME.values()
    ]
    graph, nodes = resolve(*rows, *holders.values()), {one.node for one in rows}
    targets = {}
    for edge in graph.edges:
        if edge.column == "note" and edge.target in nodes:
            targets.setdefault(edge.source, set()).add(edge.target)
    build(dsn, rows)
    assert len(targets) > 300
    same = "select from awsrel_find(%s) found, awsrel_owner(%s, %s, null, null) owner where found.id = owner.key"
    missed = [
        text
        for text, holder in holders.items()
        if holder.node in targets and not any(db.execute(same, [text, *one]).fetchall() for one in targets[holder.node])
    ]
    # A subscription's ARN and an identity provider's URL are those rows' own, and a question means the row itself.
    assert [text for text in missed if not re.fullmatch(r"arn:aws:sns:.*:orders:[\w-]{36}|oidc\.eks\..*", text)] == []


@pytest.mark.parametrize("name", sorted(FILTERS.keys() - {"split"}))
def test_sql_applies_a_filter_as_python_does(day1, name):
    chance = random.Random(name)
    with psycopg.connect(day1) as connection:
        for _ in range(60):
            value = chance.choice(["", "arn:a:b:"]) + "".join(chance.choices("ab:/.-", k=chance.randint(1, 12)))
            text = f"<{{value|{name}:{''.join(chance.choices('a:/.-', k=chance.randint(1, 2)))}}}>"
            filled = connection.execute("select awsrel_fill(%s, %s)", [Jsonb(template_parts(text, ["value"])), [value]])
            assert filled.fetchone() == (Template(text).first(ParsedRow({"value": value})) or None,), (text, value)


def test_pythons_own_syntax_is_rewritten():
    pattern = r"(?i:a)(b|c)(?P<x>[(\]]++)(?>d{,300})\b(?!e)(?P<y>f*+)"
    assert translate(pattern) == (r"(?i)(?:a)(?:b|c)([(\]]+)(?:d{0,})\y(?!e)(f*)", ["x", "y"])
