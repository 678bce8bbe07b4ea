"""The edge table, its views, and what a run keeps."""

from awsrel_pg.schema.revisions import apply, revert

revision = "0001_graph"
down_revision = None


def upgrade() -> None:
    apply(revision)


def downgrade() -> None:
    revert(revision)
