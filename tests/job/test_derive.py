"""The derive stage, with the tags and with an analysis of the tests' own."""

import random

import pytest

import awsrel_pg
from awsrel_pg.analyses.facts import Analysis, FactTable, Reader, SharedTable
from awsrel_pg.job import derive
from awsrel_pg.job.workers import facts
from tests.support.analyses import add_fact_tables
from tests.support.rows import A, B
from tests.support.runs import problems
from tests.support.syncs import ONE, THREE, TWO, queue, sync, topic

PORTS = FactTable("awsrel_ports", ("name", "port", "is_open", "address", "words"), keeps_previous=True)
WORDS = SharedTable("awsrel_words", ("words", "word"), used_by=((PORTS, "words"),))


def read_queue(row, facts):
    facts.add(PORTS, row.arn.rpartition(":")[2], row["port"] + 0, row["is_open"], row["address"], row["note"])
    if note := row["note"]:
        facts.share(WORDS, note, lambda: [(word,) for word in note.split()])


@pytest.fixture
def linked(db, dsn, monkeypatch):
    """Installs the analysis, and returns the changes that its link step is told of."""
    told = []

    def link(_connection, changes):
        told.append((changes.tables, changes.is_everything))

    readers = [
        Reader("aws_sqs_queues", ("port", "is_open", "address"), read_queue, optional=("note",)),
        Reader("aws_x", (), print),
    ]
    for module in (derive, facts):
        monkeypatch.setattr(module, "all_analyses", lambda: (Analysis("ports", (PORTS, WORDS), lambda: readers, link),))
    monkeypatch.setattr(facts, "_readers_by_table", facts._readers_by_table.__wrapped__)
    own = "like fact_columns including defaults, name text, port integer, is_open boolean, address inet, words text"
    add_fact_tables(db, dsn, awsrel_ports=own, awsrel_words="words text, word text")
    return told


def sync_queues(db, ports, note=None, **options):
    sync(db, topic("t"), *(queue(name, port=str(port), note=note) for name, port in ports.items()), **options)
    db.execute("""
        alter table aws_sqs_queues add if not exists is_open boolean default true,
            add if not exists address inet default '10.0.0.1'""")
    if db.execute("select from aws_sqs_queues where pg_typeof(port) = 'text'::regtype").rowcount:
        db.execute("alter table aws_sqs_queues alter port type bigint using port::bigint")


def ports(db, moment="awsrel_now(null)"):
    return sorted(db.execute(f"select name, port from awsrel_ports({moment})"))


def test_a_change_in_a_column_of_any_type_is_seen(db, dsn, linked):
    sync_queues(db, {"a": 22, "b": 80})
    awsrel_pg.run(dsn)
    for change in ("port = 23", "is_open = false", "address = '10.0.0.2'"):
        db.execute(f"update aws_sqs_queues set {change} where arn like '%:a'")
        assert problems(dsn) == {"rows_changed"}
        awsrel_pg.run(dsn)
        held = "select name, port, is_open, address from awsrel_ports(awsrel_now(null))"
        assert set(db.execute(held)) == set(
            db.execute("select right(arn, 1), port, is_open, address from aws_sqs_queues")
        )
    assert linked[1:] == [({"aws_sqs_queues"}, False)] * 3


def test_a_link_step_is_told_of_new_rules(db, dsn, linked, tmp_path):
    sync_queues(db, {"a": 22})
    awsrel_pg.run(dsn)
    (tmp_path / "rules.toml").write_text('[tables."aws_*"]\nrefs = [{ at = "note", to = "sns_topic" }]')
    awsrel_pg.run(dsn, rules=[tmp_path / "rules.toml"])
    assert [is_everything for _, is_everything in linked] == [True, True]


def test_a_row_keeps_its_facts_when_only_its_target_changes(db, dsn, linked):
    sync_queues(db, {"a": 22}, note=topic("t").cells["arn"])
    awsrel_pg.run(dsn)
    before = db.execute("select xmin::text, * from awsrel_ports").fetchall()
    db.execute("delete from aws_sns_topics")
    assert awsrel_pg.run(dsn).unjoined > 0
    assert linked[-1] == ({"aws_sqs_queues", "aws_sns_topics"}, False)
    assert db.execute("select xmin::text, * from awsrel_ports").fetchall() == before


