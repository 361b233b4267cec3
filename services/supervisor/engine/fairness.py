"""Sharing a replica's one event loop among tenants.

DBOS's partitions bound how many runs a tenant has in flight, but a run that waits on a slow worker
costs nothing, and so that bound is high. What one tenant can take from the others is the CPU. So
accepting a run and committing a step each take a turn, and few turns are under way at once.

Going first is not enough for a quiet tenant, because between its turns a run is with DBOS, the
database and a worker, all of which a flood keeps busy. So a flood also pauses for a moment after
each quiet turn, in which the run's next step is likely to come.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cardmesh.transport.fairness import FairSemaphore

_TURNS_ALONE = 16
"""With no one to be fair to, more turns at once let more runs share a commit."""
_RECENT_SECONDS = 10
_LONGEST_TURN_SECONDS = 0.05
"""A turn that lasts longer than this is waiting for something, and holds nobody up any more."""
_FLOOD = 8
"""From this many turns in line for each tenant that has any, a tenant with none is quiet."""
_STEP_SECONDS = 0.025
"""The pause after a step, in which a quick task comes back."""
_QUEUE_SECONDS = 0.2
"""The pause after a run is accepted. Its first step ends that, once DBOS has handed it out."""
_PAUSED_SHARE = 0.75
"""A flood pauses for at most this much of the time."""
_SAVED_SECONDS = 0.5


class Turns:
    def __init__(self) -> None:
        self._slots = FairSemaphore(_TURNS_ALONE)
        self._seen: dict[str, float] = {}
        """When each recent tenant last asked for a turn, the least recent first."""
        self._in_line: Counter[str] = Counter()
        self._pause: asyncio.TimerHandle | None = None
        self._paid_until = 0.0
        """A pause moves this on by more than its length. None begins while it is far ahead."""

    @asynccontextmanager
    async def of(self, tenant: str, *, enqueues: bool = False) -> AsyncIterator[None]:
        self._seen.pop(tenant, None)
        self._seen[tenant] = now = time.monotonic()
        while self._seen[oldest := next(iter(self._seen))] < now - _RECENT_SECONDS:
            del self._seen[oldest]
        in_line = self._in_line
        if in_line and tenant not in in_line and in_line.total() >= _FLOOD * len(in_line):
            self._pause_the_flood(_QUEUE_SECONDS if enqueues else _STEP_SECONDS)
            yield
            return
        if self._pause is None:
            self._go_on()
        in_line[tenant] += 1
        try:
            release = await self._slots.acquire(tenant)
        finally:
            in_line[tenant] -= 1
            if not in_line[tenant]:
                del in_line[tenant]
        timer = asyncio.get_running_loop().call_later(_LONGEST_TURN_SECONDS, release)
        try:
            yield
        finally:
            timer.cancel()
            release()

    def _pause_the_flood(self, seconds: float) -> None:
        """In place of any pause that is under way, the rest of which is not paid for."""
        loop = asyncio.get_running_loop()
        now = loop.time()
        unused = max(0, self._pause.when() - now) if self._pause else 0
        paid_until = max(self._paid_until - unused / _PAUSED_SHARE, now)
        if paid_until > now + _SAVED_SECONDS:
            return
        self._paid_until = paid_until + seconds / _PAUSED_SHARE
        if self._pause:
            self._pause.cancel()
        self._pause = loop.call_later(seconds, self._go_on)
        self._slots.resize(0)

    def _go_on(self) -> None:
        self._pause, tenants = None, len(self._seen)
        self._slots.resize(_TURNS_ALONE if tenants == 1 else min(tenants, _TURNS_ALONE))
