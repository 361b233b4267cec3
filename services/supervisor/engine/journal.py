"""Reading runs and committing steps: the one way by which events reach the store."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.models.embeddings import embeddings_for

from ..jobs.context import RunContext
from ..jobs.notify import messages_about
from ..observability import metrics, spans
from ..run import core
from ..run import messages as m
from ..run.core import Step
from ..run.graph import Graph
from ..run.memory import turn_of
from ..run.roster import Roster
from ..store.artifacts import Artifacts
from ..store.queues import UNCLAIMED, Queued, news_of, stretch_of
from ..store.runs import RunRow, RunStore, Write
from .bus import Bus

_KEPT_ROSTERS = 64
_FRESH_SECONDS = 2


@dataclass
class StoredRun:
    """A run as it was read. A step moves `graph` on, and committing the step moves `row` on."""

    row: RunRow
    graph: Graph
    roster: Roster
    events: Sequence[pb.RunEvent] = ()
    """Those that it was read with."""


def step_from_outside(run: StoredRun, happening: m.Happening, *, is_driven: bool) -> Step:
    """A run that nobody drives has no jobs out, so all that needs no job can be done at once."""
    jobs = None if is_driven else dict[str, m.Job]()
    return core.step(run.graph, run.roster, [happening], time.time(), jobs, draining=True)


class Journal:
    def __init__(
        self,
        mesh: MeshFile,
        runs: RunStore,
        artifacts: Artifacts,
        bus: Bus,
        on_queued: Callable[[Queued], None],
    ) -> None:
        self._mesh = mesh
        self._runs = runs
        self._artifacts = artifacts
        self._bus = bus
        self._on_queued = on_queued
        self._rosters: OrderedDict[str, Roster] = OrderedDict()
        self._fresh: dict[str, StoredRun] = {}

    async def read(self, run_id: str) -> StoredRun | None:
        """None if the run has been deleted."""
        if (found := await self._runs.read(run_id)) is None:
            return None
        row, events = found
        graph = Graph(run_id, row.tenant, events)
        return StoredRun(row, graph, await self._roster(graph.created.team_digest), events)

    def just_created(self, stretch: str) -> StoredRun | None:
        """Saves a new run's first stretch from reading it. If it is outdated, its commit fails."""
        return self._fresh.pop(stretch, None)

    def context(self, graph: Graph, roster: Roster) -> RunContext:
        return RunContext(graph, roster, self._artifacts.of(graph.tenant, graph.run_id))

    async def create(
        self, run: StoredRun, inherits_from: str, closing: tuple[StoredRun, Step] | None
    ) -> bool:
        """Stores a new run with its first stretch. False if its id is taken.

        `closing` ends the run that it takes the place of. Raises Outdated if that has moved on.
        """
        write = self._write(run, Step(run.events, wake_at=0, idle=True), UNCLAIMED)
        last = closing and self._write(*closing, UNCLAIMED)
        limit = self._mesh.recent.supervisor.max_runs_per_tenant
        if not await self._runs.create(write, run.roster.stored, inherits_from, last, limit):
            return False
        self._fresh[write.after.stretch] = run
        asyncio.get_running_loop().call_later(
            _FRESH_SECONDS, self.just_created, write.after.stretch
        )
        self._stored(run, write)
        if closing and last:
            self._stored(closing[0], last)
        return True

    def prepare(self, run: StoredRun, step: Step, owner: str | None) -> Write | None:
        """The write that stores a step and gives the run to `owner`. None if nothing changes."""
        write = self._write(run, step, owner)
        return write if write.after != run.row else None

    async def commit(self, run: StoredRun, write: Write) -> None:
        """Raises Outdated if another writer got there first. After UNAVAILABLE, send it again."""
        await self._runs.append(write)
        self._stored(run, write)

    def _write(self, run: StoredRun, step: Step, owner: str | None) -> Write:
        graph, queued, is_child = run.graph, [], bool(run.graph.run.parent_request_id)
        row = run.row._replace(state=graph.run.state, last_event=graph.run.last_event, owner=owner)
        if graph.finished:
            turn = turn_of(graph, run.roster)
            row = row._replace(owner=None, turn=turn and turn.SerializeToString())
        elif step.idle:
            # The run leaves this replica's memory, and DBOS brings it back when it is due.
            assert step.wake_at < math.inf
            delay = step.wake_at - time.time()
            queued.append(stretch_of(row.run_id, row.tenant, delay, is_child=is_child))
            row = row._replace(owner=UNCLAIMED, stretch=queued[0].workflow_id)
        if row.state != run.row.state:
            queued += messages_about(self._mesh, graph, step.events[-1])
        # A parent whose child waits is not following it.
        if is_child and any(
            e.HasField("wait_closed") or e.HasField("stopping") for e in step.events
        ):
            queued.append(news_of(row.run_id, row.last_event))
        return Write(run.row, row, graph.run, step.events, queued)

    def _stored(self, run: StoredRun, write: Write) -> None:
        run.row = write.after
        for workflow in write.queued:
            self._on_queued(workflow)
        if events := write.events:
            spans.send_ended(run.graph, events)
            metrics.count(run.graph, events)
            self._bus.publish(run.row.run_id, events[-1].number, events)

    async def _roster(self, digest: str) -> Roster:
        """The team as it was when the run began."""
        if (roster := self._rosters.get(digest)) is None:
            roster = self._rosters[digest] = Roster.restore(await self._runs.roster(digest))
            roster.embeddings = embeddings_for(self._mesh.settings.embeddings)
            if len(self._rosters) > _KEPT_ROSTERS:
                self._rosters.popitem(last=False)
        return roster
