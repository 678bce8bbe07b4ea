"""The edges are a function of the synced rows and the settings, whatever path a run takes."""

import random
import sys
from dataclasses import replace

import pytest

import awsrel_pg
from awsrel_pg.demo.estate import load_estate
from awsrel_pg.job import changes
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.scanner import Scanner
from tests.support.acme import load_both_days, synced_tables
from tests.support.rows import B, C, R, row
from tests.support.syncs import ONE, THREE, TWO, edges, links, queue, sync, topic

STORED = {
    "awsrel_resources": "to_jsonb(t) - 'lookups' - 'checksum'",
    "awsrel_row_gaps": "to_jsonb(t) - 'id'",
    "aws_resource_relationships": "to_jsonb(t)",
}


def stored(db):
    """The graph, and every table of facts as it is now."""
    held = {table: sorted(db.execute(f"select ({cells})::text from {table} t")) for table, cells in STORED.items()}
    facts = "select table_name from information_schema.columns where column_name = 'removed_in'"
    for (table,) in db.execute(facts).fetchall():
        held[table] = sorted(
            db.execute(f"select (to_jsonb(t) - 'added_in')::text from {table} t where removed_in is null")
        )
    return held


def change_at_random(db, chance):
    """Deletes, copies, moves and repoints rows, and leaves some behind in a new sync."""
    db.execute("select setseed(%s)", [chance.random()])
    filled = [table for table in synced_tables(db) if db.execute(f"select from {table} limit 1").rowcount]
    for table in chance.sample(filled, 45):
        columns = db.execute(
            "select attname::text from pg_attribute where attrelid = %s::regclass and attnum > 0"
            " and atttypid in ('text'::regtype, 'jsonb'::regtype) and attname !~ '^_cq' order by 1",
            [table],
        ).fetchall()
        (column,) = chance.choice([*columns, *[one for one in columns if one[0].endswith(("arn", "_id", "name"))] * 3])
        copied = "jsonb_populate_record(t, jsonb_build_object('_cq_id', md5(t::text || random())::uuid))"
        another = f'(select "{column}" from {table} order by random() limit 1)'
        db.execute(
            chance.choice(
                [
                    f"delete from {table} where random() < 0.3",
                    f'update {table} set "{column}" = null where random() < 0.3',
                    f'update {table} set "{column}" = {another} where random() < 0.3',
                    f"insert into {table} select r.* from {table} t, {copied} r where random() < 0.3",
                    f"update {table} set _cq_sync_time = _cq_sync_time + interval '1 hour' where random() < 0.7",
                    f"update {table} set _cq_sync_time = _cq_sync_time + interval '1 day'",
                    f"update {table} set _cq_source_name = 'other' where random() < 0.2",
                ]
            )
        )
    db.execute(f"drop table {chance.choice(filled)}")


@pytest.mark.parametrize(("mode", "seed"), [("overwrite", 1), ("overwrite", 2), ("append", 3), ("groups", 4)])
def test_an_ordinary_run_leaves_what_a_full_one_does(db, dsn, monkeypatch, mode, seed):
    monkeypatch.setattr("awsrel_pg.job.write.edges.MAX_WAVE_BYTES", 50_000)
    load_estate(dsn) if mode == "overwrite" else load_both_days(dsn, mode)
    chance = random.Random(seed)
    awsrel_pg.run(dsn)
    for jobs in (1, 3):
        change_at_random(db, chance)
        ordinary = awsrel_pg.run(dsn, jobs=jobs)
        left = stored(db)
        full = awsrel_pg.run(dsn, full=True, jobs=2 if jobs == 1 else 1)
        assert ordinary.added + ordinary.removed > 0
        assert stored(db) == left
        assert replace(full, seconds=0) == replace(ordinary, added=0, removed=0, seconds=0)


def sync_some_accounts(db, chance, hour):
    """As a staggered sync does: some accounts' rows in some tables get a new time, and a few of them change or go."""
    db.execute("select setseed(%s)", [chance.random()])
    accounts = [account for (account,) in db.execute("select distinct account_id from aws_regions order by 1")]
    tables = db.execute(
        "select attrelid::regclass::text from pg_attribute join pg_class c on c.oid = attrelid"
        " where attname = 'arn' and relkind = 'r' and relname ~ '^aws_' and relname in"
        " (select table_name from information_schema.columns where column_name = 'account_id') order by 1"
    ).fetchall()
    mine = f"account_id = '{chance.choice(accounts)}'"
    for (table,) in chance.sample(tables, 40):
        synced = chance.choice([1, 0.8])
        db.execute(f"""
            update {table} set _cq_sync_time = '2030-01-01 {hour}:00' where {mine} and random() < {synced};
            update {table} set arn = arn || 'x' where {mine} and random() < 0.05;
            update {table} set arn = rtrim(arn, 'x') where {mine} and random() < 0.5;
            update {table} set account_id = '{accounts[0]}' where {mine} and random() < 0.02;
            delete from {table} where {mine} and random() < 0.05""")


