import json

import pytest
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.aws.ids import cq_id
from tests.support import cli
from tests.support.rows import A, Row
from tests.support.syncs import edges, links, queue, sync, topic

T = topic("t")
ARN = T.cells["arn"]


def test_odd_cells_neither_stop_a_run_nor_corrupt_an_edge(db, dsn):
    odd_key = 'tab\there\nnew line \\N \\ "quoted" %s {0} 通知先'
    sync(
        db,
        queue("keys", tags={odd_key: ARN}),
        queue("nul", note=json.dumps({"a\0": ARN, "b": "\0"})),
        queue("surrogate", note=f'["\\ud800", "{ARN}"]'),
        queue("broken", note=f'{{"a": "{ARN}", '),
        queue("malformed", note="arn:aws:sns:::::: arn:aws arn:aws:sns:*"),
        Row("aws_sqs_queues", queue("no-id", T).cells | {"_cq_id": None}),
        Row("aws_sqs_queues", queue("own-arn").cells | {"arn": "arn:nonsense"}),
        append=True,
    )
    summary = awsrel_pg.run(dsn)
    assert links(db, "source_column") == {
        ("keys", "t", f"tags.{odd_key}"),
        ("nul", "t", "note.a"),
        ("surrogate", "t", "note"),
        ("broken", "t", "note"),
    }
    assert (summary.rows, summary.rows_without_id) == (6, 1)


def test_every_type_of_column_is_read(db, dsn):
    sync(db, queue("q"))
    db.execute(f"""
        alter table aws_sqs_queues add list text[] default array[null, '{ARN}'], add plain json default '"{ARN}"',
            add documents jsonb[] default array['{{"A": "{ARN}"}}'::jsonb], add short varchar(99) default '{ARN}',
            add other text collate "C" default '{ARN}', add bytes bytea default '{ARN}', add number int default 1""")
    awsrel_pg.run(dsn)
    assert {link[2] for link in links(db, "source_column")} == {"list[]", "plain", "documents[].A", "short", "other"}


def test_a_table_with_only_an_id_and_a_reference(db, dsn):
    db.execute(f"create table aws_bare as select gen_random_uuid() as _cq_id, '{ARN}' as note")
    awsrel_pg.run(dsn)
    columns = "_cq_sync_group_id _cq_sync_time _cq_source_name source_identifier source_account_id source_region"
    assert edges(db, *columns.split(), "target_identifier") == {("", None, None, None, None, None, ARN)}


def test_the_stored_id_is_used_when_the_key_lost_a_nul(db, dsn):
    stripped = Row("aws_sns_topics", T.cells | {"_cq_id": cq_id({"arn": f"{ARN}\0"})})
    sync(db, queue("q", T), stripped)
    awsrel_pg.run(dsn)
    assert edges(db, "target_cq_id", where="source_column = 'note'") == {(stripped.node[1],)}


def test_rows_equal_but_for_their_ids_give_edges_in_proportion(db, dsn):
    sync(db, queue("q", T), Row("aws_sns_topics", T.cells | {"topic_arn": ARN}))
    for table in ("aws_sqs_queues", "aws_sns_topics"):
        db.execute(f"""
            insert into {table} select r.* from {table} t, generate_series(1, 4999) n,
                jsonb_populate_record(t, jsonb_build_object('_cq_id', md5(n::text)::uuid)) r""")
    summary = awsrel_pg.run(dsn, types=["arn"])
    assert (summary.edges, len(edges(db, "target_cq_id"))) == (5000, 1)


def test_no_secret_is_stored_or_printed(db, dsn):
    variables = {
        "DB_SECRET": "hunter2",
        "URL": "postgres://admin:hunter2@db.abc123.us-east-1.rds.amazonaws.com/hunter2",
    }
    arn = f"arn:aws:lambda:us-east-1:{A}:function:f"
    cells = {"_cq_id": cq_id({"arn": arn}), "arn": arn, "configuration": {"Environment": {"Variables": variables}}}
    sync(db, Row("aws_lambda_functions", cells))
    done = cli("run", "--dsn", dsn, "--format", "json")
    assert json.loads(done.stdout)["unresolved"] == 2
    ours = db.execute(
        "select tablename from pg_tables where schemaname = 'public' and tablename <> 'aws_lambda_functions'"
    )
    contents = [db.execute(f"select t::text from {table} t").fetchall() for (table,) in ours.fetchall()]
    assert "hunter2" not in repr((contents, done.stdout, done.stderr))


class TestFailuresLeaveTheEdges:
    @pytest.fixture(autouse=True)
    def graph(self, db, dsn):
        sync(db, queue("q", T))
        awsrel_pg.run(dsn)
        before = edges(db)
        sync(db, queue("q"))
        yield
        assert edges(db) == before

    def fails(self, code, message, *arguments):
        done = cli("run", *arguments)
        assert (done.returncode, done.stdout) == (code, "")
        assert message in done.stderr
        assert "Traceback" not in done.stderr
        assert "hunter2" not in done.stderr

    def test_an_unreachable_server(self, tmp_path):
        self.fails(1, "Cannot connect", "--dsn", make_conninfo(host=str(tmp_path), password="hunter2"))

    def test_a_wrong_password(self, db, dsn):
        db.execute("drop role if exists guarded; create role guarded login password 'right'")
        (path,) = db.execute("show hba_file").fetchone()
        with open(path, "r+") as rules:  # noqa: PTH123
            before = rules.read()
            rules.seek(0)
            rules.write(f"host all guarded all scram-sha-256\n{before}")
        db.execute("select pg_reload_conf(), pg_sleep(0.2)")
        self.fails(1, "password authentication failed", "--dsn", make_conninfo(dsn, user="guarded", password="hunter2"))

    @pytest.mark.parametrize(
        "malformed",
        ["hunter2", "postgresql://me:hunter2@[oops", "postgresql://me:x@hunter2@db", "postgres://me:hunter2/x@db/cq"],
    )
    def test_a_malformed_connection_string(self, malformed):
        self.fails(2, "malformed", "--dsn", malformed)

    def test_a_missing_privilege(self, db, dsn):
        db.execute("drop role if exists reader; create role reader login in role pg_read_all_data")
        self.fails(1, "permission denied", "--dsn", make_conninfo(dsn, user="reader"))

    def test_a_schema_with_no_aws_tables(self, db, dsn):
        db.execute("drop table aws_sqs_queues")
        self.fails(2, "no aws_* table", "--dsn", dsn)

    @pytest.mark.parametrize(
        ("message", "arguments"),
        [
            ("No such option", ["--skip-table", "x"]),
            ('no schema "Public"', ["--schema", "Public"]),
            ("Did you mean arn_reference?", ["--types", "arns"]),
            ("No type of edge", ["--types", ""]),
            ("from 1 to", ["--jobs", "0"]),
            ("must be I/N", ["--shard", "0/4"]),
            ("Cannot read the rule file", ["--rules", "absent.toml"]),
        ],
    )
    def test_bad_usage(self, dsn, message, arguments):
        self.fails(2, message, "--dsn", dsn, *arguments)


def test_control_characters_in_an_account_or_region_stop_no_run(db, dsn):
    odd = queue("q", topic("t"))
    odd.cells.update(account_id="1\x01\t\n2", region="a\x01\t\nb")
    for time in ("2024-03-01", "2024-03-02"):
        sync(db, odd, time=time, append=True)
    awsrel_pg.run(dsn)
    assert links(db) == {("q", "t")}
