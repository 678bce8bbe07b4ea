import pytest

import awsrel_pg
from awsrel_pg.resolve.identity import Identity
from tests.support.rows import A, B, R, row
from tests.support.syncs import ONE, THREE, TWO, edges, links, queue, sync, topic

T, U = topic("t"), topic("u")


def test_with_a_primary_key_every_row_counts_and_keeps_its_own_sync_time(db, dsn):
    sync(db, queue("old", T), queue("new", T), T, time=ONE)
    awsrel_pg.run(dsn)
    for time in (TWO, THREE):
        sync(db, queue("new", T), T, time=time)
        awsrel_pg.run(dsn)
        assert links(db, "_cq_sync_time") == {("old", "t", ONE), ("new", "t", time)}
    sync(db, queue("old", T), time=THREE)
    awsrel_pg.run(dsn)
    assert links(db, "_cq_sync_time") == {("old", "t", THREE), ("new", "t", THREE)}


@pytest.mark.parametrize("append", [False, True])
def test_two_sources_that_synced_at_different_times_both_count(db, dsn, append):
    sync(db, queue("a", T), source="aws_a", time=ONE, append=append)
    sync(db, queue("b", T, B), source="aws_b", time=TWO, append=append)
    awsrel_pg.run(dsn)
    assert links(db, "_cq_source_name", "_cq_sync_time") == {("a", "t", "aws_a", ONE), ("b", "t", "aws_b", TWO)}


class TestAppending:
    def test_only_the_newest_sync_counts(self, db, dsn):
        sync(db, queue("kept", T), queue("gone", T), time=ONE, append=True)
        awsrel_pg.run(dsn)
        sync(db, queue("kept", U), time=TWO, append=True)
        awsrel_pg.run(dsn)
        assert links(db) == {("kept", "u")}

    def test_a_table_that_a_later_sync_found_empty_has_emptied(self, db, dsn):
        sync(db, queue("q", T), T, time=ONE, append=True)
        awsrel_pg.run(dsn)
        sync(db, T, time=TWO, append=True)
        awsrel_pg.run(dsn)
        assert edges(db, "source_table") == {("aws_sns_topics",)}

    def test_tables_synced_on_their_own_schedules_both_count(self, db, dsn):
        sync(db, queue("q", T), time=ONE, append=True)
        sync(db, T, time=TWO, append=True)
        awsrel_pg.run(dsn)
        assert links(db) == {("q", "t")}

    def test_an_incremental_table_keeps_the_newest_copy_of_each_row(self, db, dsn):
        def event(name, target):
            return row("aws_cloudtrail_events", event_id=name, resources=[target.cells["arn"]])

        sync(db, event("1", T), event("2", T), time=ONE, append=True)
        sync(db, event("2", U), time=TWO, append=True)
        awsrel_pg.run(dsn)
        assert edges(db, "source_cq_id", "target_identifier", "_cq_sync_time") == {
            (event("1", T).node[1], T.cells["arn"], ONE),
            (event("2", U).node[1], U.cells["arn"], TWO),
        }

    def test_rows_that_share_an_id_are_one_node_with_the_edges_of_all(self, db, dsn, monkeypatch):
        monkeypatch.setattr("awsrel_pg.job.read.cursor.BATCH_ROWS", 2)
        sync(db, queue("q", T), queue("q", U), queue("q", T), queue("r", T), time=ONE, append=True)
        sync(db, queue("q", U), source="later", time=TWO, append=True)
        summary = awsrel_pg.run(dsn)
        assert links(db, "_cq_source_name") == {("q", "t", "aws"), ("q", "u", "later"), ("r", "t", "aws")}
        assert (summary.rows, summary.edges) == (5, len(edges(db)))


