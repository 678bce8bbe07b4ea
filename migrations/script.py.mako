"""${message}"""

from awsrel_pg.schema.revisions import apply, revert

revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


def upgrade() -> None:
    apply(revision)


def downgrade() -> None:
    revert(revision)
