"""The line in which a replica's tasks wait for a full worker.

If each kept asking, refusing them would take the CPU that the worker needs for its tasks, and a
crash would leave it unclear which had begun. So one goes for each call that ends. Others go by the
clock, to find room that other replicas have left or a new worker has brought: ever more seldom
while they are refused, and ever more of them while they are not.
"""

import asyncio
import heapq
from itertools import count

from cardmesh.errors import Retry

from ..run.transitions import WORKER_FULL

_FIRST_SECONDS = 1
_LEAST_SECONDS = 2.5  # A worker queues a task for up to 2 s before it refuses it.
_MOST_SECONDS = 10
_GROWTH = 4


class Full(Retry):
    """A worker has no room, so nothing was sent to it."""

    reason = WORKER_FULL


class Line:
    def __init__(self) -> None:
        self._waiting: dict[str, list[tuple[float, int, asyncio.Future[None]]]] = {}
        """A heap for each tenant, with the tenant that goes next first."""
        self._arrivals = count()
        self._is_probing = False
        self._was_refused = False

    def __bool__(self) -> bool:
        return bool(self._waiting)

    async def turn(self, tenant: str, since: float) -> None:
        """Returns when a task may be sent. Of a tenant's tasks, the earliest `since` goes first."""
        loop = asyncio.get_running_loop()
        called: asyncio.Future[None] = loop.create_future()
        heapq.heappush(self._waiting.setdefault(tenant, []), (since, next(self._arrivals), called))
        if not self._is_probing:
            self._is_probing = True
            loop.call_later(_FIRST_SECONDS, self._probe, _FIRST_SECONDS, 1)
        await called

    def note_refusal(self) -> None:
        self._was_refused = True

    def call_next(self, tasks: int = 1) -> None:
        while tasks and self._waiting:
            tenant = next(iter(self._waiting))
            line = self._waiting.pop(tenant)
            if not (called := heapq.heappop(line)[2]).done():
                called.set_result(None)
                tasks -= 1
            if line:
                self._waiting[tenant] = line

    def _probe(self, waited: float, tasks: int) -> None:
        self._is_probing = bool(self._waiting)
        if not self._is_probing:
            return
        pause = _LEAST_SECONDS
        if self._was_refused:
            pause, tasks = min(max(pause, 2 * waited), _MOST_SECONDS), 1
        self._was_refused = False
        self.call_next(tasks)
        asyncio.get_running_loop().call_later(pause, self._probe, pause, _GROWTH * tasks)
