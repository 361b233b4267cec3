"""When a client sends a call again, so that its caller does not notice a supervisor's restart."""

import math
import random
import time

from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.transport.errors import NoService

PATIENCE_SECONDS = 30

_QUICK_TRIES = 5
_REPEATABLE = (
    pb.CreateRunRequest,
    pb.RetryRunRequest,
    pb.CancelRunRequest,
    pb.GetRunRequest,
    pb.ListRunsRequest,
    pb.ListTeamsRequest,
)


class Retries:
    """Remembers, for one channel, whether a supervisor was there and how long it has been gone."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience = patience_seconds
        self._give_up = 0.0  # A supervisor that was never reached is not waited for.

    def answered(self) -> None:
        self._give_up = math.inf

    def pause_after(self, error: CardmeshError, request: Message, tries: int) -> float:
        """How long to wait before the next try. Raises `error` if there is to be none."""
        if not isinstance(error, NoService):
            self.answered()
        if error.reason not in ("UNAVAILABLE", "CANCELLED") or not isinstance(request, _REPEATABLE):
            raise error
        # A supervisor that is shutting down says when to try again. One with no database does not.
        is_gone = isinstance(error, NoService) or error.retry_after is not None
        if is_gone:
            self._give_up = min(self._give_up, time.monotonic() + self._patience)
        if tries >= _QUICK_TRIES and not (is_gone and time.monotonic() < self._give_up):
            raise error
        return min(0.05 * 2 ** min(tries, 5), 1) * random.uniform(0.5, 1)
