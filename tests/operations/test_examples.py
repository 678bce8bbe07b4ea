"""The examples and the documented Python, run as they are. A script stands for `cloudquery sync`."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import awsrel_pg
from awsrel_pg.demo.estate import load_estate
from tests.support.runs import OLD, ROOT, first_sync, outcomes, problems
from tests.support.syncs import edges, links


@pytest.fixture
def path(dsn, tmp_path):
    """A PATH on which `cloudquery` syncs the sample estate."""
    script = tmp_path / "cloudquery"
    script.write_text(f"#!{sys.executable}\nfrom {load_estate.__module__} import load_estate\nload_estate({dsn!r})\n")
    script.chmod(0o755)
    return os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.defpath])


@pytest.fixture
def config(dsn, tmp_path):
    destination = {"name": "pg", "path": "cloudquery/postgresql", "spec": {"connection_string": dsn}}
    skips = {"skip_tables": ["aws_sns_*"], "skip_columns": ["tags"]}
    transformer = {"name": "edges", "path": "cloudquery/aws-relationships", "spec": skips}
    documents = [{"kind": "destination", "spec": destination}, {"kind": "transformer", "spec": transformer}]
    (tmp_path / "cloudquery.yml").write_text("\n---\n".join(map(json.dumps, documents)))
    return tmp_path / "cloudquery.yml"


def assert_skipped_as_configured(db):
    assert edges(db, where="source_table ~ '^aws_sns_' or source_column ~ '^tags\\.'") == set()
    assert edges(db, "source_table", where="source_table = 'aws_sqs_queues'") == {("aws_sqs_queues",)}


def test_cron_prints_nothing_unless_the_graph_is_out_of_date(db, path, config):
    def printed(command):
        done = subprocess.run(
            command, shell=True, env={"PATH": path, "CONFIG": config}, capture_output=True, check=True
        )
        return (done.stdout + done.stderr).decode()

    update, check = re.findall(r"^\d+ \d+ \* \* \* (.*)", (ROOT / "examples/crontab").read_text(), re.MULTILINE)
    assert printed(update) + printed(check) == ""
    assert_skipped_as_configured(db)
    db.execute("delete from aws_sqs_queues")
    assert "have changed" in printed(check)


@pytest.mark.skipif(not find_spec("airflow"), reason="Airflow is not installed: it is in the `airflow` extra")
@pytest.mark.parametrize("example", ["airflow_dag.py", "airflow_command_dag.py"])
def test_a_dag_syncs_and_fans_out_its_shards_as_the_config_says(db, dsn, path, config, tmp_path, example):
    code = (ROOT / "examples" / example).read_text().replace("/etc/cloudquery/aws.yml", str(config))
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / example).write_text(code.replace("/opt/awsrel-pg/bin", str(Path(sys.executable).parent)))
    settings = {"PATH": path, "AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    for arguments in (["db", "migrate"], ["dags", "test", "aws_relationships"]):  # the latter exits 1 if a task fails
        subprocess.run(
            [sys.executable, "-m", "airflow", *arguments], env=os.environ | settings, check=True, timeout=100
        )
    status = awsrel_pg.status(dsn)
    assert (status.current, sorted(run.settings["shard"] for run in status.runs)) == (
        True,
        ["1/4", "2/4", "3/4", "4/4"],
    )
    assert_skipped_as_configured(db)


def test_the_documented_python(db, dsn, config, monkeypatch):
    monkeypatch.chdir(config.parent)
    first_sync(db)
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    exec(code.replace("postgresql:///cloudquery", dsn), {})
    assert (links(db), outcomes(dsn), problems(dsn)) == (OLD, ["updated", "updated"], set())
