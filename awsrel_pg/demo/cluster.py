"""A throw-away PostgreSQL cluster that listens on a private socket only."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psycopg import pq
from psycopg.conninfo import make_conninfo

from awsrel_pg.errors import AwsrelError

# Debian and the PostgreSQL project's RPMs keep the server programs off PATH, as does Homebrew.
INSTALL_GLOBS = ("usr/lib/postgresql/*/bin/initdb", "usr/pgsql-*/bin/initdb", "opt/homebrew/opt/postgresql*/bin/initdb")
START_SECONDS = 60


def server_programs() -> Path:
    """The directory that holds initdb, postgres and pg_ctl."""
    installed = [path for pattern in INSTALL_GLOBS for path in sorted(Path("/").glob(pattern), reverse=True)]
    initdb = shutil.which("initdb") or next(iter(installed), None)
    if initdb is None:
        raise AwsrelError("PostgreSQL's server programs are missing. Install PostgreSQL 14 or later, then try again.")
    return Path(initdb).resolve().parent


@contextmanager
def throwaway_cluster() -> Iterator[str]:
    """Yields the connection string of a new cluster with default settings, and removes the cluster afterwards."""
    programs = server_programs()
    with tempfile.TemporaryDirectory(prefix="awsrel-") as directory:
        options: dict[str, Any] = {"cwd": directory, "env": {"LC_ALL": "C"}, "stderr": subprocess.STDOUT}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(directory, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        dsn = make_conninfo(host=directory, port=5432, user="postgres", dbname="postgres")
        log = Path(directory, "log")
        initdb = [f"{programs}/initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        postgres = [f"{programs}/postgres", "-D", "data", "-k", directory, "-c", "listen_addresses="]
        with log.open("w") as output:
            if subprocess.run(initdb, stdout=output, check=False, **options).returncode:
                raise AwsrelError(f"initdb failed:\n{log.read_text()}")
            with subprocess.Popen(postgres, stdout=output, start_new_session=True, **options) as server:
                try:
                    deadline = time.monotonic() + START_SECONDS
                    while pq.PGconn.ping(dsn.encode()) != pq.Ping.OK:
                        if server.poll() is not None or time.monotonic() > deadline:
                            raise AwsrelError(f"PostgreSQL did not start:\n{log.read_text()}")
                        time.sleep(0.02)
                    yield dsn
                finally:
                    server.send_signal(signal.SIGQUIT)  # immediate shutdown: nothing here is worth keeping
                    server.wait()
