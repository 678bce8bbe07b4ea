"""The revisions, which make and change the tables. Each is the SQL in sql/schema/REVISION and REVISION.down.

Once a revision is released, the tables that it makes never change. A later revision alters them.
"""

from importlib.resources import files

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.transactions import exists
from awsrel_pg.errors import Refused

VERSION_TABLE = "awsrel_version"


def revisions() -> list[str]:
    """Every revision, oldest first. Read from the file names, because importing Alembic is slow."""
    names = (file.name for file in (files("awsrel_pg") / "migrations" / "versions").iterdir())
    return sorted(name.removesuffix(".py") for name in names if name.endswith(".py"))


def installed_revision(connection: Connection, schema: str) -> str | None:
    """None if nothing is installed. A database newer than the code is refused."""
    if not exists(connection, schema, VERSION_TABLE):
        return None
    select = sql.SQL("select version_num from {}").format(sql.Identifier(schema, VERSION_TABLE))
    revision: str | None = next((row[0] for row in connection.execute(select)), None)
    if revision is not None and revision not in revisions():
        raise Refused(f'Schema "{schema}" is at revision {revision}, newer than this awsrel-pg. Upgrade the package.')
    return revision


def apply(revision: str) -> None:
    for script in _scripts(revision):
        _execute(script)
    # The next run has the new tables to fill, even if no row has changed.
    _execute("update awsrel_slots set inputs_fingerprint = ''")


def revert(revision: str) -> None:
    for script in reversed(_scripts(f"{revision}.down")):
        _execute(script)


def _scripts(folder: str) -> list[str]:
    found = sorted((files("awsrel_pg") / "sql" / "schema" / folder).iterdir(), key=lambda file: file.name)
    return [file.read_text(encoding="utf-8") for file in found]


def _execute(script: str) -> None:
    from alembic import op

    # Through the driver, since SQLAlchemy would take % and : for parameters.
    op.get_bind().connection.cursor().execute(script)
