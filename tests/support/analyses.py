"""Running an analysis of a test's own in place of the built-in ones."""

import awsrel_pg
from awsrel_pg.db.locks import Patience
from awsrel_pg.db.transactions import writing
from awsrel_pg.schema.install import changing


def add_fact_tables(db, dsn, **tables):
    """Installs each table as a later revision would, with its function."""
    awsrel_pg.upgrade(dsn)
    with writing(db, "public"), changing(db, "public", Patience.BRIEF):
        db.execute("create temporary table fact_columns (like awsrel_detail_tags including defaults)")
        db.execute("alter table fact_columns drop tags")
        for name, columns in tables.items():
            db.execute(f"create table {name} ({columns})")
        db.execute("drop table fact_columns")
