"""A replica's right to drive runs. DBOS does not notice that a replica has died; its lease does.

A replica renews its lease several times in each lease's length. Once it has expired, by the
database's clock, any other replica may end it, and that is for good: the runs under it are taken
over, and its holder can go on only under a new one. No replica's own date or time plays a part.
"""

import asyncio
import logging
import math
import secrets
import socket
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from cardmesh.errors import Retry

from ..store.leases import Leases
from ..store.upgrade import LEASE_SUFFIX

log = logging.getLogger(__name__)

_RENEWALS = 6
_GLANCE_SECONDS = 0.1
_WEDGED_SECONDS = 30


def replica_of(lease_id: str) -> str:
    return lease_id.partition("/")[0]


class Lease:
    def __init__(self, leases: Leases, seconds: float, *, alone: bool) -> None:
        """A replica that is `alone` holds the database's lock, and so has no need to renew."""
        self._leases = leases
        self._alone = alone
        self.replica = "local" if self._alone else f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self.seconds = seconds
        self.id = ""
        """What the replica's runs name as their owner."""
        self._safe_until = -math.inf
        self._lost = ""
        self._loop_seen = time.monotonic()

    @property
    def holds(self) -> bool:
        return time.monotonic() < self._safe_until

    async def held(self) -> None:
        """Returns at a moment when no other replica can have taken over this one's runs."""
        while not self.holds:
            await asyncio.sleep(_GLANCE_SECONDS)

    async def alive(self) -> set[str]:
        """The leases of all replicas that have one."""
        return await self._leases.held()

    @asynccontextmanager
    async def keeping(self, on_loss: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """If the lease is lost, `on_loss` must stop all work under it. Then a new one is taken."""
        await self._take()
        if self._alone:
            self._safe_until = math.inf
            yield
            return
        # A thread renews it, so that a replica which is merely busy does not lose its runs.
        stop = threading.Event()
        threading.Thread(target=self._renew_until, args=[stop], name="lease", daemon=True).start()
        rejoining = asyncio.create_task(self._rejoin_when_lost(on_loss))
        try:
            yield
        finally:
            stop.set()
            rejoining.cancel()
            with suppress(Retry):  # It will expire instead.
                await self._leases.end(self.id)

    async def _take(self) -> None:
        lease_id, asked = f"{self.replica}/{secrets.token_hex(4)}{LEASE_SUFFIX}", time.monotonic()
        await self._leases.take(lease_id, self.seconds)
        self.id, self._safe_until = lease_id, asked + self.seconds

    async def _rejoin_when_lost(self, on_loss: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(_GLANCE_SECONDS)
            self._loop_seen = time.monotonic()
            if self._lost == self.id:
                with suppress(Retry):
                    await on_loss()
                    await self._take()
                    log.warning("This replica lost its lease and its runs, and has rejoined")

    def _renew_until(self, stop: threading.Event) -> None:
        in_touch_since = math.inf
        while not stop.wait(self.seconds / _RENEWALS):
            lease_id, asked = self.id, time.monotonic()
            if lease_id == self._lost or asked - self._loop_seen > _WEDGED_SECONDS:
                continue
            try:
                if not self._leases.renew(lease_id, self.seconds):
                    self._safe_until, self._lost = -math.inf, lease_id
                    in_touch_since = math.inf
                    continue
                answered = time.monotonic()
                in_touch_since = min(in_touch_since, answered) if self.holds else answered
                self._safe_until = asked + self.seconds
                # After an outage every lease has expired. The others get one to renew theirs in.
                if answered - in_touch_since >= self.seconds:
                    self._leases.end_expired()
            except Retry:
                in_touch_since = math.inf
            except Exception:
                log.exception("Renewing the lease failed unexpectedly")
