"""diff, sync groups, and the bounds on history."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import awsrel_pg
from awsrel_pg import Refused
from tests.questions.estates import (
    HERE,
    arn,
    build,
    dated,
    function,
    group,
    instance,
    names,
    queue,
    said,
    sync,
    volume,
    with_random_ids,
)
from tests.support.rows import B, row


def changes(dsn, **options):
    return sorted((one["change"], one["name"], one["target_name"]) for one in awsrel_pg.diff(dsn, **options))


def versioned(*versions):
    """A function whose versions each name one of two queues."""
    made = function("f")
    rows = [
        row(
            "aws_lambda_function_versions",
            made,
            **HERE,
            function_arn=arn(made),
            version=str(number),
            sink=arn(queue(name)),
        )
        for number, name in versions
    ]
    return [made, *rows, queue("a"), queue("b")]


@pytest.mark.parametrize("mode", ["plain", "random ids", "groups", "each group", "shards with random ids and groups"])
def test_diff_is_the_difference_between_two_states(dsn, mode):
    chance, states, kept = random.Random(mode), [], []
    for day in (1, 2, 3):
        allowed = {number: set(chance.sample(range(1, 9), 2)) - {number} for number in chance.sample(range(1, 9), 7)}
        versions = [(number, chance.choice("ab")) for number in chance.sample(range(4), 2)]
        rows = [*(group(number, *others) for number, others in allowed.items()), *versioned(*versions)]
        states.append(
            {(arn(group(number)), arn(group(other))) for number, others in allowed.items() for other in others}
            | {(arn(function("f")), arn(queue(name))) for _, name in versions}
        )
        rows = with_random_ids(rows) if "random" in mode else rows
        # Only two days are retained, so the third run also sees the first group deleted.
        kept = [*kept[-1:], dated(day, rows)] if "group" in mode else [rows]
        sync(dsn, [one for held in kept for one in held])
        for shard in ("2/2", "1/2") if "shards" in mode else [None]:
            awsrel_pg.run(dsn, shard=shard, sync_group=f"day{day}" if mode == "each group" else None)
        if day == 1:
            assert awsrel_pg.diff(dsn).rows == []
            first_run = 2 if "shards" in mode else 1
            continue
        for since, before in ((None, states[-2]), (first_run, states[0])):
            answer = awsrel_pg.diff(dsn, since=since)
            assert sorted((one["change"], one["identifier"], one["target_identifier"]) for one in answer) == sorted(
                [
                    *(("added", *link) for link in states[-1] - before),
                    *(("removed", *link) for link in before - states[-1]),
                ]
            )
            assert not answer.truncated
            assert not any(one["settings_changed"] for one in answer)


def test_a_link_changes_only_with_the_first_or_last_row_that_gives_it(dsn):
    build(dsn, versioned((1, "a")))
    build(dsn, versioned((1, "a"), (2, "a"), (3, "b")))
    assert changes(dsn) == [("added", "f", "b")]
    build(dsn, versioned((2, "a")))
    assert changes(dsn) == [("removed", "f", "b")]


def test_the_default_is_the_last_run_that_changed_a_link(dsn):
    def estate(*allowed):
        parameter = row("aws_ssm_parameters", **HERE, name="/p", note=arn(queue("a")))
        return with_random_ids([group(1, *allowed), group(2), parameter, *versioned((1, "a"))])

    build(dsn, estate())
    before = datetime.now(UTC)
    build(dsn, estate(2))
    between = datetime.now(UTC)
    build(dsn, estate(2))
    awsrel_pg.run(dsn)
    assert changes(dsn) == changes(dsn, since=before) == [("added", "g1", "g2")]
    assert changes(dsn, since=between) == changes(dsn, since=4) == []
    assert awsrel_pg.diff(dsn, since="2 days ago").truncated
    assert awsrel_pg.diff(dsn, since="1 day 1.5 hours").truncated
    for since, message in (("20240301", "no run 20240301"), ("last week", "neither"), ("01/02/2024", "neither")):
        with pytest.raises(Refused, match=message):
            awsrel_pg.diff(dsn, since=since)


def test_diff_says_when_the_settings_changed(dsn):
    build(dsn, [group(1, 2), group(2)])
    awsrel_pg.run(dsn, skip_columns="ip_permissions")
    answer = awsrel_pg.diff(dsn)
    assert [(one["change"], one["settings_changed"]) for one in answer] == [("removed", True)]
    assert said(answer, "settings changed in between (--skip-columns)")


def test_diff_says_when_a_rule_file_changed(dsn, tmp_path):
    rules, rows = tmp_path / "rules.toml", [queue("a", tags={"sink": "b"}), queue("b")]
    rules.write_text("")
    build(dsn, rows, rules=[rules])
    rules.write_text('[tables.aws_sqs_queues]\nrefs = [{ at = "tags.sink", to = "sqs_queue" }]')
    build(dsn, rows, rules=[rules])
    answer = awsrel_pg.diff(dsn)
    assert [(one["change"], one["settings_changed"]) for one in answer] == [("added", True)]
    assert said(answer, "(the rules or the version of awsrel-pg)")


def test_how_a_run_worked_is_no_setting(dsn):
    build(dsn, [group(1, 2), group(2)])
    build(dsn, [group(1), group(2)], full=True, jobs=1)
    assert [one["settings_changed"] for one in awsrel_pg.diff(dsn)] == [False]


@pytest.mark.parametrize("bound", ["history_runs = 2", "history_edges = 5"])
def test_history_is_bounded(db, dsn, bound):
    awsrel_pg.upgrade(dsn)
    db.execute(f"update awsrel_settings set {bound}")
    for day in range(1, 7):
        build(dsn, [group(0, day), group(day)])
    assert db.execute("select array_agg(distinct run_id) from awsrel_edge_changes").fetchone() == ([5, 6],)
    assert db.execute("select array_agg(distinct run_id) from awsrel_departed_rows").fetchone() == ([5, 6],)
    assert db.execute("select min(id) from awsrel_runs").fetchone() == (4 if "runs" in bound else 1,)
    assert changes(dsn, since=4) == changes(dsn, since=1) == [("added", "g0", "g6"), ("removed", "g0", "g4")]
    assert [awsrel_pg.diff(dsn, since=run).truncated for run in (3, 4)] == [True, False]


def test_shards_that_run_together_are_one_change(dsn):
    for day in (1, 2):
        sync(dsn, [one for past in range(1, day + 1) for one in dated(past, [group(n, 100 + past) for n in range(20)])])
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda shard: awsrel_pg.run(dsn, shard=f"{shard}/3"), (1, 2, 3)))
    assert changes(dsn) == sorted((change, f"g{n}", None) for change in ("added", "removed") for n in range(20))


def test_questions_ask_the_newest_group_unless_one_is_picked(dsn):
    elsewhere = queue("elsewhere", account=B)
    old = [group(1, 2, note=arn(elsewhere)), group(2), instance(1, disk=arn(volume(1))), volume(1)]
    new = [group(1, 2, 3), group(3), instance(1), volume(1)]
    build(dsn, [*dated(1, old), *dated(2, new), *dated(3, [elsewhere], source="other")])

    def shown(**options):
        return {(one["name"], one["missing"]) for one in awsrel_pg.show("g1", dsn, **options)}

    assert shown() == {(None, True), ("g3", False)}
    assert shown(sync_group="day1") == {("g2", False), ("elsewhere", False)}
    assert [len(awsrel_pg.unused(dsn, sync_group=picked)) for picked in (None, "day1")] == [1, 0]
    dangling = [awsrel_pg.dangling(dsn, sync_group=picked, include_uncertain=True) for picked in (None, "day1")]
    assert list(map(names, dangling)) == [{"g1"}, set()]
    assert [change[::2] for change in changes(dsn, sync_group="day1")] == [
        ("added", "g3"),
        ("removed", "elsewhere"),
        ("removed", arn(volume(1))[-21:]),
    ]
    with pytest.raises(Refused, match=r'sync group "day9"\. The groups are day3, day2, day1'):
        awsrel_pg.show("g1", dsn, sync_group="day9")


def test_a_row_that_another_source_still_lists_has_not_left(db, dsn):
    ungrouped = [
        (table, cells | {"_cq_sync_group_id": ""}) for table, cells in dated(1, [queue("kept")], source="other")
    ]
    build(dsn, [*ungrouped, *dated(1, [queue("kept"), queue("gone")])])
    db.execute("delete from aws_sqs_queues where _cq_sync_group_id <> ''")
    awsrel_pg.run(dsn)
    assert db.execute("select own_arn from awsrel_departed_rows").fetchall() == [(arn(queue("gone")),)]
