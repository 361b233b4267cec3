"""Having DBOS look at a queue now, and not at its next poll.

A look costs much the same for one workflow as for many. So after each look, a partition's next
workflows gather for a moment. The moment grows while they keep coming and the process is busy,
because they would then have waited for the CPU anyway. It ends early if the process falls idle.
"""

import asyncio
import time
from typing import NamedTuple, Self

from dbos import DBOS

from ..store.queues import Queued

_LEAST_SECONDS = 0.02
_MOST_SECONDS = 0.5
# Shares of a core.
_BUSY = 0.6
_IDLE = 0.25


class _Clocks(NamedTuple):
    wall: float
    cpu: float

    @classmethod
    def now(cls) -> Self:
        return cls(time.monotonic(), time.process_time())

    def load_since(self, earlier: Self) -> float:
        return (self.cpu - earlier.cpu) / (self.wall - earlier.wall)


class QueueWaker:
    def __init__(self) -> None:
        self.is_open = False
        self._gathered: dict[tuple[str, str], int] = {}

    def __call__(self, workflow: Queued) -> None:
        if workflow.delay_seconds <= 0:
            self.wake(workflow.queue, workflow.partition)

    def wake(self, queue: str, partition: str) -> None:
        if (queue, partition) in self._gathered:
            self._gathered[queue, partition] += 1
        else:
            self._look(queue, partition, _LEAST_SECONDS)

    def _look(self, queue: str, partition: str, seconds: float) -> None:
        if self.is_open:
            DBOS.wake_queue(queue)
        self._gathered[queue, partition] = 0
        loop, began = asyncio.get_running_loop(), _Clocks.now()

        def gather(since: _Clocks) -> None:
            now = _Clocks.now()
            if now.wall < began.wall + seconds and now.load_since(since) > _IDLE:
                loop.call_later(_LEAST_SECONDS, gather, now)
            elif self._gathered.pop((queue, partition)):
                longer = min(2 * seconds, _MOST_SECONDS)
                is_busy = now.load_since(began) > _BUSY
                self._look(queue, partition, longer if is_busy else _LEAST_SECONDS)

        loop.call_later(_LEAST_SECONDS, gather, began)
