import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.support import cli


@pytest.fixture
def scratch():
    """Not tmp_path: the server may run as another user, and a socket's path must be short."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


def test_the_demo_runs_the_job_answers_questions_and_leaves_nothing(scratch):
    done = cli("demo", env={"TMPDIR": str(scratch)})
    assert done.returncode == 0, done.stderr
    asked = re.findall(r"^\$ awsrel-pg ([\w-]+)", done.stdout, re.MULTILINE)
    assert asked == ["run", "diff", "impact", "plan", "find", "exposed", "reach", "who-can", "unused"]
    answers = [
        "created Lambda function exporter",
        "CloudWatch alarm legacy-backlog [degraded]",
        "Lambda function exporter [stops receiving]",
        "10.10.1.4 on eni-",
        "Reachable from the internet",
        "to RDS instance orders: blocked for tcp 5432",
        "role auditor in 111122223333: allowed",
        "it is a backup of orders",
    ]
    assert re.search(".*".join(map(re.escape, answers)), done.stdout, re.DOTALL)
    assert list(scratch.iterdir()) == []


def test_a_kept_database_is_private_and_goes_on_ctrl_c(scratch):
    command, env = [sys.executable, "-m", "awsrel_pg", "demo", "--keep"], os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as demo:
        try:
            dsn = next(line for line in demo.stdout if "AWSREL_DSN" in line).split("'")[1]
            with psycopg.connect(dsn) as db:
                assert db.execute("show listen_addresses").fetchone() == ("",)
                assert db.execute("select count(*) > 5000 from aws_resource_relationships").fetchone() == (True,)
            assert [directory.stat().st_mode & 0o777 for directory in scratch.iterdir()] == [0o700]
            (server,) = psutil.Process(demo.pid).children()
        finally:
            demo.send_signal(signal.SIGINT)
    assert not server.is_running()
    assert list(scratch.iterdir()) == []


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it ignored
