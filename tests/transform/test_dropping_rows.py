"""A dropped row takes its descendants with it, and a dropped account or region goes from every table."""

from uuid import UUID

import pytest

from tests.transform.support import make_table, step, values


def names(db, table):
    return values(db, f"select name from published.{table} order by 1")


@pytest.mark.parametrize(
    "tables",
    [
        ["aws_eventbridge_event_buses", "aws_eventbridge_event_bus_rules", "aws_eventbridge_event_bus_targets"],
        ["z", "y", "x"],
    ],
)
@pytest.mark.parametrize("has_key", [True, False])
def test_descendants_go_whether_or_not_the_catalog_knows_the_tables(db, publish, tables, has_key):
    top, middle, leaf = tables
    make_table(db, top, {"id": 1, "name": "goes"}, {"id": 2, "name": "stays"})
    make_table(db, middle, {"id": 3, "parent": 1, "name": "a"}, {"id": 4, "parent": 2, "name": "b"})
    make_table(db, leaf, {"parent": 3, "name": "c"}, {"parent": 4, "name": "d"}, {"parent": 9, "name": "orphan"})
    for table in tables if has_key else ():
        db.execute(f"alter table {table} add primary key (_cq_id)")
    drop = step("drop_rows", top, "name", value="goes")
    publish(drop, step("remove_columns", "*", "_cq_parent_id"))
    assert [names(db, table) for table in tables] == [["stays"], ["b"], ["d", "orphan"]]
    publish(drop, tables=[leaf])
    assert names(db, leaf) == ["d", "orphan"]
    publish(drop, like_cloudquery=True)
    assert names(db, leaf) == ["c", "d", "orphan"]


def test_an_id_that_another_table_shares_drops_nothing(db, publish):
    make_table(db, "keys", {"id": 1, "name": "stays"})
    make_table(db, "key_grants", {"id": 1, "parent": 1, "name": "a"})
    make_table(db, "keys_bak", {"id": 1, "name": "goes"})
    make_table(db, "vaults", {"id": 1, "name": "goes"})
    publish({"kind": "drop_rows", "columns": ["name"], "value": "goes"})
    assert names(db, "key_grants") == ["a"]


def test_a_child_follows_its_parent_in_its_own_sync(db, publish):
    db.execute(f"""
        create table top (_cq_id uuid, _cq_sync_time timestamp, name text);
        create table top_parts (_cq_id uuid, _cq_parent_id uuid, _cq_sync_time timestamp, name text);
        insert into top values ('{UUID(int=1)}', '2024-03-01', 'goes'), ('{UUID(int=1)}', '2024-03-02', 'stays');
        insert into top_parts
        select gen_random_uuid(), '{UUID(int=1)}', ('2024-03-0' || day)::date, day from generate_series(1, 3) day""")
    publish(step("drop_rows", "top", "name", value="goes"))
    assert names(db, "top_parts") == ["2"]


@pytest.mark.parametrize(("column", "goes", "stays"), [("account_id", "1", "2"), ("region", "eu-west-1", "us-east-1")])
def test_an_account_or_a_region_goes_however_a_table_states_it(db, publish, column, goes, stays):
    def arn(value):
        return f"arn:aws:x:{value}:3:y" if column == "region" else f"arn:aws:x:r:{value}:y"

    request = f"request_{column}"
    make_table(db, "own", {column: goes, "name": "a"}, {column: stays, "arn": arn(goes), "name": "b"})
    make_table(db, "requested", {request: goes, "name": "a"}, {request: stays, "name": "b"})
    make_table(db, "owned", {f"owner_{column}": goes, "name": "a"}, {f"owner_{column}": stays, "name": "b"})
    make_table(db, "arn_only", {"arn": arn(goes), "name": "a"}, {"arn": arn(stays), "name": "b"})
    make_table(
        db, "with_both", {column: goes, request: stays, "name": "a"}, {column: stays, request: goes, "name": "b"}
    )
    summary = publish(step("drop_rows", "*", column, value=goes))
    assert [names(db, table.table) for table in summary.tables] == [["b"]] * 5
    publish(step("drop_rows", "requested", column, value=goes))
    assert names(db, "requested") == ["b"]


def test_a_family_of_many_batches(db, publish):
    db.execute("""
        create table top as select md5(n::text)::uuid _cq_id, n % 3 as kind from generate_series(1, 9000) n;
        create table top_parts as select gen_random_uuid() _cq_id, _cq_id _cq_parent_id, kind as of from top""")
    publish(step("drop_rows", "top", "kind", value="1"))
    assert db.execute("select of, count(*) from published.top_parts group by 1 order by 1").fetchall() == [
        (0, 3000),
        (2, 3000),
    ]
