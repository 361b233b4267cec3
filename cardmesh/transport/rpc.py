"""gRPC as every service uses it: channels, and servers that drain."""

import asyncio
import json
import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from cardmesh.transport import addresses, auth, tls
from cardmesh.transport.errors import abort, shutting_down

log = logging.getLogger(__name__)

Call = auth.Call

HEALTH_LISTEN = "CARDMESH_HEALTH_LISTEN"
MAX_MESSAGE_BYTES = 64 * 2**20
DRAIN_SECONDS = 20
CONNECTION_AGE_SECONDS = 15
"""When a server asks a caller to reconnect. gRPC varies it by a tenth."""

_QUIET_SECONDS = 0.05
_LONGEST_HOLD_SECONDS = 2

_SERVICE_CONFIG: dict[str, Any] = {"loadBalancingConfig": [{"round_robin": {}}]}
_SIZES = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]
# Pings find a peer that is frozen or cut off. gRPC answers them however busy Python is.
_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_COMMON_OPTIONS = [
    *_SIZES,
    *_KEEPALIVE,
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Otherwise a channel that nothing uses goes on dialling a lost address for half an hour.
    ("grpc.client_idle_timeout_ms", 10_000),
]
_HEALTH_CHECKS = {"healthCheckConfig": {"serviceName": ""}}


def _options(service_config: dict[str, Any]) -> list[tuple[str, Any]]:
    return [*_COMMON_OPTIONS, ("grpc.service_config", json.dumps(service_config))]


CHANNEL_OPTIONS = _options(_SERVICE_CONFIG | _HEALTH_CHECKS)
_SERVER_OPTIONS = [
    *_SIZES,
    *_KEEPALIVE,
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    # A client looks a name up again only when it must reconnect, so this is how a new replica is
    # found. Calls in flight keep their old connection for as long as they take.
    ("grpc.max_connection_age_ms", CONNECTION_AGE_SECONDS * 1000),
    # By default gRPC cancels calls at random once 1,000 have arrived and not been taken up.
    ("grpc.server.max_pending_requests", 20_000),
    ("grpc.server.max_pending_requests_hard_limit", 30_000),
    # Without this, a second server on the same port would silently share its traffic.
    ("grpc.so_reuseport", 0),
]


def channel(
    address: str, credentials: grpc.ChannelCredentials | None = None, *, healthy_only: bool = True
) -> grpc.aio.Channel:
    options = CHANNEL_OPTIONS if healthy_only else _options(_SERVICE_CONFIG)
    if credentials is not None:
        return grpc.aio.secure_channel(address, credentials, options)
    return grpc.aio.insecure_channel(address, options)


class Channels:
    """One long-lived channel for each address, with the service's certificate if it has one."""

    def __init__(self, *, healthy_only: bool = False) -> None:
        """Unless `healthy_only`, calls also go to a draining replica, as a task's storage must."""
        self._channel = partial(channel, healthy_only=healthy_only)
        self._certificates = tls.Certificates.of_service()
        self._open: dict[str, tls.Renewing[grpc.aio.Channel]] = {}

    def to(self, address: str) -> grpc.aio.Channel:
        if address not in self._open:
            self._open[address] = tls.Renewing(self._certificates, partial(self._channel, address))
        return self._open[address].current()

    async def aclose(self) -> None:
        await asyncio.gather(*(one.close() for each in self._open.values() for one in each.opened))
        self._open.clear()


def metadata_of(call: Call) -> dict[str, str]:
    pairs = call.invocation_metadata() or ()
    return {key: value for key, value in pairs if isinstance(value, str)}


class _Interceptor(grpc.aio.ServerInterceptor):
    """Has every call authorized, and lets handlers simply raise."""

    def __init__(self, authorizer: auth.Authorizer, refusal: str) -> None:
        self.arrivals = 0
        self.handling: set[asyncio.Task[Any]] = set()
        self.closing: asyncio.Event | None = None
        """Once there is one, new calls are held until it is set, and are then refused."""
        self._authorizer = authorizer
        self._refusal = refusal

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/cardmesh."):
            return handler
        method = handler_call_details.method
        inner = handler.unary_unary or handler.stream_unary or handler.unary_stream

        async def guarded(request: Any, call: Call) -> Any:
            self.arrivals += 1
            if task := asyncio.current_task():
                self.handling.add(task)
                task.add_done_callback(self.handling.discard)
            try:
                if self.closing is not None:
                    await self.closing.wait()
                    raise shutting_down(self._refusal)
                return await self._authorizer.guard(method, call, partial(inner, request, call))
            except grpc.aio.AbortError:
                raise
            except Exception as error:
                await abort(call, error)

        kind = next(
            k for k in ("unary_unary", "stream_unary", "unary_stream") if getattr(handler, k)
        )
        return handler._replace(**{kind: guarded})


