"""Sharing a replica's one event loop among tenants.

DBOS's partitions bound how many runs a tenant has in flight, but a run that waits on a slow worker
costs nothing, and so that bound is high. What one tenant can take from the others is the CPU. So
accepting a run and committing a step each take a turn, and few turns are under way at once.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cardmesh.transport.fairness import FairSemaphore

_TURNS_ALONE = 16
"""With no one to be fair to, more turns at once let more runs share a commit."""
_RECENT_SECONDS = 10
_LONGEST_TURN_SECONDS = 0.05
"""A turn that lasts longer than this is waiting for something, and holds nobody up any more."""


class Turns:
    def __init__(self) -> None:
        self._slots = FairSemaphore(_TURNS_ALONE)
        self._seen: dict[str, float] = {}
        """When each recent tenant last asked for a turn, the least recent first."""

    @asynccontextmanager
    async def of(self, tenant: str) -> AsyncIterator[None]:
        self._seen.pop(tenant, None)
        self._seen[tenant] = now = time.monotonic()
        while self._seen[oldest := next(iter(self._seen))] < now - _RECENT_SECONDS:
            del self._seen[oldest]
        tenants = len(self._seen)
        self._slots.size = _TURNS_ALONE if tenants == 1 else min(tenants, _TURNS_ALONE)
        release = await self._slots.acquire(tenant)
        timer = asyncio.get_running_loop().call_later(_LONGEST_TURN_SECONDS, release)
        try:
            yield
        finally:
            timer.cancel()
            release()
