"""The line in which a replica's tasks wait for a full worker.

If each kept asking, refusing them would take the CPU that the worker needs for its tasks. So they
go one for each call that ends. A few more go by the clock, to find room that other replicas have
left or a new worker has brought, and more of them the longer that none is refused.
"""

import asyncio
import time
from collections import deque

from cardmesh.errors import Retry

_PROBE_SECONDS = 0.25
_REFUSAL_SECONDS = 3
"""A refusal takes about this long to show: the worker queues a task, and then sets a delay."""


class Full(Retry):
    """A worker has no room, so nothing was sent to it."""

    reason = "OVERLOADED"


class Line:
    def __init__(self) -> None:
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        """By tenant, with the one that goes next first."""
        self._refused_at = 0.0
        self._is_probing = False

    async def turn(self, tenant: str, *, was_refused: bool = False) -> None:
        """Returns when a task may be sent. One that was refused has kept its place at the front."""
        if not (was_refused or self._waiting):
            return
        loop = asyncio.get_running_loop()
        called: asyncio.Future[None] = loop.create_future()
        line = self._waiting.setdefault(tenant, deque())
        if was_refused:
            self._refused_at = time.monotonic()
            line.appendleft(called)
        else:
            line.append(called)
        if not self._is_probing:
            self._is_probing = True
            loop.call_later(_PROBE_SECONDS, self._probe)
        await called

    def call_next(self, count: int = 1) -> None:
        while count and self._waiting:
            tenant = next(iter(self._waiting))
            line = self._waiting.pop(tenant)
            if not (called := line.popleft()).done():
                called.set_result(None)
                count -= 1
            if line:
                self._waiting[tenant] = line

    def _probe(self) -> None:
        unrefused = max(1, time.monotonic() - self._refused_at - _REFUSAL_SECONDS)
        self.call_next(int(unrefused**2))
        self._is_probing = bool(self._waiting)
        if self._is_probing:
            asyncio.get_running_loop().call_later(_PROBE_SECONDS, self._probe)