def test_the_facts_before_the_latest_sync_are_kept_for_one_sync(db, dsn, linked):
    sync_queues(db, {"a": 1, "b": 1, "c": 1})
    awsrel_pg.run(dsn)
    assert db.execute("select awsrel_before() is null").fetchone() == (True,)
    sync_queues(db, {"a": 2, "b": 1, "d": 2}, time=TWO)
    db.execute("delete from aws_sqs_queues where arn like '%:c'")
    for _ in range(2):  # A run with no sync before it changes nothing.
        awsrel_pg.run(dsn)
        assert ports(db) == [("a", 2), ("b", 1), ("d", 2)]
        assert ports(db, "awsrel_before()") == [("a", 1), ("b", 1), ("c", 1)]
    sync_queues(db, {"a": 2, "b": 1, "d": 2}, time=THREE)
    awsrel_pg.run(dsn)
    assert ports(db, "awsrel_before()") == ports(db) == sorted(db.execute("select name, port from awsrel_ports"))


def test_a_newer_sync_group_supersedes_the_facts_of_an_older_one(db, dsn, linked):
    for group, time, port in (("mon", ONE, 1), ("tue", TWO, 2)):
        sync_queues(db, {"a": port}, group=group, time=time)
        awsrel_pg.run(dsn)
    moments = "awsrel_now(null)", "awsrel_now('mon')", "awsrel_before()"
    assert [ports(db, moment) for moment in moments] == [[("a", 2)], [("a", 1)], [("a", 1)]]


@pytest.mark.parametrize("mode", ["overwrite", "append", "shards"])
def test_the_facts_follow_random_syncs(db, dsn, linked, mode):
    chance, previous = random.Random(mode), None
    for hour in range(1, 6):
        wanted = {name: chance.randint(1, 2) for name in chance.sample("abcdefgh", 5)}
        time, note = f"2024-03-01 0{hour}:00", f"word{hour // 2} more"
        sync_queues(db, wanted, note, time=time, append=mode == "append")
        if mode != "append":
            db.execute("delete from aws_sqs_queues where _cq_sync_time < %s", [time])
        for shard in ("1/3", "2/3", "3/3") if mode == "shards" else [None]:
            awsrel_pg.run(dsn, shard=shard)
        assert ports(db) == sorted(wanted.items())
        assert previous is None or ports(db, "awsrel_before()") == sorted(previous.items())
        used = {(words, word) for (words,) in db.execute("select words from awsrel_ports") for word in words.split()}
        assert sorted(db.execute("table awsrel_words")) == sorted(used)
        previous = wanted


def test_what_could_not_be_read_is_recorded(db, dsn, linked):
    sync_queues(db, {"a": 1, "b": 2})
    db.execute("update aws_sqs_queues set port = null where port = 2")
    lacking = "select * from awsrel_lacking('ports') order by 1"
    awsrel_pg.run(dsn, skip_columns=["address"])
    assert (ports(db), db.execute("select analysis from awsrel_unread_rows").fetchall()) == ([("a", 1)], [("ports",)])
    assert db.execute(lacking).fetchall() == [("aws_sqs_queues", "read", ["address"]), ("aws_x", "absent", [])]
    awsrel_pg.run(dsn, skip_tables=["aws_sqs_*"])
    assert (ports(db), db.execute(lacking).fetchone()) == ([], ("aws_sqs_queues", "skipped", []))


def test_tags_are_one_object_however_they_are_listed(db, dsn):
    spellings = [
        {"team": "web", "none": None},
        [{"Key": "team", "Value": "web"}, {"Key": "none"}],
        [{"TagKey": "team", "TagValue": "web"}, "none"],
    ]
    sync(db, *(queue(f"q{number}", tags=tags) for number, tags in enumerate([*spellings, {}, [{"odd": 1}]])))
    sync(db, topic("t", B, tags=r'{"team": "we\u0000b", "none": ""}'), topic("u", A, tags=r'{"path": "\\u0000"}'))
    awsrel_pg.run(dsn)
    found = [tags for (tags,) in db.execute("select tags from awsrel_detail_tags order by tags desc")]
    assert found == [{"team": "web", "none": ""}] * 4 + [{"path": r"\u0000"}]
    assert db.execute("select from awsrel_unread_rows where analysis = 'tags'").rowcount == 1


def test_a_first_run_leaves_the_planner_statistics_of_the_facts(db, dsn):
    sync(db, queue("q", tags={"team": "a"}))
    awsrel_pg.run(dsn)
    assert db.execute("select from pg_stats where tablename = 'awsrel_detail_tags'").rowcount > 0
