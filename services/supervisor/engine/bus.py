"""Telling this replica's watchers and stretches that a run has moved."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.transport.errors import shutting_down

from ..store.runs import RunStore

Listener = Callable[[int, Sequence[pb.RunEvent]], None]
"""Told the number of the run's last stored event, and the newest events if they are at hand."""

POLL_SECONDS = 0.2

_BACKLOG = 64
_DELETED = -1


class Bus:
    def __init__(self) -> None:
        self.closed = False
        self._listeners: dict[str, list[Listener]] = defaultdict(list)

    @contextmanager
    def listening(self, run_id: str, listener: Listener) -> Iterator[None]:
        self._listeners[run_id].append(listener)
        try:
            yield
        finally:
            self._listeners[run_id].remove(listener)
            if not self._listeners[run_id]:
                del self._listeners[run_id]

    def publish(self, run_id: str, last: int, events: Sequence[pb.RunEvent] = ()) -> None:
        for listener in self._listeners.get(run_id, ()):
            listener(last, events)

    async def poll(self, runs: RunStore) -> None:
        """Finds out, with one query, what other replicas have done to the runs listened to here."""
        if run_ids := list(self._listeners):
            last_events = await runs.last_events(run_ids)
            for run_id in run_ids:
                self.publish(run_id, last_events.get(run_id, _DELETED))

    def close(self) -> None:
        """Sends every watcher away, to try again at another replica."""
        self.closed = True
        for run_id in self._listeners:
            self.publish(run_id, 0)


class Feed:
    """One follower's place in a run's events. If it falls behind, it catches up from the store."""

    def __init__(self, runs: RunStore, bus: Bus, run_id: str, after: int) -> None:
        self._runs = runs
        self._bus = bus
        self._run_id = run_id
        self._after = after
        self._last = after
        self._unread = True
        self._deleted = False
        self._nudged = False
        self._batches: deque[Sequence[pb.RunEvent]] = deque(maxlen=_BACKLOG)
        self._moved = asyncio.Event()

    @contextmanager
    def following(self, *, catch_up: bool = True) -> Iterator[None]:
        """Unless it is to `catch_up`, it learns of what it has missed only from the next news."""
        self._unread = catch_up
        with self._bus.listening(self._run_id, self._hear):
            yield

    async def next(self) -> Sequence[pb.RunEvent]:
        """The next events that were stored together, or some progress. None after a `nudge`."""
        while True:
            self._moved.clear()
            if batch := await self._take():
                self._after = max(self._after, batch[-1].number)
                return batch
            if self._nudged:
                self._nudged = False
                return ()
            if self._deleted:
                raise CardmeshError("the run was deleted meanwhile", reason="UNKNOWN_RUN")
            if self._bus.closed:
                raise shutting_down("UNAVAILABLE")
            await self._moved.wait()

    def nudge(self) -> None:
        self._nudged = True
        self._moved.set()

    async def _take(self) -> Sequence[pb.RunEvent]:
        while self._batches and not self._unread:
            batch = self._batches.popleft()
            if batch[0].number in (0, self._after + 1):
                return batch
        if self._unread or self._last > self._after:
            self._unread = False
            return await self._runs.events(self._run_id, self._after)
        return ()

    def _hear(self, last: int, events: Sequence[pb.RunEvent]) -> None:
        self._last = max(self._last, last)
        self._deleted |= last == _DELETED
        if events:
            self._batches.append(events)
        if events or last > self._after or self._deleted or self._bus.closed:
            self._moved.set()