@pytest.mark.parametrize("seed", [1, 2])
def test_staggered_syncs_leave_what_a_full_run_does(db, dsn, seed):
    """Several runs in a row, so that the stored index of targets is patched again and again."""
    load_estate(dsn)
    chance = random.Random(seed)
    awsrel_pg.run(dsn)
    for hour in range(1, 6):
        sync_some_accounts(db, chance, hour)
        ordinary = awsrel_pg.run(dsn)
    assert db.execute("select from awsrel_detail_targets where replaces <> '{}'").rowcount > 10
    left = stored(db)
    full = awsrel_pg.run(dsn, full=True)
    assert stored(db) == left
    assert replace(full, seconds=0) == replace(ordinary, added=0, removed=0, seconds=0)


def test_a_sync_of_one_account_reads_and_writes_only_its_rows(db, dsn, monkeypatch):
    accounts = [f"11112222333{digit}" for digit in range(6)]
    sync(db, *(one for account in accounts for one in (queue("q", topic("t", account), account), topic("t", account))))
    awsrel_pg.run(dsn)
    versions = "select source_account_id, xmin::text, _cq_sync_time::text from aws_resource_relationships"
    before = set(db.execute(versions))
    sync(db, queue("q", topic("t", accounts[0]), accounts[0]), topic("u", accounts[0]), time=TWO)
    db.execute("delete from aws_sns_topics where account_id = %s and _cq_sync_time < %s", [accounts[0], TWO])
    locate, read = Identity.locate, set()
    monkeypatch.setattr(Identity, "locate", lambda self, cells: read.add(cells[0]) or locate(self, cells))
    awsrel_pg.run(dsn)
    assert read == {queue("q", account=accounts[0]).node[1], topic("u", accounts[0]).node[1]}
    assert {(account, time) for account, _, time in set(db.execute(versions)) - before} == {(accounts[0], TWO)}
    assert edges(db, "_cq_sync_time", where=f"source_account_id = '{accounts[0]}'") == {(TWO,)}


def test_the_order_of_rows_does_not_matter(db, dsn):
    load_both_days(dsn, "append")
    awsrel_pg.run(dsn)
    before = edges(db)
    for table in synced_tables(db):
        db.execute(
            f"with t as (delete from {table} returning *) insert into {table} select * from t order by md5(t::text)"
        )
    awsrel_pg.run(dsn, full=True)
    assert edges(db) == before


def test_an_unchanged_row_follows_its_target(db, dsn):
    def key(name):
        return row("aws_kms_keys", account_id=B, region=R, arn=f"arn:aws:kms:{R}:{B}:key/{name}", key_id="k")

    sync(
        db,
        queue("q", account=B, kms_master_key_id="k"),
        key("other")._replace(cells=key("other").cells | {"key_id": "x"}),
    )
    for change, expected in [
        (lambda: None, set()),
        (lambda: sync(db, key("first")), {("q", "key/first")}),
        (lambda: sync(db, key("second")), set()),
        (lambda: db.execute("delete from aws_kms_keys where arn ~ 'first'"), {("q", "key/second")}),
    ]:
        change()
        awsrel_pg.run(dsn)
        assert links(db) == expected


def test_an_unchanged_row_follows_the_newest_listing_of_its_target(db, dsn):
    arn = "arn:aws:iam::aws:policy/SecurityAudit"
    listings = {one: row("aws_iam_policies", account_id=one, arn=arn, id="ANPA1", input_hash="") for one in (B, C)}
    sync(db, queue("q", listings[B]))
    for account, time in ((B, ONE), (C, TWO), (B, THREE)):
        sync(db, listings[account], source=account, time=time)
        awsrel_pg.run(dsn)
        assert edges(db, "target_cq_id", where="source_column = 'note'") == {(listings[account].node[1],)}


def test_only_the_rows_that_may_have_changed_are_scanned(db, dsn, monkeypatch):
    sync(
        db,
        queue("same", topic("t")),
        queue("edited", topic("t")),
        queue("orphaned", topic("u")),
        topic("t"),
        topic("u"),
    )
    awsrel_pg.run(dsn)
    sync(db, queue("same", topic("t")), queue("edited"), queue("orphaned", topic("u")), topic("t"), time=TWO)
    db.execute("delete from aws_sns_topics where arn ~ ':u$'")
    scan, scanned = Scanner.scan, set()
    monkeypatch.setattr(
        Scanner, "scan", lambda self, rows: scanned.update(cells[0] for cells in rows) or scan(self, rows)
    )
    awsrel_pg.run(dsn)
    assert scanned == {queue("edited").node[1], queue("orphaned").node[1]}
    assert links(db, "_cq_sync_time") == {("same", "t", TWO), ("orphaned", "u", TWO)}


