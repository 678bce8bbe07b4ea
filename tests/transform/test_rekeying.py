"""Ids that are hashes of a hidden key must not be published."""

import pytest

from awsrel_pg.aws.ids import cq_id
from tests.transform.support import step, values

NAMES = ["logs", "payroll"]
IDS = [cq_id({"account_id": "1", "name": name}) for name in NAMES]
REMOVE_NAMES = step("remove_columns", "buckets", "name")


@pytest.fixture
def buckets(db):
    db.execute("""
        create table buckets (_cq_sync_time timestamp, _cq_id uuid primary key, account_id text, name text, note text);
        create table grants (_cq_id uuid primary key, _cq_parent_id uuid, number int)""")
    for number, (name, bucket) in enumerate(zip(NAMES, IDS, strict=True)):
        db.execute("insert into buckets values ('2024-03-01', %s, '1', %s, %s)", [bucket, name, f"note {number}"])
        db.execute("insert into grants values (%s, %s, %s)", [cq_id({"number": str(number)}), bucket, number])
    db.execute("insert into grants values (gen_random_uuid(), null, 2)")
    return db


def ids(db, schema="published"):
    columns = [("_cq_id", "buckets"), ("_cq_id", "grants"), ("_cq_parent_id", "grants")]
    found = [value for column, table in columns for value in values(db, f"select {column}::text from {schema}.{table}")]
    return set(found) - {None}


@pytest.mark.parametrize(
    "steps",
    [
        [REMOVE_NAMES],
        [step("obfuscate_columns", "buckets", "name")],
        [step("obfuscate_columns", "buckets", "name", include_sha=False)],
        [step("obfuscate_columns_except", "buckets", "note", "account_id")],
        [step("obfuscate_columns", "buckets", "name"), REMOVE_NAMES],
        [step("rename_column", "buckets", name="name", value="n"), step("remove_columns", "buckets", "n")],
    ],
)
def test_losing_a_key_column_rekeys_the_whole_copy_and_children_still_join(buckets, publish, steps):
    assert publish(*steps).rekeyed
    assert len(ids(buckets)) == 5
    assert ids(buckets).isdisjoint(ids(buckets, "public"))
    joined = "select number, note from published.grants left join published.buckets b on b._cq_id = _cq_parent_id"
    assert dict(buckets.execute(joined).fetchall()) == {0: "note 0", 1: "note 1", 2: None}


@pytest.mark.parametrize(
    ("kept", "like_cloudquery"),
    [(step("remove_columns", "buckets", "note"), False), (step("obfuscate_columns", "buckets", "name"), True)],
)
def test_ids_stay_when_they_give_nothing_away(buckets, publish, kept, like_cloudquery):
    assert not publish(kept, like_cloudquery=like_cloudquery).rekeyed
    assert ids(buckets) == ids(buckets, "public")
    assert values(buckets, "select to_regclass('awsrel_transform_key')") == [None]


def test_the_id_of_a_parent_that_is_left_out_confirms_no_guess_either(buckets, publish):
    buckets.execute("alter table grants add bucket_name text default 'payroll'")
    assert publish(step("remove_columns", "grants", "bucket_name"), skip_tables=["buckets"]).rekeyed
    assert set(values(buckets, "select _cq_parent_id::text from published.grants")).isdisjoint(IDS)


def test_random_ids_stay(buckets, publish):
    buckets.execute("update buckets set _cq_id = gen_random_uuid()")
    assert not publish(REMOVE_NAMES).rekeyed


@pytest.mark.parametrize("key", [{"note": "later"}, {"no_such_column": "x"}])
def test_a_sync_with_another_or_an_unknown_key_rekeys(buckets, publish, key):
    buckets.execute("insert into buckets values ('2024-03-02', %s, '1', 'new', 'later')", [cq_id(key)])
    assert publish(step("remove_columns", "buckets", "note")).rekeyed


def test_ids_are_stable_and_the_key_stays_with_the_source(buckets, publish):
    publish(REMOVE_NAMES)
    first = ids(buckets)
    buckets.execute("drop schema published cascade")
    publish(REMOVE_NAMES)
    assert ids(buckets) == first
    buckets.execute("delete from buckets")
    publish(REMOVE_NAMES)
    assert ids(buckets) == first  # the grants still name their parents
    assert values(buckets, "select schemaname from pg_tables where tablename = 'awsrel_transform_key'") == ["public"]
    buckets.execute("delete from awsrel_transform_key")
    publish(REMOVE_NAMES)
    assert ids(buckets).isdisjoint(first)


def test_a_dry_run_says_so_and_writes_nothing(buckets, publish):
    summary = publish(REMOVE_NAMES, dry_run=True)
    assert [table.rekeyed for table in summary.tables] == [["_cq_id"], ["_cq_id", "_cq_parent_id"]]
    assert buckets.execute("select to_regclass('awsrel_transform_key'), to_regnamespace('published')").fetchall() == [
        (None, None)
    ]
