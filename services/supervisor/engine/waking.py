"""Having DBOS look at a queue now, and not at its next poll.

A look costs much the same for one workflow as for many. So after each look, a partition's next
workflows gather for a moment. The moment grows while they keep coming and the process is busy,
because they would then have waited for the CPU anyway.
"""

import asyncio
import time

from dbos import DBOS

from ..store.queues import Queued

_LEAST_SECONDS = 0.02
_MOST_SECONDS = 0.25
_BUSY = 0.6
"""The share of a core from which the process counts as busy."""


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
        self._gathered[queue, partition], cpu = 0, time.process_time()

        def look_again() -> None:
            if self._gathered.pop((queue, partition)):
                is_busy = time.process_time() - cpu > _BUSY * seconds
                longer = min(2 * seconds, _MOST_SECONDS)
                self._look(queue, partition, longer if is_busy else _LEAST_SECONDS)

        asyncio.get_running_loop().call_later(seconds, look_again)
