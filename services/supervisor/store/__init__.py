"""Everything that the supervisor keeps, in SQLite or PostgreSQL."""

from .artifacts import Artifacts
from .database import Database
from .feedback import Feedback
from .leases import Leases
from .outbox import Outbox
from .runs import Fenced, Outdated, RunRow, Runs
from .state import WorkerState

__all__ = ["Database", "Fenced", "Outdated", "RunRow", "Store"]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.runs = Runs(database)
        self.artifacts = Artifacts(database)
        self.state = WorkerState(database)
        self.feedback = Feedback(database)
        self.leases = Leases(database)
        self.outbox = Outbox(database)