@pytest.mark.parametrize("most_to_pick", [1, 100])
@pytest.mark.parametrize("has_same", [False, True])
@pytest.mark.parametrize("has_edited", [False, True])
def test_new_rows_join_those_that_stay(db, dsn, monkeypatch, most_to_pick, has_same, has_edited):
    def run_on(**targets):
        sync(db, *(queue(name, topic(target)) for name, target in targets.items()))
        return awsrel_pg.run(dsn, types=["arn"], jobs=1)

    monkeypatch.setattr(changes, "MAX_ROWS_TO_PICK", most_to_pick)
    run_on(same="t", edited="t", gone="t")
    db.execute("delete from aws_sqs_queues")
    targets = {"new": "t", "newer": "u"} | ({"same": "t"} if has_same else {}) | ({"edited": "u"} if has_edited else {})
    summary = run_on(**targets)
    assert links(db) == set(targets.items())
    assert (summary.edges, summary.added, summary.removed) == (len(targets), 2 + has_edited, 3 - has_same)


@pytest.mark.parametrize(
    "change",
    [
        "update aws_sqs_queues set note = replace(note, ':t', ':u')",
        "alter table aws_sqs_queues rename note to remark",
        "alter table aws_sqs_queues alter note type text using 'none'",
        "truncate aws_sqs_queues",
    ],
)
def test_a_change_without_a_new_sync_time_is_noticed(db, dsn, change):
    sync(db, queue("q", topic("t")))
    awsrel_pg.run(dsn)
    assert awsrel_pg.run(dsn).unchanged
    db.execute(change)
    assert not awsrel_pg.run(dsn).unchanged
    assert ("q", "t", "note") not in links(db, "source_column")


def test_sync_groups_that_take_turns_do_not_share_an_index(db, dsn):
    for group, key, remark in (("blue", "first", "old"), ("green", "other", "old"), ("blue", "first", "new")):
        arn = f"arn:aws:kms:{R}:{B}:key/{key}"
        target = row("aws_kms_keys", account_id=B, region=R, arn=arn, key_id="k")
        sync(db, queue("q", account=B, kms_master_key_id="k", remark=remark), target, group=group)
        for table in ("aws_kms_keys", "aws_sqs_queues"):
            db.execute(f"delete from {table} where _cq_sync_group_id <> %s", [group])
        awsrel_pg.run(dsn, sync_group=group)
    assert links(db, "_cq_sync_group_id") == {("q", "key/first", "blue"), ("q", "key/other", "green")}


def test_an_index_that_another_version_stored_is_not_read(db, dsn, monkeypatch):
    sync(db, queue("q", topic("t")), topic("t"))
    awsrel_pg.run(dsn)
    db.execute("update awsrel_detail_targets set segment = 'another format'")
    monkeypatch.setattr(sys.modules["awsrel_pg.job.run"], "code_fingerprint", lambda _rules: "another version")
    awsrel_pg.run(dsn)
    assert links(db) == {("q", "t")}


def test_two_columns_that_swap_names_are_noticed(db, dsn):
    sync(db, queue("q", topic("t"), remark="none"))
    awsrel_pg.run(dsn)
    for old, new in (("note", "spare"), ("remark", "note"), ("spare", "remark")):
        db.execute(f"alter table aws_sqs_queues rename {old} to {new}")
    awsrel_pg.run(dsn)
    assert links(db, "source_column") == {("q", "t", "remark")}


@pytest.mark.parametrize(
    "edit",
    [
        "delete from aws_resource_relationships where source_column = 'note'",
        "update aws_resource_relationships set target_identifier = 'x', _cq_sync_time = null",
        "insert into aws_resource_relationships (_cq_id) values (gen_random_uuid())",
        "truncate aws_resource_relationships",
        "truncate aws_resource_relationships, awsrel_resources",
        "delete from awsrel_resources",
    ],
)
def test_edits_to_our_tables_are_repaired(db, dsn, edit):
    sync(db, queue("q", topic("t"), tags={"team": "a"}))
    awsrel_pg.run(dsn)
    before = stored(db)
    sync(db, queue("brief", topic("t"), tags={"team": "b"}))
    awsrel_pg.run(dsn)
    db.execute("delete from aws_sqs_queues where arn ~ 'brief'")
    db.execute(edit)
    awsrel_pg.run(dsn)
    assert stored(db) == before
    assert awsrel_pg.run(dsn).unchanged
