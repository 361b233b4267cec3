"""A watcher's place in a run's events, which outlasts its connection."""

import math
import time

from cardmesh import v1 as pb
from cardmesh.cards import text_ended_by
from cardmesh.client.retries import PATIENCE_SECONDS
from cardmesh.errors import CardmeshError

PAUSE_SECONDS = 0.2


class Place:
    def __init__(self, request_id: str, after: int) -> None:
        self._request_id = request_id
        self._after = after
        self._give_up = 0.0
        self._unfinished: set[str] = set()
        """The tasks whose text has begun to come, and "" for the report."""

    def request(self) -> pb.WatchRunRequest:
        """Asks for the last event again, so that even a run that stands still shows it is there."""
        return pb.WatchRunRequest(request_id=self._request_id, after_event=max(self._after - 1, 0))

    def is_new(self, event: pb.RunEvent) -> bool:
        seen = 0 < event.number <= self._after
        self._after, self._give_up = max(self._after, event.number), math.inf
        if event.HasField("text"):
            self._unfinished.add(event.text.task_id)
        elif not seen and (source := text_ended_by(event)) is not None:
            self._unfinished.discard(source)
        return not seen

    def discards(self) -> list[pb.RunEvent]:
        """What to tell the watcher of a lost connection, after which each text starts again."""
        sources, self._unfinished = sorted(self._unfinished), set()
        pieces = (pb.TextPiece(task_id=source, discard=True) for source in sources)
        return [pb.RunEvent(state=pb.RUN_STATE_RUNNING, text=piece) for piece in pieces]

    def outlasts(self, error: CardmeshError) -> bool:
        """Whether to connect again. A supervisor that was never reached is not waited for."""
        self._give_up = min(self._give_up, time.monotonic() + PATIENCE_SECONDS)
        return error.retryable and time.monotonic() <= self._give_up
