"""The list of what is installed, and the facts that the derive stage keeps."""

from awsrel_pg.schema.revisions import apply, revert

revision = "0003_facts"
down_revision = "0002_questions"


def upgrade() -> None:
    apply(revision)


def downgrade() -> None:
    revert(revision)
