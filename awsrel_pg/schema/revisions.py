"""Running a revision's SQL: the files in sql/schema/REVISION, or sql/schema/REVISION.down.sql.

Once a revision is released its files never change. A later revision replaces what it needs to.
"""

from importlib.resources import files
from importlib.resources.abc import Traversable

from alembic import op

from awsrel_pg.schema.inventory import sql_files


def apply(revision: str) -> None:
    for file in sql_files(revision):
        _execute(file)
    # The next run has the new tables to fill, even if no row has changed.
    op.execute("update awsrel_slots set inputs_fingerprint = ''")


def revert(revision: str) -> None:
    _execute(files("awsrel_pg") / "sql" / "schema" / f"{revision}.down.sql")


def _execute(file: Traversable) -> None:
    # Through the driver, since SQLAlchemy would take % and : for parameters.
    op.get_bind().connection.cursor().execute(file.read_text(encoding="utf-8"))
