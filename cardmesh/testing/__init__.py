"""For testing workers and teams: a scripted model, and a worker that needs no network."""

from cardmesh.testing.local import LocalWorker, Outcome
from cardmesh.testing.scripted import Reply, ScriptedModel

__all__ = ["LocalWorker", "Outcome", "Reply", "ScriptedModel"]
