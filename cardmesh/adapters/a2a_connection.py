"""Calls to an A2A agent: its card, and a task followed until it ends or needs somebody."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import httpx
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.types import a2a_pb2 as wire
from a2a.utils import errors

from cardmesh.adapters.remote import Interrupted, cause_of, origin, trace_headers
from cardmesh.config import ConfigError
from cardmesh.config.adapters import A2aSettings
from cardmesh.errors import Fail, Retry
from cardmesh.transport import rpc

log = logging.getLogger(__name__)

_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_BUSY = (wire.TASK_STATE_UNSPECIFIED, wire.TASK_STATE_SUBMITTED, wire.TASK_STATE_WORKING)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 1.0
_CALL_SECONDS = 30
_CANCEL_SECONDS = 10
_FAILED_POLLS = 8
_REFUSALS = (
    errors.ContentTypeNotSupportedError,
    errors.InvalidParamsError,
    errors.InvalidRequestError,
    errors.MethodNotFoundError,
    errors.UnsupportedOperationError,
    errors.VersionNotSupportedError,
)


class A2aConnection:
    """Polls, as every agent allows, so that no task depends on one connection staying open."""

    def __init__(self, settings: A2aSettings) -> None:
        self.peer = f"the A2A agent ({origin(settings.url)})"
        self.card = wire.AgentCard()
        self._settings = settings
        headers = {name: value.get_secret_value() for name, value in settings.headers.items()}
        self._http = httpx.AsyncClient(
            headers=headers,
            # An agent may hold its first reply until it is done. The task's deadline ends that.
            timeout=httpx.Timeout(_CALL_SECONDS, read=None),
            # A server may close an idle connection just as a message goes out on it. That looks
            # like a lost reply, and a person would be asked about a message that never arrived.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        )
        self._cancellations: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        await asyncio.gather(*self._cancellations)
        await self._http.aclose()

    async def read_card(self) -> None:
        url = self._settings.url
        base, _, file = url.rpartition("/") if url.endswith(".json") else (url, "", "")
        try:
            resolver = A2ACardResolver(self._http, base)
            self.card = await resolver.get_agent_card(file, {"timeout": _CALL_SECONDS})
        except errors.A2AError as error:
            cause = _cause(error)
            message = f"{self.peer} gave no agent card: {cause}; check its `url` and `headers`"
            raise Retry(message, reason="UNAVAILABLE") from None
        usable = [i for i in self.card.supported_interfaces if i.protocol_binding in _BINDINGS]
        if not usable:
            raise ConfigError(f"{self.peer} offers neither {' nor '.join(_BINDINGS)}; turn one on")
        if self._settings.headers:
            elsewhere = origin(usable[0].url)
            usable = [each for each in usable if origin(each.url) == origin(url)]
            if not usable:
                raise ConfigError(
                    f"the card of {self.peer} would send its `headers` to {elsewhere};"
                    " correct the card, or give that host as `url`"
                )
        del self.card.supported_interfaces[:]
        self.card.supported_interfaces.extend(usable)

    async def send(
        self,
        message: wire.Message,
        on_status: Callable[[wire.TaskStatus], None],
        answered: wire.TaskStatus | None = None,
    ) -> wire.Task:
        """Sends `message` and follows its task. `answered` is the question that it replies to."""
        # Shielded, because a task can be cancelled only by the id that this reply brings.
        sending = asyncio.create_task(self._send(message))
        try:
            task = await asyncio.shield(sending)
        except asyncio.CancelledError:
            self._cancel(sending)
            raise
        return await self.follow(task, on_status, answered)

    async def follow(
        self,
        task: wire.Task,
        on_status: Callable[[wire.TaskStatus], None],
        answered: wire.TaskStatus | None = None,
    ) -> wire.Task:
        """The task once it has ended or needs somebody. Cancelling this cancels the task."""
        pause, failures, told = _FIRST_PAUSE_SECONDS, 0, answered
        try:
            while task.status.state in _BUSY or _is_left_over(task.status, answered):
                if task.status != told:
                    on_status(told := task.status)
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
                try:
                    found = await self.find(task.id)
                except (Retry, Fail, Interrupted) as error:
                    if (failures := failures + 1) == _FAILED_POLLS:
                        raise Interrupted(str(error)) from None
                    pause = _LONGEST_PAUSE_SECONDS
                    continue
                if found is None:
                    raise Interrupted(f"{self.peer} no longer knows the task")
                task, failures = found, 0
        except (asyncio.CancelledError, Interrupted):
            self._cancel(task)
            raise
        return task

    async def find(self, task_id: str) -> wire.Task | None:
        with self._calling(), suppress(errors.TaskNotFoundError):
            request = wire.GetTaskRequest(id=task_id)
            return await self._client.get_task(request, context=_traced(_CALL_SECONDS))
        return None

    async def download(self, url: str) -> bytes | None:
        """A file on the agent's own host. An agent may not make the worker call any other."""
        with suppress(ValueError, httpx.HTTPError, httpx.InvalidURL):
            if origin(url) == origin(self._settings.url):
                async with self._http.stream("GET", url, timeout=_CALL_SECONDS) as response:
                    content = bytearray()
                    async for chunk in response.raise_for_status().aiter_bytes():
                        content += chunk
                        if len(content) > rpc.MAX_MESSAGE_BYTES:
                            return None
                    return bytes(content)
        return None

    @cached_property
    def _client(self) -> Client:
        config = ClientConfig(
            streaming=False,
            polling=True,
            httpx_client=self._http,
            supported_protocol_bindings=_BINDINGS,
        )
        return ClientFactory(config).create(self.card)

    async def _send(self, message: wire.Message) -> wire.Task:
        request = wire.SendMessageRequest(message=message)
        with self._calling():
            [reply] = [each async for each in self._client.send_message(request, context=_traced())]
        if reply.HasField("task"):
            return reply.task
        status = wire.TaskStatus(state=wire.TASK_STATE_COMPLETED, message=reply.message)
        return wire.Task(status=status)

    def _cancel(self, task: wire.Task | asyncio.Task[wire.Task]) -> None:
        """Cancels in the background, so that a slow agent holds up nobody's deadline."""

        async def cancel() -> None:
            try:
                async with asyncio.timeout(_CANCEL_SECONDS):
                    known = await task if isinstance(task, asyncio.Task) else task
                    if known.id:
                        request = wire.CancelTaskRequest(id=known.id)
                        await self._client.cancel_task(request, context=_traced())
            except Exception as error:
                log.warning("Could not cancel a task of %s: %s", self.peer, _cause(error))

        cancelling = asyncio.create_task(cancel())
        self._cancellations.add(cancelling)
        cancelling.add_done_callback(self._cancellations.discard)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except errors.A2AError as error:
            message, under = f"{self.peer}: {_cause(error)}", error.__cause__
            status = under.response.status_code if isinstance(under, httpx.HTTPStatusError) else 0
            if isinstance(under, httpx.ConnectError | httpx.ConnectTimeout) or status == 429:
                raise Retry(message, reason="UNAVAILABLE") from None
            if isinstance(error, _REFUSALS) or 400 <= status < 500:
                raise Fail(message, reason="AGENT_ERROR") from None
            raise Interrupted(message) from None


def _is_left_over(status: wire.TaskStatus, answered: wire.TaskStatus | None) -> bool:
    """An agent keeps the status of its question, perhaps less the words, until it sets another."""
    return (
        answered is not None
        and (status.state, status.timestamp) == (answered.state, answered.timestamp)
        and status.message.message_id in ("", answered.message.message_id)
    )


def _traced(timeout: float | None = None) -> Any:
    return ClientCallContext(service_parameters=trace_headers(), timeout=timeout)


def _cause(error: BaseException) -> str:
    """The SDK's own messages quote the whole URL."""
    under = error.__cause__ or error
    if isinstance(under, httpx.HTTPStatusError):
        return f"HTTP {under.response.status_code}"
    return cause_of(under)
