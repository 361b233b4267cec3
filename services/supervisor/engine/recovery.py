"""Telling DBOS which replicas have died, so that it gives their workflows to the living."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from dbos import DBOS, WorkflowStatus, error

from ..store.database import Database, outages, through_outages
from ..store.queues import STRETCH, VERSION
from ..store.upgrade import LEASE_SUFFIX, adopt_format_1
from .heartbeat import Lease, replica_of

log = logging.getLogger(__name__)

T = TypeVar("T")

LOOK_SECONDS = 0.25

_THOROUGH_SECONDS = 30
_BATCH = 500
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Watch:
    def __init__(self, database: Database, lease: Lease, active: Collection[str]) -> None:
        """`active` is a live view of the ids of the workflows that are running here."""
        self._database = database
        self._lease = lease
        self._active = active
        self._alive: set[str] | None = None
        self._thorough_at = -math.inf
        self._unstarted: set[str] = set()

    async def look(self) -> None:
        """Costs one small query, unless a lease has ended since the last look."""
        if not self._lease.holds:
            return
        alive = await self._lease.alive()
        has_ended = self._alive is None or bool(self._alive - alive)
        is_due = time.monotonic() > self._thorough_at + _THOROUGH_SECONDS
        if has_ended or is_due:
            await self._recover(is_due)
        if has_ended or _has_format_1(alive):
            while await self._database.run(partial(adopt_format_1, queues=self._database.queues)):
                DBOS.wake_queue(STRETCH)
        self._alive = alive

    async def _recover(self, thorough: bool) -> None:
        pending = await _workflows(status="PENDING", app_version=VERSION)
        # Read after the workflows, so that a replica which has just started is not taken for dead.
        living = {self._lease.replica, *map(replica_of, await self._lease.alive())}
        if dead := sorted({each.executor_id or "" for each in pending} - living):
            log.warning("Recovering the runs of %s", ", ".join(dead))
            await requeue(dead)
        if thorough:
            # If the database goes away just as DBOS hands a workflow over, it may never start.
            mine = {each.workflow_id for each in pending if each.executor_id == self._lease.replica}
            unstarted = mine.difference(self._active)
            if again := list(unstarted & self._unstarted):
                with suppress(error.DBOSNonExistentWorkflowError):  # One has ended and gone.
                    await _call(DBOS.resume_workflows, again)
            self._unstarted, self._thorough_at = unstarted, time.monotonic()


async def requeue(replicas: list[str]) -> None:
    await _call(DBOS.recover_workflows, replicas)
    DBOS.wake_queue(STRETCH)


async def runs_here(workflow_id: str, lease: Lease) -> bool:
    found = await through_outages(lambda: _call(DBOS.get_workflow_status, workflow_id))
    return found is not None and (found.status, found.executor_id) == ("PENDING", lease.replica)


async def forget_finished(lease: Lease) -> None:
    """Deletes DBOS's rows for work that is over. A run's events are its whole record."""
    filters: list[dict[str, Any]] = [{"status": _ENDED}]
    if not _has_format_1(await through_outages(lease.alive)):
        filters.append({"name": "run"})  # Those of format 1, whose runs have been adopted.
    for each in filters:
        while over := await through_outages(partial(_workflows, limit=_BATCH, **each)):
            ids = [workflow.workflow_id for workflow in over]
            await through_outages(partial(_call, DBOS.delete_workflows, ids))
            if len(over) < _BATCH:
                break


def _has_format_1(leases: Collection[str]) -> bool:
    return not all(each.endswith(LEASE_SUFFIX) for each in leases)


async def _workflows(**filters: Any) -> list[WorkflowStatus]:
    return await _call(partial(DBOS.list_workflows, load_input=False, load_output=False, **filters))


async def _call(method: Callable[..., T], *arguments: Any) -> T:
    with outages():
        return await asyncio.to_thread(method, *arguments)
