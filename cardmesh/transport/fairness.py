"""A semaphore that no tenant can crowd the others out of."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable


class FairSemaphore:
    """A slot that comes free goes to the waiting tenant that holds the fewest."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    def resize(self, size: int) -> None:
        """Those who hold a slot keep it."""
        self._size = size
        self._hand_out()

    async def acquire(self, tenant: str) -> Callable[[], None]:
        """Returns what gives the slot back. Calling that twice is harmless."""
        is_held = True

        def release() -> None:
            nonlocal is_held
            if not is_held:
                return
            is_held = False
            self._held[tenant] -= 1
            if not self._held[tenant]:
                del self._held[tenant]
            self._hand_out()

        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(turn)
        self._hand_out()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                release()
            raise
        return release

    def _hand_out(self) -> None:
        while self._waiting and self._held.total() < self._size:
            tenant = min(self._waiting, key=self._held.__getitem__)
            line = self._waiting.pop(tenant)
            if not (turn := line.popleft()).done():
                self._held[tenant] += 1
                turn.set_result(None)
            if line:
                self._waiting[tenant] = line  # At the back, so that equals take turns.
