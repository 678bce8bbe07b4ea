"""A database as release 0.1.0 left it.

It holds a slice of acme after a run on each day, changed settings, a re-keyed copy in the schema `auditors`, and users'
views in the schema `reports`. It was dumped with `pg_dump --no-owner --inserts`.
"""

import lzma

import psycopg

from tests.support import DATA


def load_release(dsn, *, role=None):
    dump = lzma.decompress((DATA / "release-0.1.0.sql.xz").read_bytes())
    with psycopg.connect(dsn, autocommit=True) as connection:
        if role:
            connection.execute(f"grant all on database {connection.info.dbname} to {role}")
            connection.execute(f"grant all on schema public to {role}; set role {role}")
        connection.execute(dump)
