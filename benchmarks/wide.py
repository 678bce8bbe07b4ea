"""The main job on estates shaped unlike acme."""

import json
from importlib.resources import files
from pathlib import Path

from awsrel_pg.db.connection import Connection, connect
from benchmarks import baseline
from benchmarks.estate import for_each_table, load_copies
from benchmarks.harness import awsrel, database, report, report_growth, report_speed
from benchmarks.latency import delayed

GROUPS = 30
ROUND_TRIP_SECONDS = 0.005


def empty_tables(server: str, _estate: str, _times: int) -> None:
    runs = []
    for is_wide in (False, True):
        with database(server) as dsn, connect(dsn) as connection:
            load_copies(dsn, 1)
            if is_wide:
                _add_empty_tables(connection)
            runs.append((awsrel(dsn, "run").seconds, awsrel(dsn, "run").seconds))
    report_growth("All 874 tables, mostly empty, against acme", runs[1][0], runs[0][0])
    report_growth("  after no sync", runs[1][1], runs[0][1])


def shapes(server: str, _estate: str, _times: int) -> None:
    """Each is acme with something added. Its next sync changes only the sync times."""
    cases = {
        "One table with nearly all the rows": "one_large_table.sql",
        "Mostly policy documents": "mostly_policies.sql",
        "1 MB JSON cells": "large_cells.sql",
        "One target with a million edges": "one_hub.sql",
    }
    for case, file in cases.items():
        with database(server) as dsn, connect(dsn) as connection:
            load_copies(dsn, 1)
            connection.execute((Path(__file__).with_name("shapes") / file).read_bytes())
            connection.execute("vacuum analyze")
            first = awsrel(dsn, "run")
            for_each_table(connection, "update {table} set _cq_sync_time = _cq_sync_time + interval '1 day'")
            following, written = awsrel(dsn, "run"), baseline.measure(dsn)
        report_speed(case, first.seconds, written.first)
        report_speed(
            f"  next sync ({written.edges:,} edges, {first.megabytes:.0f} MiB)", following.seconds, written.next
        )


def groups(server: str, _estate: str, times: int) -> None:
    """A month of daily sync groups of a tenth of the estate; then one more day arrives and the oldest is deleted."""
    add_days = """
        insert into {table} select r.*
        from {table} t, generate_series(%d, %d) day, jsonb_populate_record(t, jsonb_build_object(
            '_cq_sync_group_id', day::text, '_cq_sync_time', t._cq_sync_time + day * interval '1 day')) r
        where t._cq_sync_group_id = '0'"""
    with database(server) as dsn, connect(dsn) as connection:
        load_copies(dsn, max(1, times // 10))
        for_each_table(connection, "alter table {table} add _cq_sync_group_id text not null default '0'")
        keys = "select conrelid::regclass::text, conname from pg_constraint where conrelid::regclass::text ~ '^aws_'"
        for table, constraint in connection.execute(keys).fetchall():
            connection.execute(f"alter table {table} drop constraint {constraint}")
        for_each_table(connection, "alter table {table} add primary key (_cq_sync_group_id, _cq_id)")
        for_each_table(connection, add_days % (1, GROUPS - 1))
        first = awsrel(dsn, "run").seconds
        for_each_table(connection, add_days % (GROUPS, GROUPS) + "; delete from {table} where _cq_sync_group_id = '0'")
        following, written = awsrel(dsn, "run").seconds, baseline.measure(dsn, f"_cq_sync_group_id = '{GROUPS}'")
    report_speed(f"{GROUPS} sync groups, against {GROUPS} writes of one", first, written.first * GROUPS)
    report_speed("  one group more and one less", following, written.first)


def random_ids(server: str, estate: str, _times: int) -> None:
    """Before plugin v24 each sync gives every row a new id, and so replaces every edge."""
    new_ids = "update {table} set _cq_id = md5(_cq_id::text)::uuid, _cq_parent_id = md5(_cq_parent_id::text)::uuid"
    with database(server, like=estate) as dsn, connect(dsn) as connection:
        awsrel(dsn, "run")
        for_each_table(connection, new_ids + ", _cq_sync_time = _cq_sync_time + interval '1 day'")
        following, written = awsrel(dsn, "run").seconds, baseline.measure(dsn)
    report_speed("A new id for every row, against a first write", following, written.first)


def latency(server: str, _estate: str, times: int) -> None:
    for copies in (max(1, times // 10), times):
        with database(server) as dsn:
            load_copies(dsn, copies)
            with delayed(dsn, ROUND_TRIP_SECONDS) as relay:
                seconds = awsrel(relay.dsn, "run").seconds
        report(f"5 ms away, acme {copies} times", f"{relay.round_trips} round trips", f"{seconds:.2f} s")


def _add_empty_tables(connection: Connection) -> None:
    listed = json.loads((files("awsrel_pg") / "catalog" / "generated" / "columns.json").read_bytes())
    for table, entries in listed.items():
        columns = "".join(f', "{name}" text' for name in sorted({entry.rstrip("{}[]") for entry in entries.split()}))
        connection.execute(
            f"create table if not exists {table} (_cq_id uuid primary key, _cq_sync_time timestamp{columns})"
        )