class Server:
    """A gRPC server with health and reflection. By default only the supervisor may call it.

    Streaming handlers must be coroutines that `await call.write(...)`. An async generator would be
    closed outside its own context when the call is cancelled, which breaks tracing.
    """

    def __init__(
        self, listen: str, authorizer: auth.Authorizer | None = None, refusal: str = "OVERLOADED"
    ) -> None:
        """`refusal` is the reason given to calls that arrive as it stops.

        OVERLOADED tells a supervisor that the task was not started, and so is safe to send again.
        """
        certificates = tls.Certificates.of_service()
        credentials = certificates.for_serving(mutual=authorizer is None) if certificates else None
        authorizer = authorizer or auth.SupervisorOnly(has_tls=certificates is not None)
        addresses.check_exposure(listen, authorizer.how_to_close)
        self._calls = _Interceptor(authorizer, refusal)
        self.grpc = grpc.aio.server(interceptors=[self._calls], options=_SERVER_OPTIONS)
        self._health = health.aio.HealthServicer()
        self.address = _bind(self.grpc, listen, credentials)

    @asynccontextmanager
    async def serving(
        self, services: Sequence[str], drain: float = DRAIN_SECONDS
    ) -> AsyncIterator[None]:
        """Serves the named services, already added to `grpc`.

        On the way out, calls get `drain` seconds to finish, unless the environment says otherwise.
        """
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.grpc)
        names = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self.grpc)
        for name in ("", *services):
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        async with _serving_probes(self._health):
            await self.grpc.start()
            log.info("Listening on %s", self.address)
            try:
                yield
            finally:
                await self.turn_away()
                await self._stop(drain_seconds(drain))

    async def _stop(self, seconds: float) -> None:
        # Stopping cancels the calls that gRPC has received and not yet handed over, and a caller
        # cannot tell whether those ran. So they are taken first, until no more arrive.
        calls = self._calls
        calls.closing, seen = asyncio.Event(), 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD_SECONDS):
                while seen != (seen := calls.arrivals):
                    await asyncio.sleep(_QUIET_SECONDS)
        stopping = asyncio.ensure_future(self.grpc.stop(seconds + 1))
        await asyncio.sleep(0)
        calls.closing.set()
        # gRPC itself would also wait for those who only watch the server's health.
        if calls.handling:
            await asyncio.wait(calls.handling, timeout=max(seconds, _QUIET_SECONDS))
        await self.grpc.stop(_QUIET_SECONDS if calls.handling else 1)
        await stopping

    async def turn_away(self) -> None:
        """Tells probes and balancers to send nothing more."""
        await self._health.enter_graceful_shutdown()


@asynccontextmanager
async def _serving_probes(servicer: health.aio.HealthServicer) -> AsyncIterator[None]:
    """Health alone, in plain text, because the probes of Kubernetes cannot do TLS."""
    if not (listen := os.environ.get(HEALTH_LISTEN)):
        yield
        return
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    health_pb2_grpc.add_HealthServicer_to_server(servicer, server)
    _bind(server, listen, None, HEALTH_LISTEN)
    await server.start()
    try:
        yield
    finally:
        await server.stop(None)


def drain_seconds(default: float = DRAIN_SECONDS) -> float:
    """How long work in flight may take to finish after SIGTERM."""
    return float(os.environ.get("CARDMESH_DRAIN_SECONDS") or default)


async def until_signalled() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await stop.wait()


def _bind(
    server: grpc.aio.Server,
    listen: str,
    credentials: grpc.ServerCredentials | None,
    setting: str = "--listen",
) -> str:
    addresses.check_free(listen, setting)
    host = listen.rpartition(":")[0]
    try:
        if credentials is None:
            return f"{host}:{server.add_insecure_port(listen)}"
        return f"{host}:{server.add_secure_port(listen, credentials)}"
    except RuntimeError:
        raise addresses.cannot_listen(listen, "the address was refused", setting) from None
