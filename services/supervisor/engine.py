"""Runs as durable workflows. This is the only module that knows DBOS.

A run is one workflow, which DBOS keeps on record until it returns and starts again after a crash.
The workflow has no steps. The run's own events are its checkpoints, so starting it again means
reading them and driving on, and no code has to replay the same way twice.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context
from functools import partial

from dbos import DBOS, DBOSConfig, SetWorkflowID, WorkflowSerializationFormat

from cardmesh import v1 as pb

from . import story, transitions
from .driver import Driver
from .graph import Graph
from .journal import Journal, through_outages
from .roster import Roster
from .store import Fenced
from .wiring import Wiring

log = logging.getLogger(__name__)

# DBOS recovers only the workflows of its own application version, which by default is a hash of
# the source. These two are part of the stored format, and never change.
_APPLICATION_VERSION = "1"
_WORKFLOW = "run"


class Engine:
    def __init__(self, wiring: Wiring) -> None:
        self.replica = "local"
        self._wiring = wiring
        self._fresh: dict[str, Journal] = {}
        self._drivers: dict[str, tuple[Driver, asyncio.Task[None]]] = {}
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Takes up the unfinished runs, and drives them and new ones."""
        config: DBOSConfig = {
            "name": "cardmesh",
            "system_database_url": self._wiring.store.database.url,
            "application_version": _APPLICATION_VERSION,
            "executor_id": self.replica,
            "log_level": "ERROR",
        }
        DBOS(config=config)

        @DBOS.workflow(
            name=_WORKFLOW,
            max_recovery_attempts=None,
            serialization_type=WorkflowSerializationFormat.PORTABLE,
        )
        async def workflow(run_id: str) -> None:
            await self._run(run_id)

        self._workflow = workflow
        DBOS.launch()
        try:
            # A crash may have come between storing a run and starting its workflow.
            for run_id in await self._wiring.store.runs.unfinished(self.replica):
                await self._start(run_id)
            yield
        finally:
            await self.drain(0)
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)

    async def start(self, graph: Graph, roster: Roster) -> None:
        """Starts driving a run that has just been stored."""
        self._fresh[graph.run_id] = Journal(self._wiring, graph, roster, self.replica)
        await self._start(graph.run_id)

    async def drain(self, seconds: float) -> None:
        """Gives the work that is out this long to come back. The runs stay on record as pending."""
        self._stopping = True
        driving = [task for _, task in self._drivers.values()]
        for driver, _ in self._drivers.values():
            driver.drain()
        if driving:
            _, late = await asyncio.wait(driving, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _start(self, run_id: str) -> None:
        with SetWorkflowID(run_id):  # Starting a workflow that exists does nothing.
            await DBOS.start_workflow_async(self._workflow, run_id)

    async def _run(self, run_id: str) -> None:
        journal = self._fresh.pop(run_id, None)
        try:
            journal = journal or await through_outages(partial(self._take_over, run_id))
            if journal is None:
                return
            if not self._stopping:
                await self._drive(journal)
        except Fenced:
            return
        if not journal.graph.finished:
            # Returning would tell DBOS that the run is done.
            raise asyncio.CancelledError

    async def _drive(self, journal: Journal) -> None:
        run_id, driver = journal.graph.run_id, Driver(self._wiring, journal)
        task = asyncio.create_task(driver.drive(), context=Context())
        self._drivers[run_id] = driver, task
        try:
            await task
        except Fenced:
            raise
        except Exception:
            log.exception("Driving the run %s failed unexpectedly", journal.graph.run.request_id)
            await journal.reload()
            await journal.commit(partial(_give_up, journal.roster))
        finally:
            del self._drivers[run_id]

    async def _take_over(self, run_id: str) -> Journal | None:
        wiring = self._wiring
        if (row := await wiring.store.runs.claim(run_id, self.replica)) is None:
            return None
        events = await wiring.store.runs.events(run_id)
        graph = Graph(run_id, row.tenant, events)
        journal = Journal(wiring, graph, await wiring.roster_of(graph), self.replica)
        if graph.run.state != pb.RUN_STATE_WAITING:
            story.retell(graph, events)
            await journal.commit(lambda g: transitions.recover(g, journal.roster, self.replica))
        return journal


def _give_up(roster: Roster, graph: Graph) -> None:
    if not graph.finished:
        message = "internal error; the supervisor's log has the cause"
        transitions.stop(graph, pb.RUN_STATE_FAILED, "INTERNAL", message)
        transitions.withdraw(graph, roster, {})
        graph.record(finished=graph.stopping)
