"""Runs as durable workflows. This is the only module that knows DBOS.

A run is one workflow, which DBOS keeps on record until it returns and starts again after a crash.
The workflow has no steps. The run's own events are its checkpoints, so starting it again means
reading them and driving on, and no code has to replay the same way twice.

DBOS does not notice that a replica has died. Leases do, and DBOS then hands each of its workflows
to one live replica. That one claims the run, which fences off whoever had it before.

Most of a workflow's cost is its start and its end, so a run gets one only once it has lasted a
while, or as soon as it has lost its replica. Until then the stored run is the record of the work.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from functools import partial

from dbos import DBOS, DBOSConfig, SetWorkflowID, WorkflowSerializationFormat, WorkflowStatus
from dbos import error as dbos_error

from cardmesh import v1 as pb
from cardmesh.schema import redaction

from ..observability import metrics, spans
from ..run import transitions
from ..run.graph import Graph
from ..run.roster import Roster
from ..store import Fenced
from ..store.database import CONNECT_OPTIONS
from ..wiring import Wiring
from .driver import Driver
from .heartbeat import replica_of
from .journal import Journal, through_outages
from .periodic import repeating

log = logging.getLogger(__name__)

# DBOS recovers only the workflows of its own application version, which by default is a hash of
# the source. These two are part of the stored format, and never change.
_APPLICATION_VERSION = "1"
_WORKFLOW = "run"

_SHORT_RUN_SECONDS = 2
_ENROL_SECONDS = 0.3
_RESCUE_SECONDS = 0.3
_START_SECONDS = 1
_DEQUEUE_SECONDS = 5
_TIDY_SECONDS = 30
_AFTER_A_BUG_SECONDS = 30
_BATCH = 500
_STARTS_AT_ONCE = 16  # DBOS would give each a thread, however many there are.


class Engine:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._lease = wiring.lease
        self._fresh: dict[str, asyncio.Task[bool]] = {}
        """The new runs that their workflows have yet to join."""
        self._to_enrol: deque[tuple[float, str]] = deque()
        self._attending: dict[str, asyncio.Task[bool]] = {}
        self._drivers: set[Driver] = set()
        self._dropped: set[str] = set()
        self._stalled_since: dict[str, float] = {}
        self._starting = asyncio.Semaphore(_STARTS_AT_ONCE)
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Drives new runs, and those that no live replica has."""
        config: DBOSConfig = {
            "name": "cardmesh",
            "system_database_url": self._wiring.store.database.url,
            "application_version": _APPLICATION_VERSION,
            "executor_id": self._lease.replica,
            "log_level": "ERROR",
        }
        if self._wiring.store.database.is_sqlite:
            # Nothing here is notified, but shutting down waits for the listener's pause to end.
            config["notification_listener_polling_interval_sec"] = 0.05
        else:
            config["sys_db_pool_size"] = 8
            config["db_engine_kwargs"] = {"connect_args": dict(CONNECT_OPTIONS)}
            config["sys_db_idle_transaction_timeout_sec"] = self._lease.seconds
        DBOS(config=config)

        @DBOS.workflow(
            name=_WORKFLOW,
            max_recovery_attempts=None,
            serialization_type=WorkflowSerializationFormat.PORTABLE,
        )
        async def workflow(run_id: str) -> None:
            await self._run(run_id)

        self._workflow = workflow
        async with self._lease.keeping(on_loss=self._let_go):
            DBOS.launch()
            try:
                async with (
                    repeating(self._enrol, _ENROL_SECONDS),
                    repeating(self._rescue, _RESCUE_SECONDS),
                    repeating(self._tidy, _TIDY_SECONDS),
                ):
                    yield
            finally:
                await self.drain(0)
                await asyncio.to_thread(DBOS.destroy, destroy_registry=True)

    def start(self, graph: Graph, roster: Roster, owner: str) -> None:
        """Drives a run that has just been stored. If this replica cannot, `_rescue` finds it."""
        run_id = graph.run_id
        if owner == self._lease.id and self._lease.holds and run_id not in self._attending:
            journal = Journal(self._wiring, graph, roster, owner)
            self._fresh[run_id] = self._attend_to(run_id, journal)
            self._to_enrol.append((time.monotonic() + _SHORT_RUN_SECONDS, run_id))

    async def _enrol(self) -> None:
        """Starts the workflows of the new runs that have turned out not to be short."""
        lasting = []
        while self._to_enrol and self._to_enrol[0][0] <= time.monotonic():
            lasting.append(self._to_enrol.popleft()[1])
        await self._start([run_id for run_id in lasting if run_id in self._fresh])

    async def drain(self, seconds: float) -> None:
        """Gives the work that is out this long to come back. Other replicas then get the runs."""
        self._stopping = True
        for driver in self._drivers:
            driver.drain()
        if self._attending:
            await asyncio.wait(list(self._attending.values()), timeout=seconds)
        await self._let_go()

    async def _let_go(self) -> None:
        self._fresh.clear()
        await _cancel(self._attending.values())

    async def _start(self, run_ids: Sequence[str]) -> None:
        async def start(run_id: str) -> None:
            with SetWorkflowID(run_id):  # Starting a workflow that exists does nothing.
                await DBOS.start_workflow_async(self._workflow, run_id)

        async def in_turn(run_id: str) -> None:
            async with self._starting:
                await self._to_the_end(start(run_id))

        for error in await asyncio.gather(*map(in_turn, run_ids), return_exceptions=True):
            if error is not None:
                log.warning("The workflow of a run did not start: %s", error)

    async def _to_the_end(self, call: Awaitable[object]) -> None:
        """DBOS works in threads, which cannot be cancelled and need it for as long as they run."""
        working = asyncio.ensure_future(call)
        try:
            await asyncio.shield(working)
        finally:
            await asyncio.wait([working], timeout=self._lease.seconds)

    async def _run(self, run_id: str) -> None:
        task = self._fresh.pop(run_id, None) or self._attend_to(run_id, None)
        try:
            if not await task:
                # Returning or raising an error would tell DBOS that the run is done.
                raise asyncio.CancelledError
        except asyncio.CancelledError:
            if self._attending.get(run_id, task) is task:
                self._dropped.add(run_id)
            raise

    def _attend_to(self, run_id: str, journal: Journal | None) -> asyncio.Task[bool]:
        def leave(task: asyncio.Task[bool]) -> None:
            if self._attending.get(run_id) is task:
                del self._attending[run_id]
                if self._fresh.pop(run_id, None) and (task.cancelled() or not task.result()):
                    self._dropped.add(run_id)

        attending = self._attend(run_id, journal, self._attending.get(run_id))
        task = self._attending[run_id] = asyncio.create_task(attending, context=Context())
        task.add_done_callback(leave)
        self._dropped.discard(run_id)
        return task

    async def _attend(
        self, run_id: str, journal: Journal | None, earlier: asyncio.Task[bool] | None
    ) -> bool:
        """Whether the run is over."""
        try:
            if earlier is not None:
                await _cancel([earlier])
            await self._lease.held()
            if self._stopping:
                return False
            if journal is None or journal.owner != self._lease.id:
                journal = await through_outages(partial(self._take_over, run_id))
            if journal is not None and not self._stopping:
                await self._drive(journal)
            return journal is None or journal.graph.finished
        except Fenced:
            return False
        except Exception:
            log.exception("Taking up the run %s failed unexpectedly", run_id)
            await asyncio.sleep(_AFTER_A_BUG_SECONDS)
            return False

    async def _drive(self, journal: Journal) -> None:
        self._drivers.add(driver := Driver(self._wiring, journal))
        try:
            with (
                redaction.concealing(private=journal.roster.takes_sensitive),
                metrics.driving(lambda: journal.graph),
            ):
                await driver.drive()
        except Fenced:
            raise
        except Exception:
            log.exception("Driving the run %s failed unexpectedly", journal.graph.run.request_id)
            await journal.reload()
            await journal.commit(partial(_give_up, journal.roster))
        finally:
            self._drivers.remove(driver)

    async def _take_over(self, run_id: str) -> Journal | None:
        wiring, owner, replica = self._wiring, self._lease.id, self._lease.replica
        if (row := await wiring.store.runs.claim(run_id, owner)) is None:
            return None
        events = await wiring.store.runs.events(run_id)
        graph = Graph(run_id, row.tenant, events)
        journal = Journal(wiring, graph, await wiring.roster_of(graph), owner)
        spans.retell(graph, events)
        if graph.run.state != pb.RUN_STATE_WAITING:
            await journal.commit(lambda g: transitions.recover(g, journal.roster, replica))
        return journal

    async def _rescue(self) -> None:
        """Gets a workflow going for every unfinished run that nobody is driving."""
        if not self._lease.holds:
            return
        owners = await self._wiring.store.leases.runs_for(self._lease.id)
        idle = sorted(owners.keys() - self._attending.keys())
        found: dict[str, WorkflowStatus] = {}
        for start in range(0, len(idle), _BATCH):
            batch = await _workflows(workflow_ids=idle[start : start + _BATCH])
            found |= {each.workflow_id: each for each in batch}
        await self._recover(found.values())
        if not self._stopping:
            await self._start([e for e in idle if e not in found and owners[e] != self._lease.id])

        # What is left has no workflow, or one that DBOS believes to be running here. That may be
        # true in a moment, unless this replica knows that it let the run go.
        now, since = time.monotonic(), self._stalled_since
        stalled = [each for each in idle if each not in found or self._is_mine(found[each])]
        self._stalled_since = {each: since.get(each, now) for each in stalled}
        self._dropped &= owners.keys()
        due = [each for each in stalled if self._is_overdue(each, each in found)]
        if again := [each for each in due if each in found]:
            self._dropped.difference_update(again)
            with suppress(dbos_error.DBOSNonExistentWorkflowError):  # One has just ended.
                await DBOS.resume_workflows_async(again)
        await self._start([each for each in due if each not in found])
        for run_id in due:
            del self._stalled_since[run_id]

    def _is_overdue(self, run_id: str, has_workflow: bool) -> bool:
        patience = _DEQUEUE_SECONDS if has_workflow else _START_SECONDS
        waited = time.monotonic() - self._stalled_since[run_id]
        return run_id not in self._attending and (run_id in self._dropped or waited > patience)

    def _is_mine(self, workflow: WorkflowStatus) -> bool:
        return workflow.status == "PENDING" and workflow.executor_id == self._lease.replica

    async def _recover(self, workflows: Iterable[WorkflowStatus]) -> None:
        executors = {each.executor_id or "" for each in workflows if each.status == "PENDING"}
        if not executors or self._stopping:
            return
        alive = map(replica_of, await self._wiring.store.leases.held())
        if dead := sorted(executors.difference(alive, [self._lease.replica])):
            log.warning("Recovering the runs of %s", ", ".join(dead))
            await self._to_the_end(DBOS.recover_workflows_async(dead))

    async def _tidy(self) -> None:
        """Deletes DBOS's rows for runs that are over. A run's events are its whole record."""
        await self._lease.held()
        # A replica may have stopped between finishing a run and finishing its workflow.
        await self._recover(await _workflows(status="PENDING"))
        while done := await _workflows(status=["SUCCESS", "ERROR", "CANCELLED"], limit=_BATCH):
            await DBOS.delete_workflows_async([each.workflow_id for each in done])
            if len(done) < _BATCH:
                return


_workflows = partial(DBOS.list_workflows_async, name=_WORKFLOW, load_input=False, load_output=False)


async def _cancel(tasks: Iterable[asyncio.Task[bool]]) -> None:
    if tasks := list(tasks):
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _give_up(roster: Roster, graph: Graph) -> None:
    message = "internal error; the supervisor's log has the cause"
    transitions.abandon(graph, roster, pb.RUN_STATE_FAILED, "INTERNAL", message)
