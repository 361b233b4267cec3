"""The servers of one model: which to call, when to try again, and when to leave one alone.

Only a rate limit earns a long wait, because it ends by itself, and usually within a minute. An
outage may last for hours, so it gets a few quick tries and then the fallback takes over. A hang
has already cost a whole timeout, and so no other call waits for that server.
"""

import random
from asyncio import Semaphore, sleep, timeout
from collections import Counter
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from cardmesh.config import ModelSettings
from cardmesh.errors import CardmeshError, ModelUnavailable
from cardmesh.models.failures import Failure, FailureKind, diagnose
from cardmesh.models.providers import Form, Provider

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

T = TypeVar("T")

_PATIENCE_SECONDS = {FailureKind.RATE_LIMIT: 90, FailureKind.OUTAGE: 10, FailureKind.HANG: 0}
"""The longest that one call waits, in all, for servers with each kind of failure."""
_OUTAGE_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 15
_HANG_REST_SECONDS = 30
_LONGEST_REST_SECONDS = 3600


class ModelServer:
    def __init__(self, provider: Provider, base_url: str | None) -> None:
        self.base_url = base_url
        self.takes: dict[tuple[Form, bool], bool] = {}
        """Whether it takes each form of request, with tools and without, as far as is known."""
        self.streams = True
        self.in_flight = 0
        self.answers = 0
        self.failure: Failure | None = None
        """Why it was last rested, until it answers after that rest."""
        self.limits = 0
        """How many rests in a row have ended in another rate limit."""
        self._resting_until = 0.0
        self._provider = provider
        self._client: BaseChatModel | None = None

    @property
    def loaded(self) -> bool:
        return self._client is not None

    def client(self) -> "BaseChatModel":
        """The LangChain model. The first call imports the provider, which takes seconds."""
        if self._client is None:
            self._client = self._provider.chat_model(self.base_url)
        return self._client

    @property
    def hung(self) -> bool:
        return self.failure is not None and self.failure.kind is FailureKind.HANG

    @property
    def rest(self) -> float:
        """The seconds until it may be called. After a hang, one call at a time tries it."""
        if self.hung and self.in_flight:
            return _HANG_REST_SECONDS
        return max(0.0, self._resting_until - monotonic())

    def rest_for(self, seconds: float, failure: Failure) -> None:
        until = monotonic() + min(seconds, _LONGEST_REST_SECONDS)
        if until > self._resting_until:
            self._resting_until, self.failure = until, failure

    def answered(self) -> None:
        self.answers += 1
        if self.hung:  # It was only slow. A pause that it asked for still stands.
            self._resting_until = 0
        if self._resting_until <= monotonic():
            self.failure, self.limits = None, 0


class ServerPool:
    def __init__(self, settings: ModelSettings, provider: Provider) -> None:
        self.all = tuple(ModelServer(provider, url or None) for url in settings.base_url or [""])
        self._settings = settings
        self._turns = list(self.all)
        self._slots = Semaphore(settings.max_parallel)

    def next(self) -> ModelServer:
        """The least busy of the rested servers; among equals, each in turn."""
        server = min(
            self._turns, key=lambda each: (each.hung and each.rest > 0, each.rest, each.in_flight)
        )
        self._turns.remove(server)
        self._turns.append(server)
        return server

    async def call(self, send: Callable[[ModelServer], Awaitable[T]]) -> T:
        """What `send` gets from the first server that answers. Raises only CardmeshError."""
        failures: Counter[FailureKind] = Counter()
        waited = dict.fromkeys(FailureKind, 0.0)
        has_paused = False
        while True:
            # The server is chosen last, so that a call sees a pause that began while it queued.
            async with self._slots:
                server = self.next()
                rest, failure = server.rest, server.failure
                if not rest or failure is None or (has_paused and _is_unasked(failure)):
                    has_paused = False
                    answers = server.answers
                    outcome = await self._try(server, send)
                    if isinstance(outcome, Failure):
                        self._note(server, outcome, failures, silent=server.answers == answers)
                        continue
                    return outcome
            kind = failure.kind or FailureKind.OUTAGE
            waited[kind] += rest
            if waited[kind] > _PATIENCE_SECONDS[kind]:
                raise ModelUnavailable(str(failure.error))
            await sleep(rest * random.uniform(1, 1.1))
            has_paused = True

    async def _try(
        self, server: ModelServer, send: Callable[[ModelServer], Awaitable[T]]
    ) -> T | Failure:
        server.in_flight += 1
        try:
            async with timeout(self._settings.timeout_seconds):
                answer = await send(server)
        except CardmeshError:
            raise
        except Exception as error:
            return diagnose(error, self._settings)
        finally:
            server.in_flight -= 1
        server.answered()
        return answer

    def _note(
        self, server: ModelServer, failure: Failure, failures: Counter[FailureKind], *, silent: bool
    ) -> None:
        """Rests the server as it deserves, and raises the error if the call has had its tries."""
        if failure.kind is None:
            server.answered()
            raise failure.error
        failures[failure.kind] += 1
        if failure.kind is FailureKind.RATE_LIMIT and not server.rest:
            server.limits += 1
        if failure.kind is not FailureKind.HANG:
            # A rate limit is shared, so its pauses grow with the failures of all calls.
            times = (
                failures[FailureKind.OUTAGE]
                if failure.kind is FailureKind.OUTAGE
                else server.limits
            )
            pause = _FIRST_PAUSE_SECONDS * 2 ** min(times - 1, 10)
            server.rest_for(max(min(pause, _LONGEST_PAUSE_SECONDS), failure.retry_after), failure)
        elif silent:  # If it answered others meanwhile, the fault was this call's.
            server.rest_for(_HANG_REST_SECONDS, failure)
        out_of_tries = failures[FailureKind.OUTAGE] >= max(_OUTAGE_TRIES, len(self.all))
        if out_of_tries or failures[FailureKind.HANG] >= len(self.all):
            raise failure.error


def _is_unasked(failure: Failure) -> bool:
    """Whether a rest is only the pause between tries, which other calls' failures do not extend."""
    return failure.kind is FailureKind.OUTAGE and not failure.retry_after
