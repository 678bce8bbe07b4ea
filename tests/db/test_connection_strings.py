"""Connection strings in libpq's and pgx's spellings, read and then used against a real server."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from awsrel_pg import AwsrelError, Refused
from awsrel_pg.db.connection import connect
from awsrel_pg.db.connection_strings import libpq_settings


def url(db, query):
    return f"postgres://{db.info.user}@{db.info.host}:{db.info.port}?database={db.info.dbname}&{query}"


@pytest.mark.parametrize(
    "dsn",
    [
        "",
        "postgresql://",
        "postgresql:///cq?host=%2Fvar%2Frun&port=5433&port=5434",
        "postgres://me:a+b%40?c#d@one:1,[::1]:2/my%20db?sslmode=require&sslpassword=a+b",
        "postgres://db/cq?ssl=true",
        " host = db  password='a \\'b\\' \\\\' user=x\\ y application_name='' ",
    ],
)
def test_what_libpq_takes_means_the_same(dsn):
    assert libpq_settings(dsn) == conninfo_to_dict(dsn)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.booleans())
def test_any_password_survives(password, as_pgx):
    assert libpq_settings(make_conninfo(password=password, user="me"), as_pgx=as_pgx)["password"] == password


@pytest.mark.parametrize(
    ("dsn", "wanted"),
    [
        ("postgres://?password=a+b&user=me@corp", {"password": "a b", "user": "me@corp"}),
        ("postgres://?user=first&user=second", {"user": "first"}),
        (r"password=a\b\\c database=cq pool_max_conns=4 TimeZone=UTC", {"password": r"a\b\c", "dbname": "cq"}),
    ],
)
def test_where_pgx_differs(dsn, wanted):
    assert libpq_settings(dsn, as_pgx=True) == wanted


@pytest.mark.parametrize(
    "dsn", ["hunter2", "password='hunter2", "user=me hunter2", "postgres://?hunter2", "postgres://?password=hunter2%00"]
)
def test_a_malformed_string_is_not_quoted(dsn):
    with pytest.raises(Refused, match="malformed") as refusal:
        libpq_settings(dsn)
    assert "hunter2" not in str(refusal.value)


def test_server_settings_and_options_all_reach_the_server(db):
    query = "search_path=a,+b&options=-c+work_mem%3D7MB+-c+search_path%3Dlost&statement_timeout=9000&timezone=UTC"
    with connect(url(db, query)) as connection:
        shown = [connection.execute(f"show {name}").fetchone()[0] for name in ("search_path", "work_mem")]
        assert (connection.info.dbname, shown) == (db.info.dbname, ["a, b", "7MB"])
        assert connection.execute("show statement_timeout").fetchone() == ("9s",)


def test_pgoptions_is_kept(db, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c work_mem=7MB")
    with connect(url(db, "search_path=a")) as connection:
        assert connection.execute("show work_mem").fetchone() == ("7MB",)


def test_a_misspelt_setting_is_named(db):
    with pytest.raises(AwsrelError, match=r'"sslmod"\nNeither the driver'), connect(url(db, "sslmod=require")):
        pass


@pytest.fixture
def certificate(db):
    """Turns TLS on, with a self-signed certificate for the server's address."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    directory = Path(db.execute("show data_directory").fetchone()[0])
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout server.key -out server.crt"
    subject = ["-subj", f"/CN={db.info.host}"]
    subprocess.run([*command.split(), *subject], cwd=directory, check=True, capture_output=True)
    shutil.chown(directory / "server.key", directory.owner())
    db.execute("alter system set ssl = on")
    db.execute("select pg_reload_conf()")
    while db.execute("show ssl").fetchone() != ("on",):
        time.sleep(0.01)
    yield directory / "server.crt"
    db.execute("alter system reset ssl")
    db.execute("select pg_reload_conf()")


@pytest.mark.parametrize("query", ["sslmode=verify-full", "sslrootcert=system"])
def test_a_certificate_is_verified_by_the_roots_of_the_system(db, certificate, monkeypatch, tmp_path, query):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(AwsrelError, match="certificate verify failed"), connect(url(db, query)):
        pass
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with connect(url(db, query)) as connection:
        assert connection.pgconn.ssl_in_use
