"""What every job is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cardmesh import v1 as pb
from cardmesh.schema import payloads
from cardmesh.transport.storage import unspill

from ..run.graph import Graph
from ..run.roster import Roster
from ..store.artifacts import StoredFiles

Notify = Callable[[pb.TaskProgress | pb.ReportSection], None]
"""Told what a job has done so far. Progress with no task is the report's."""
StorageFor = Callable[[Graph, str], pb.StorageAccess]
"""What lets a worker, or with no name the reporter, reach a run's files."""


@dataclass(frozen=True)
class RunContext:
    """A run as a job sees it. A job reads the graph, and never changes it."""

    graph: Graph
    roster: Roster
    files: StoredFiles
    history: Sequence[pb.Turn] = ()
    kept: dict[str, Any] = field(default_factory=dict)
    """What `kept_data_of` has read. The jobs of one stretch share it."""

    async def kept_data_of(self, result: pb.ResultCard) -> Any:
        """For a result that every item of a map reads. The caller must not change it."""
        key = result.data_artifact.digest or result.data_json
        if key not in self.kept:
            self.kept[key] = await self.data_of(result)
        return self.kept[key]

    async def data_of(self, result: pb.ResultCard) -> Any:
        return payloads.loads(await unspill(self.files, result.data_json, result.data_artifact))
