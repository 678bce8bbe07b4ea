"""What a run keeps up for the questions."""

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.plan import Plan
from awsrel_pg.job.settings import Slots


def update(connection: Connection, run_id: int, plan: Plan, slots: Slots, group: str | None, *, filled: bool) -> None:
    """Runs last in the run's transaction. `filled` if the run's scope had no edges, so that all of them are new."""
