import pytest

from awsrel_pg.db.connection import connect
from awsrel_pg.db.snapshot import TableChanged, discover, reading, snapshot


def test_discovers_tables_with_a_cq_id_and_partitioned_ones_once(db):
    db.execute("""
        create table aws_plain (_cq_id uuid primary key, arn text);
        create table no_id (arn text);
        create table awsrel_ours (_cq_id uuid);
        create view aws_view as select * from aws_plain;
        create table aws_split (_cq_id uuid, region text) partition by list (region);
        create table aws_split_eu partition of aws_split for values in ('eu-west-1')""")
    found = [(t.name, t.columns, t.primary_key, len(t.files)) for t in discover(db, "public")]
    assert found == [
        ("aws_plain", {"_cq_id": "uuid", "arn": "text"}, ("_cq_id",), 1),
        ("aws_split", {"_cq_id": "uuid", "region": "text"}, (), 1),
    ]


@pytest.mark.parametrize(
    "change", ["truncate aws_t", "drop table aws_t", "drop table aws_t; create table aws_t (_cq_id uuid)"]
)
def test_a_table_replaced_after_the_snapshot_is_not_read_as_empty(db, dsn, change):
    db.execute("create table aws_t as select gen_random_uuid() as _cq_id")
    with pytest.raises(TableChanged), connect(dsn) as reader, snapshot(reader):
        (table,) = discover(reader, "public")
        db.execute(change)
        with reading(reader, table):
            pass


def test_the_lock_ends_with_the_block(db, dsn):
    db.execute("create table aws_t (_cq_id uuid); set lock_timeout = '2s'")
    with connect(dsn) as reader, snapshot(reader):
        (table,) = discover(reader, "public")
        with reading(reader, table):
            reader.execute("select * from aws_t")
        db.execute("drop table aws_t")
    assert discover(db, "public") == []
