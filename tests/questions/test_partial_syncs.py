"""A partial sync is never presented as whole."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from psycopg.types.json import Jsonb
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from tests.questions.estates import HERE, arn, build, dated, ec2, ec2_id, instance, queue, said, volume, with_cells
from tests.support.rows import R2, A, B, R, row
from tests.support.syncs import sync

INSTANCES, VOLUMES, QUEUES = "aws_ec2_instances", "aws_ec2_ebs_volumes", "aws_sqs_queues"


def estate():
    """200 rows in six tables. Account A has a second region."""
    rows = []
    for start, account, region in ((0, A, R), (100, A, R2), (200, B, R)):
        place = {"account": account, "region": region}
        for number in range(start, start + 4):
            rows.append(instance(number, block_device_mappings=[{"Ebs": {"VolumeId": ec2_id("vol", number)}}], **place))
        rows += [volume(number, **place) for number in range(start, start + 5)]
    for table, kind, prefix in (("vpcs", "vpc", "vpc"), ("subnets", "subnet", "subnet"), ("hosts", "host", "h")):
        rows += [ec2(table, kind, f"{kind}_id", ec2_id(prefix, number)) for number in range(41)]
    return rows + [queue(f"q{number}") for number in range(50)]


def on(day, rows, source="aws"):
    return with_cells(rows, _cq_source_name=source, _cq_sync_time=f"2024-03-0{day}")


def without(table=None, account=None, region=None, keep=0):
    """The estate, less all but `keep` of the rows that match."""
    rows = estate()
    wanted = table, account, region
    lost = [
        one
        for one in rows
        if all(
            a in (None, b)
            for a, b in zip(wanted, (one.table, one.cells["account_id"], one.cells["region"]), strict=True)
        )
    ]
    return [one for one in rows if one not in lost[keep:]]


def doubts(db):
    return set(db.execute("select reason, table_name, account_id, region from awsrel_doubts"))


def counted(db):
    return dict(db.execute("select table_name, count(*) from awsrel_rows(null) group by 1"))


def summarise(db, day, tables=None, *, errors=0, by_table=None, source="aws", group=None, shard=(None, None)):
    db.execute("""
        create table if not exists cloudquery_sync_summaries (
            _cq_sync_time timestamp, _cq_source_name text, _cq_sync_group_id text, source_errors bigint,
            destination_errors bigint, source_tables text[], errors_per_table jsonb,
            shard_num bigint, shard_total bigint
        )""")
    tables = tables or sorted({one.table for one in estate()})
    values = [f"2024-03-0{day}", source, group, errors, tables, by_table and Jsonb(by_table), *shard]
    db.execute("insert into cloudquery_sync_summaries values (%s, %s, %s, %s, 0, %s, %s, %s, %s)", values)


def status(dsn, *options):
    return CliRunner().invoke(app, ["status", "--check", "--dsn", dsn, *options])


def test_an_ordinary_day_is_not_partial(day2):
    assert awsrel_pg.status(day2).problems == {}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (without(account=B), {("account_lost", None, B, None)}),
        (without(region=R2), {("region_lost", None, A, R2)}),
        (without(INSTANCES, A, R2), {("table_lost", INSTANCES, A, R2)}),
        (without(QUEUES, keep=30), {("rows_lost", None, A, None)}),
        (without(QUEUES, keep=40), set()),
        (without(INSTANCES, A, R2, keep=1), set()),
    ],
    ids=["account", "region", "table in a region", "a tenth", "a twentieth", "most of a few"],
)
def test_a_loss_is_in_doubt_until_a_later_sync_confirms_it(db, dsn, rows, expected):
    build(dsn, on(1, estate()))
    for _ in range(2):  # Running again is no confirmation.
        build(dsn, on(2, rows))
        assert doubts(db) == expected
    assert list(awsrel_pg.status(dsn).problems) == ["partial_sync"] * len(expected)
    assert said(awsrel_pg.show("q1", dsn), "looks partial") == bool(expected)
    build(dsn, on(3, rows))
    assert doubts(db) == set()


@pytest.mark.parametrize("seed", range(3))
def test_a_tenth_of_the_rows_is_caught_wherever_it_falls(db, dsn, seed):
    build(dsn, on(1, estate()))
    build(dsn, on(2, random.Random(seed).sample(estate(), 180)))
    assert ("rows_lost", None, A, None) in doubts(db)


def test_another_clouds_sync_leaves_the_graph_current(db, dsn):
    summarise(db, 1)
    build(dsn, on(1, [queue("q")]))
    sync(db, row("gcp_projects", keyed_by=["name"], name="p"), source="gcp", time="2024-03-02")
    summarise(db, 2, ["gcp_projects"], source="gcp", errors=3)
    assert status(dsn).exit_code == 0


def test_rows_that_arrive_late_end_the_doubt(db, dsn):
    build(dsn, on(1, estate()))
    build(dsn, on(2, without(account=B)))
    assert (status(dsn).exit_code, status(dsn, "--allow-partial").exit_code) == (1, 0)
    assert f"account {B} lost 9 of its 9 rows" in status(dsn).stdout
    build(dsn, on(2, estate()))
    assert status(dsn).exit_code == 0


def test_a_sync_of_other_tables_or_by_another_source_confirms_nothing(db, dsn):
    def split(rows, queues_day, other_day):
        queues = [one for one in rows if one.table == QUEUES]
        others = [queue("elsewhere", account="777788889999")]
        return (
            on(2, [one for one in rows if one not in queues]) + on(queues_day, queues) + on(other_day, others, "other")
        )

    build(dsn, on(1, estate()))
    build(dsn, split(without(INSTANCES, A, R2), 2, 2))
    build(dsn, split(without(INSTANCES, A, R2), 3, 4))
    assert doubts(db) == {("table_lost", INSTANCES, A, R2)}


def test_a_sync_that_died_before_it_replaced_all_rows(db, dsn):
    def overwrite(day, rows):
        sync(db, *rows, time=f"2024-03-0{day}")
        awsrel_pg.run(dsn)
        return doubts(db)

    rows = [one for number, one in enumerate(estate()) if number < 27 or number % 5 == 0]
    assert overwrite(1, rows) == set()
    assert overwrite(2, rows[::2]) == {("unfinished", None, None, None)}
    assert overwrite(2, rows[1::2]) == set()
    assert overwrite(3, [one for one in rows if one.cells["account_id"] == A]) == set()


@pytest.mark.parametrize("stamp", [on, dated])
def test_a_first_run_compares_the_syncs_that_the_rows_still_hold(db, dsn, stamp):
    build(dsn, stamp(1, estate()) + stamp(2, without(INSTANCES, A, R2)))
    assert doubts(db) == {("table_lost", INSTANCES, A, R2)}


def test_shards_judge_the_sync_together(db, dsn):
    build(dsn, on(1, estate()))
    build(dsn, on(2, without(INSTANCES, A, R2)), shard="1/2")
    awsrel_pg.run(dsn, shard="2/2")
    assert doubts(db) == {("table_lost", INSTANCES, A, R2)}


def test_a_deleted_parent_explains_its_children_and_a_lost_one_puts_them_in_doubt(db, dsn):
    def functions(count):
        made = [row("aws_lambda_functions", arn=f"arn:aws:lambda:{R}:{A}:function:f{n}", **HERE) for n in range(4)]
        versions = [
            row("aws_lambda_function_versions", made[3], **HERE, function_arn=arn(made[3]), version=str(number))
            for number in range(5)
        ]
        return [*estate(), *made[:count], *(versions if count == 4 else ())]

    build(dsn, on(1, functions(4)))
    build(dsn, on(2, functions(3)))
    assert doubts(db) == set()
    build(dsn, on(3, functions(0)))
    assert doubts(db) == {("table_lost", f"aws_lambda_{table}", A, R) for table in ("functions", "function_versions")}


def test_the_edges_that_vanished_are_kept_while_the_doubt_lasts(db, dsn):
    vanished = """
        select (s.node).identifier, (s.node).missing, s.direction
        from awsrel_vanished_step(
            array(select o from awsrel_rows(null) r, awsrel_owner(r.table_name, r.cq_id, null, null) o), null
        ) s"""
    build(dsn, on(1, estate()))
    build(dsn, on(2, without(INSTANCES, A, R2)[1:]))
    assert set(db.execute(vanished)) == {
        (arn(instance(number, region=R2)), True, "incoming") for number in range(100, 104)
    }
    build(dsn, on(3, without(INSTANCES, A, R2)))
    assert set(db.execute(vanished)) == set()


class TestSummaries:
    @pytest.mark.parametrize(
        ("summary", "expected"),
        [
            ({}, set()),
            ({"errors": 2}, {("errors", None, None, None)}),
            ({"errors": 2, "by_table": {INSTANCES: 2, QUEUES: 0}}, {("errors", INSTANCES, None, None)}),
            ({"errors": 1, "tables": [QUEUES]}, {("errors", QUEUES, None, None)}),
            ({"shard": (1, 2)}, {("unfinished", None, None, None)}),
            (None, {("unfinished", None, None, None)}),
        ],
    )
    def test_errors_and_a_missing_summary_are_doubts_until_a_clean_sync(self, db, dsn, summary, expected):
        summarise(db, 1)
        if summary is not None:
            summarise(db, 2, **summary)
        build(dsn, on(2, estate()))
        assert doubts(db) == expected
        summarise(db, 3)
        build(dsn, on(3, estate()))
        assert doubts(db) == set()

    def test_a_summary_that_arrives_after_the_run_calls_for_another(self, db, dsn):
        summarise(db, 1)
        build(dsn, on(2, estate()))
        summarise(db, 2)
        assert set(awsrel_pg.status(dsn).problems) == {"partial_sync", "rows_changed"}
        awsrel_pg.run(dsn)
        assert awsrel_pg.status(dsn).current

    def test_a_clean_summary_vouches_for_any_loss_but_an_accounts(self, db, dsn):
        build(dsn, on(1, estate()))
        summarise(db, 2)
        build(dsn, on(2, [one for one in without(account=B) if one.table != QUEUES]))
        assert doubts(db) == {("account_lost", None, B, None)}

    def test_one_sources_errors_leave_the_others_accounts_alone(self, db, dsn):
        summarise(db, 1, source="a")
        summarise(db, 1, source="b", errors=1)
        summarise(db, 1, ["gcp_projects"], source="gcp", errors=1)
        build(dsn, on(1, without(account=B), "a") + on(1, without(account=A), "b"))
        assert doubts(db) == {("errors", None, B, None)}


class TestAppending:
    def test_a_sync_of_a_few_tables_leaves_the_others_their_last_rows(self, db, dsn):
        build(dsn, on(1, estate()) + on(2, estate()))
        whole = counted(db)
        hourly = [queue(f"q{number}") for number in range(51)]
        build(dsn, on(1, estate()) + on(2, estate()) + on(3, hourly) + on(4, hourly))
        assert (counted(db), doubts(db)) == (whole | {QUEUES: 51}, set())
        assert said(awsrel_pg.show("q1", dsn), "between 2024-03-02 00:00 UTC and 2024-03-04 00:00 UTC")

    @pytest.mark.parametrize(("tables", "rows"), [([QUEUES], 12), ([QUEUES, INSTANCES], None)])
    def test_a_summary_says_which_tables_were_found_empty(self, db, dsn, tables, rows):
        summarise(db, 1)
        summarise(db, 2, tables)
        build(dsn, on(1, estate()) + on(2, [queue("q")]))
        assert (counted(db).get(INSTANCES), counted(db)[VOLUMES]) == (rows, 15)

    def test_every_shard_of_a_sync_counts(self, db, dsn):
        for day in (1, 2, 3):
            summarise(db, day, shard=(1 + day % 2, 2))
        build(dsn, on(1, without(account=A)) + on(2, without(account=B)) + on(3, without(account=A)[1:]))
        assert (sum(counted(db).values()), doubts(db)) == (199, set())


class TestGroups:
    def current(self, db):
        return dict(
            db.execute("select account_id, sync_group from awsrel_groups where not superseded and account_id > ''")
        )

    def test_a_half_written_group_supersedes_nothing_until_the_next_confirms_it(self, db, dsn):
        half = [one for one in estate() if one.table != QUEUES]
        build(dsn, dated(1, estate()) + dated(2, half))
        assert self.current(db) == {A: "day1", B: "day1"}
        assert (
            '"day2" lacks 50 of the 200 rows, so group "day1" still' in awsrel_pg.status(dsn).problems["partial_sync"]
        )
        assert awsrel_pg.status(dsn).synced_at == datetime(2024, 3, 1, tzinfo=UTC)
        build(dsn, dated(1, estate()) + dated(2, half) + dated(3, half))
        assert (self.current(db), doubts(db)) == ({A: "day3", B: "day3"}, set())

    def test_a_group_of_a_few_tables_never_supersedes_a_whole_one(self, db, dsn):
        build(dsn, dated(1, estate()) + dated(2, [queue("q")]) + dated(3, [queue("q")]))
        assert self.current(db) == {A: "day1", B: "day1"}

    def test_a_group_counts_once_its_summary_is_there(self, db, dsn):
        summarise(db, 1, group="day1")
        build(dsn, dated(1, estate()) + dated(2, estate()))
        assert self.current(db) == {A: "day1", B: "day1"}
        summarise(db, 2, group="day2")
        awsrel_pg.run(dsn)
        assert (self.current(db), doubts(db)) == ({A: "day2", B: "day2"}, set())

    def test_an_account_that_the_newest_group_lacks_is_in_doubt_once(self, db, dsn):
        rows = dated(1, estate()) + dated(2, without(account=B))
        build(dsn, rows)
        assert (self.current(db), doubts(db)) == ({A: "day2", B: "day1"}, {("group_partial", None, B, None)})
        build(dsn, rows + dated(3, without(account=B)))
        assert doubts(db) == set()

    def test_a_group_for_each_account_is_whole(self, db, dsn):
        build(dsn, dated(1, without(account=B)) + dated(2, without(account=A)))
        assert (self.current(db), doubts(db)) == ({A: "day1", B: "day2"}, set())


def test_max_age_is_about_the_sync_and_not_the_run(dsn):
    recent = with_cells([queue("q")], _cq_source_name="aws", _cq_sync_time=str(datetime.now(UTC) - timedelta(hours=2)))
    build(dsn, recent)
    assert [status(dsn, "--max-age", age).exit_code for age in ("3h", "1 day", "90m")] == [0, 0, 1]
    build(dsn, recent + on(1, [queue("old", account=B)], "stopped"))
    problems = awsrel_pg.status(dsn, max_age=timedelta(days=1)).problems
    assert problems["too_old"].startswith('Some rows of source "stopped" were last synced at 2024-03-01 00:00 UTC')
    for age in ("36", "soon", "-1h", ""):
        with pytest.raises(Refused, match="with its unit"):
            awsrel_pg.status(dsn, max_age=age)


class TestDoubtsThatMustEnd:
    TABLES = sorted({one.table for one in estate()})

    @pytest.mark.parametrize("errors", [{"by_table": {"aws_denied": 1}}, {}])
    def test_a_denied_table_that_is_left_out_of_the_config(self, db, dsn, errors):
        summarise(db, 1, [*self.TABLES, "aws_denied"], errors=1, **errors)
        summarise(db, 2)
        build(dsn, on(2, estate()))
        assert doubts(db) == set()

    def test_but_not_one_that_only_a_second_schedule_leaves_out(self, db, dsn):
        summarise(db, 1)
        summarise(db, 2, [*self.TABLES, "aws_denied"], errors=1, by_table={"aws_denied": 1})
        summarise(db, 3)
        build(dsn, on(3, estate()))
        assert doubts(db) == {("errors", "aws_denied", None, None)}

    def test_nor_one_whose_incomplete_rows_are_still_there(self, db, dsn):
        summarise(db, 1, errors=1)
        summarise(db, 2, [table for table in self.TABLES if table != QUEUES])
        build(dsn, on(1, [queue("q")]) + on(2, without(QUEUES)))
        assert doubts(db) == {("errors", QUEUES, None, None)}

    def test_a_summary_stops_vouching_for_a_table_that_has_left_the_config(self, db, dsn):
        summarise(db, 1, [*self.TABLES, "aws_left"])
        summarise(db, 2)
        build(dsn, on(2, estate()))
        assert db.execute("select clean_tables from awsrel_sources").fetchall() == [(self.TABLES,)]

    @pytest.mark.parametrize(("day", "expected"), [(2, {("errors", None, None, None)}), (9, set())])
    def test_the_last_errors_of_a_source_that_was_renamed(self, db, dsn, day, expected):
        summarise(db, 1, source="old", errors=1)
        summarise(db, day)
        build(dsn, on(day, estate()))
        assert doubts(db) == expected

    def test_fewer_findings_hold_no_group_back(self, db, dsn):
        findings = [row("aws_securityhub_findings", keyed_by=["id"], **HERE, id=str(n)) for n in range(100)]
        build(dsn, dated(1, estate() + findings) + dated(2, estate() + findings[:20]))
        assert doubts(db) == set()
