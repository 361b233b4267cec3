"""A watcher's place in a run's events, which outlasts its connection."""

import math
import time

from cardmesh import v1 as pb
from cardmesh.client.retries import PATIENCE_SECONDS
from cardmesh.errors import CardmeshError

PAUSE_SECONDS = 0.2


class Place:
    def __init__(self, request_id: str, after: int) -> None:
        self._request_id = request_id
        self._after = after
        self._give_up = 0.0

    def request(self) -> pb.WatchRunRequest:
        """Asks for the last event again, so that even a run that stands still shows it is there."""
        return pb.WatchRunRequest(request_id=self._request_id, after_event=max(self._after - 1, 0))

    def is_new(self, event: pb.RunEvent) -> bool:
        seen = 0 < event.number <= self._after
        self._after, self._give_up = max(self._after, event.number), math.inf
        return not seen

    def outlasts(self, error: CardmeshError) -> bool:
        """Whether to connect again. A supervisor that was never reached is not waited for."""
        self._give_up = min(self._give_up, time.monotonic() + PATIENCE_SECONDS)
        return error.retryable and time.monotonic() <= self._give_up
