"""The questions, and the facts and history that they need."""

from awsrel_pg.schema.revisions import apply, revert

revision = "0002_questions"
down_revision = "0001_graph"


def upgrade() -> None:
    apply(revision)


def downgrade() -> None:
    revert(revision)