class TestSyncGroups:
    def joined(self, db):
        return edges(db, "_cq_sync_group_id", "target_cq_id", where="source_column = 'note'")

    def stray(self, name, account):
        """A topic whose id cannot be computed, so that only a look-up reaches it."""
        return topic(name, account)._replace(cells=topic(name, account).cells | {"_cq_id": self.ID})

    ID = "00000000-0000-4000-8000-000000000001"

    def test_a_reference_stays_within_its_group(self, db, dsn):
        sync(db, queue("q", T), self.stray("t", A), group="monday", time=ONE)
        sync(db, queue("q", T), group="tuesday", time=TWO)
        awsrel_pg.run(dsn)
        assert self.joined(db) == {("monday", self.ID), ("tuesday", T.node[1])}

    @pytest.mark.parametrize("only", [None, "a"])
    def test_it_leaves_for_another_sources_newest_group(self, db, dsn, only):
        remote = topic("t", B)
        sync(db, queue("q", remote), group="a", source="aws_a")
        sync(db, self.stray("t", B), group="b1", source="aws_b", time=ONE)
        awsrel_pg.run(dsn, sync_group=only)
        assert self.joined(db) == {("a", self.ID)}
        sync(db, queue("other", account=B), group="b2", source="aws_b", time=TWO)
        awsrel_pg.run(dsn, sync_group=only)
        assert self.joined(db) == {("a", remote.node[1])}

    def test_it_does_not_leave_for_an_account_that_the_group_holds(self, db, dsn):
        sync(db, queue("q", T), group="a", source="aws_a")
        sync(db, self.stray("t", A), group="b", source="aws_b")
        awsrel_pg.run(dsn)
        assert self.joined(db) == {("a", T.node[1])}

    def test_one_group_is_written_alone(self, db, dsn):
        sync(db, queue("q", T), group="monday", time=ONE)
        awsrel_pg.run(dsn)
        sync(db, queue("q", U), group="monday", time=ONE)
        sync(db, queue("q", U), group="tuesday", time=TWO)
        awsrel_pg.run(dsn, sync_group="tuesday")
        assert links(db, "_cq_sync_group_id") == {("q", "t", "monday"), ("q", "u", "tuesday")}
        awsrel_pg.run(dsn)
        assert links(db, "_cq_sync_group_id") == {("q", "u", "monday"), ("q", "u", "tuesday")}

    @pytest.mark.parametrize("only", [None, "monday"])
    def test_a_deleted_group_loses_its_edges(self, db, dsn, only):
        sync(db, queue("q", T), group="monday", time=ONE)
        sync(db, queue("q", T), group="tuesday", time=TWO)
        awsrel_pg.run(dsn)
        db.execute("delete from aws_sqs_queues where _cq_sync_group_id = 'monday'")
        awsrel_pg.run(dsn, sync_group=only)
        assert edges(db, "_cq_sync_group_id") == {("tuesday",)}

    def test_a_group_whose_rows_are_as_they_were_is_counted_but_not_read(self, db, dsn, monkeypatch):
        sync(db, queue("q", T), T, group="monday", time=ONE)
        awsrel_pg.run(dsn)
        sync(db, queue("q", U), group="tuesday", time=TWO)
        locate, read = Identity.locate, set()
        monkeypatch.setattr(Identity, "locate", lambda self, cells: read.add(cells[2]) or locate(self, cells))
        summary = awsrel_pg.run(dsn)
        assert read == {"tuesday"}
        assert (summary.rows, summary.edges, summary.added, summary.removed) == (3, len(edges(db)), 3, 0)
        db.execute("update aws_sqs_queues set note = null where _cq_sync_group_id = 'monday'")
        awsrel_pg.run(dsn)
        assert links(db, "_cq_sync_group_id") == {("q", "u", "tuesday")}

    def test_an_unchanged_group_follows_a_target_in_another(self, db, dsn):
        remote = topic("t", B)
        sync(db, queue("q", remote), group="a", source="aws_a")
        sync(db, self.stray("t", B), topic("u", B), group="b", source="aws_b")
        awsrel_pg.run(dsn)
        db.execute("delete from aws_sns_topics where _cq_id = %s", [self.ID])
        awsrel_pg.run(dsn)
        assert self.joined(db) == {("a", remote.node[1])}

    def test_a_reference_stops_leaving_once_its_group_holds_the_account(self, db, dsn):
        remote = topic("t", B)
        sync(db, queue("q", remote), group="a", source="aws_a")
        sync(db, self.stray("t", B), group="b", source="aws_b")
        awsrel_pg.run(dsn)
        sync(db, topic("other", B), group="a", source="aws_a")
        awsrel_pg.run(dsn)
        assert self.joined(db) == {("a", remote.node[1])}

    def test_a_mistyped_group_is_refused(self, db, dsn):
        sync(db, queue("q", T), group="monday")
        with pytest.raises(awsrel_pg.Refused, match=r"mondy.*monday"):
            awsrel_pg.run(dsn, sync_group="mondy")

    def test_the_current_graph_is_each_accounts_newest_group(self, db, dsn):
        sync(db, queue("q", T), queue("b", T, B), group="monday", time=ONE)
        sync(db, queue("q", U), group="tuesday", time=TWO)
        awsrel_pg.run(dsn)
        found = db.execute("select a_cq_id::text, b_cq_id::text from aws_resource_adjacency where a_table ~ 'sqs'")
        assert set(found) == {(queue("q").node[1], U.node[1]), (queue("b", account=B).node[1], T.node[1])}


class TestSettings:
    def test_a_skipped_table_loses_its_edges_and_stays_a_target(self, db, dsn):
        key = row("aws_kms_keys", account_id=A, region=R, arn=f"arn:aws:kms:{R}:{A}:key/k", key_id="k")
        sync(db, queue("q", kms_master_key_id="k"), key)
        awsrel_pg.run(dsn)
        awsrel_pg.run(dsn, skip_tables=["aws_kms_*"])
        assert edges(db, "source_table") == {("aws_sqs_queues",)}
        assert links(db) == {("q", "key/k")}

    def test_types_and_columns_narrow_and_widen_again(self, db, dsn):
        sync(db, queue("q", T))
        for settings, expected in [
            ({"types": ["arn", "region_reference"]}, {"note", "region"}),
            ({"skip_columns": "note, account_id"}, {"account_id", "region"}),
            ({}, {"note", "account_id", "region"}),
        ]:
            awsrel_pg.run(dsn, **settings)
            assert {column for (column,) in edges(db, "source_column")} == expected

    def test_a_changed_rule_file_is_noticed(self, db, dsn, tmp_path):
        rules = tmp_path / "rules.toml"
        sync(db, queue("q", tags={"alerts": "t", "audit": "u"}), T, U)
        for tag, target in (("alerts", "t"), ("audit", "u")):
            rules.write_text(f'[tables."aws_*"]\nrefs = [{{ at = "tags.{tag}", to = "sns_topic" }}]')
            awsrel_pg.run(dsn, rules=[rules])
            assert links(db) == {("q", target)}

    def test_a_dry_run_counts_and_keeps_nothing(self, db, dsn):
        sync(db, queue("q", T))
        assert awsrel_pg.run(dsn, dry_run=True).added == 3
        assert db.execute("select count(*) from pg_tables where schemaname = 'public'").fetchone() == (1,)
        awsrel_pg.run(dsn)
        before = edges(db)
        sync(db, queue("q", U), time=TWO)
        summary = awsrel_pg.run(dsn, dry_run=True)
        assert (summary.added, summary.removed, edges(db)) == (1, 1, before)
