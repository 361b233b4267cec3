"""The workflows that DBOS runs: stretches, news for a parent run, webhooks, ticks and clean-ups.

DBOS keeps a workflow on record until it returns, gives each to one replica, and holds back those
that are not yet due. These workflows have no steps. A run's own events are its checkpoints, so
starting a stretch again means reading them and going on, and no code has to replay the same way
twice.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import Context
from datetime import datetime
from typing import Any

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, ScheduleInput

from cardmesh.config import MeshFile

from ..jobs.notify import WebhookSender
from ..store.database import Database, through_outages
from ..store.queues import APPLICATION, CHILD, STRETCH, TELL_PARENT, UNCLAIMED, VERSION, WEBHOOK
from ..store.retention import Retention
from . import recovery, schedules
from .heartbeat import Lease
from .journal import Journal, StoredRun
from .periodic import repeating
from .stretch import Fenced, Stretch
from .waking import QueueWaker

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_WEBHOOKS_AT_ONCE = 16
_CLEAN_UP = "*/5 * * * * *"
_HAND_OVER_SECONDS = 3
_AFTER_A_BUG_SECONDS = 30


class Engine:
    def __init__(
        self,
        mesh: MeshFile,
        database: Database,
        lease: Lease,
        journal: Journal,
        waker: QueueWaker,
        new_stretch: Callable[[StoredRun, str], Stretch],
        webhooks: WebhookSender,
        retention: Retention,
        tell_parent: Callable[[str], Awaitable[None]],
        on_tick: Callable[[str, datetime], Awaitable[None]],
    ) -> None:
        self._mesh = mesh
        self._database = database
        self._lease = lease
        self._journal = journal
        self._waker = waker
        self._new_stretch = new_stretch
        self._webhooks = webhooks
        self._retention = retention
        self._tell_parent = tell_parent
        self._on_tick = on_tick
        self._active: dict[str, asyncio.Task[None]] = {}
        """The work of each workflow that is running here, by the workflow's id."""
        self._unrecorded: set[asyncio.Task[Any]] = set()
        """DBOS's own task for each workflow, which goes on after the work to record its end."""
        self._stretches: set[Stretch] = set()
        self._draining = False
        self._is_closed = False
        """DBOS is shutting down without waiting, so it could not record the end of new work."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Takes work from the queues. Call `drain` before leaving."""
        clean_up, tick = self._declare()
        sync = schedules.ScheduleSync(self._mesh, tick)
        watch = recovery.Watch(self._database, self._lease, self._active.keys())

        async def look() -> None:
            await self._unless_draining(watch.look)
            await self._unless_draining(sync.look)

        async with self._lease.keeping(on_loss=self._let_go):
            if self._database.is_sqlite:
                # DBOS looks for new queues once a second, too seldom for a local command.
                await asyncio.to_thread(DBOS.migrate, self._database.url)
                await asyncio.to_thread(self._register_queues)
            DBOS.launch()
            self._waker.is_open = True
            try:
                await asyncio.to_thread(self._register_queues)
                await asyncio.to_thread(DBOS.apply_schedules, [clean_up])
                async with repeating(look, recovery.LOOK_SECONDS):
                    yield
            finally:
                await self.drain(0)

    async def drain(self, seconds: float) -> None:
        """Takes no more work, and gives the jobs that are out this long to come back."""
        if self._draining:
            return
        self._draining, self._waker.is_open = True, False
        for stretch in self._stretches:
            stretch.drain(seconds)
        # DBOS stops taking work at once, and then waits for what it has in whole seconds.
        self._is_closed = not self._unrecorded
        patience = 0 if self._is_closed else math.ceil(seconds + _HAND_OVER_SECONDS)
        with ThreadPoolExecutor(1) as own_thread:
            stopping = own_thread.submit(
                DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=patience
            )
            await asyncio.wrap_future(stopping)
        await self._cancel_all()

    def _declare(self) -> tuple[ScheduleInput, schedules.Tick]:
        """Declares the workflows. Returns the clean-up's schedule, and the workflow of a tick."""
        config: DBOSConfig = {
            "name": APPLICATION,
            "application_version": VERSION,
            "executor_id": self._lease.replica,
            "system_database_url": self._database.url,
            "system_database_engine": self._database.dbos_engine,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "ERROR",
            "scheduler_polling_interval_sec": 5,
        }
        if self._database.is_sqlite:
            # Nothing here is notified, but shutting down waits for the listener's pause to end.
            config["notification_listener_polling_interval_sec"] = 0.05
        DBOS(config=config)

        # The core counts a run's crashes, because it can start again from 0 when the run moves on.
        @DBOS.workflow(name=STRETCH, max_recovery_attempts=None)
        async def stretch(run_id: str) -> None:
            await self._work(self._stretch(run_id, DBOS.workflow_id or ""))

        @DBOS.workflow(name=WEBHOOK, max_recovery_attempts=None)
        async def webhook(endpoint: str, message_id: str, body: str, made: float, n: int) -> None:
            await self._work(self._deliver(endpoint, message_id, body, made, n))

        @DBOS.workflow(name="clean_up")
        async def clean_up(tick: datetime, context: None) -> None:
            await self._work(self._clean(tick))

        @DBOS.workflow(name=TELL_PARENT, max_recovery_attempts=None)
        async def tell_parent(run_id: str) -> None:
            await self._work(through_outages(lambda: self._tell_parent(run_id)))

        @DBOS.workflow(name="tick")
        async def tick(at: datetime, schedule: str) -> None:
            await self._work(through_outages(lambda: self._on_tick(schedule, at)))

        return {"schedule_name": "clean_up", "workflow_fn": clean_up, "schedule": _CLEAN_UP}, tick

    def _register_queues(self) -> None:
        register = self._database.queues.client.register_queue
        capacity = self._mesh.settings.supervisor.max_active_runs
        register(
            STRETCH,
            worker_concurrency=capacity,
            partition_worker_concurrency=capacity // 2,
            polling_interval_sec=_POLL_SECONDS,
        )
        register(CHILD, polling_interval_sec=_POLL_SECONDS)
        register(
            WEBHOOK,
            partition_worker_concurrency=_WEBHOOKS_AT_ONCE,
            polling_interval_sec=_POLL_SECONDS,
        )

    async def _work(self, work: Coroutine[Any, Any, None]) -> None:
        """Works outside DBOS's context. If that is cancelled, the workflow stays pending."""
        if self._is_closed:
            work.close()
            raise asyncio.CancelledError
        if recording := asyncio.current_task():
            self._unrecorded.add(recording)
            recording.add_done_callback(self._unrecorded.remove)
        workflow_id = DBOS.workflow_id or ""
        if earlier := self._active.get(workflow_id):
            earlier.cancel()
        task = self._active[workflow_id] = asyncio.create_task(work, context=Context())
        try:
            await task
        finally:
            if self._active.get(workflow_id) is task:
                del self._active[workflow_id]

    async def _stretch(self, run_id: str, workflow_id: str) -> None:
        """Returns only once the run no longer needs this workflow."""
        while True:
            try:
                was_cut_off = not self._lease.holds
                await self._lease.held()
                run = self._journal.just_created(workflow_id)
                run = run or await through_outages(lambda: self._journal.read(run_id))
                if run is None or run.graph.finished or run.row.stretch != workflow_id:
                    return
                if was_cut_off or run.row.owner != UNCLAIMED:
                    await self._check_still_mine(workflow_id)
                return await self._drive(self._new_stretch(run, self._lease.id))
            except Fenced:
                continue
            except Exception:
                log.exception("Taking up the run %s failed unexpectedly", run_id)
                await asyncio.sleep(_AFTER_A_BUG_SECONDS)

    async def _check_still_mine(self, workflow_id: str) -> None:
        """Only the replica that DBOS has given a stretch to may take the run from another."""
        if self._draining or not await recovery.runs_here(workflow_id, self._lease):
            raise asyncio.CancelledError

    async def _drive(self, stretch: Stretch) -> None:
        self._stretches.add(stretch)
        if self._draining:
            stretch.drain(0)
        try:
            await stretch.drive()
        finally:
            self._stretches.remove(stretch)

    async def _deliver(self, endpoint: str, *message: Any) -> None:
        if again := await self._webhooks.send(endpoint, *message):
            database = self._database
            await through_outages(lambda: database.run(lambda c: database.queues.add(c, [again])))
        self._waker.wake(WEBHOOK, endpoint)  # The endpoint has room for another.

    async def _clean(self, tick: datetime) -> None:
        await through_outages(lambda: self._retention.sweep(tick))
        await recovery.forget_finished(self._lease)

    async def _let_go(self) -> None:
        """Drops all work under a lease that was lost, and puts it back on the queues."""
        await self._cancel_all()
        await self._unless_draining(lambda: recovery.requeue([self._lease.replica]))

    async def _unless_draining(self, call: Callable[[], Awaitable[None]]) -> None:
        """DBOS shuts down under calls from outside a workflow. Another replica makes them again."""
        try:
            if not self._draining:
                await call()
        except Exception:
            if not self._draining:
                raise

    async def _cancel_all(self) -> None:
        if tasks := list(self._active.values()):
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
