"""gRPC as every service uses it: channels, and servers that drain."""

import asyncio
import json
import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from cardmesh.transport import addresses, auth, tls
from cardmesh.transport.errors import abort

log = logging.getLogger(__name__)

Call = auth.Call

HEALTH_LISTEN = "CARDMESH_HEALTH_LISTEN"
MAX_MESSAGE_BYTES = 64 * 2**20

# These calls are safe to repeat, so gRPC repeats them when a replica goes away under them.
_REPEATABLE = ("CreateRun", "GetRun", "ListRuns", "CancelRun", "RetryRun", "ListTeams")
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [
                {"service": "cardmesh.v1.SupervisorService", "method": m} for m in _REPEATABLE
            ],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.1s",
                "maxBackoff": "1s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}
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
    ("grpc.max_connection_age_ms", 15_000),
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

    def __init__(self, authorizer: auth.Authorizer) -> None:
        self._authorizer = authorizer

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/cardmesh."):
            return handler
        method = handler_call_details.method
        inner = handler.unary_unary or handler.stream_unary or handler.unary_stream

        async def guarded(request: Any, call: Call) -> Any:
            try:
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

    def __init__(self, listen: str, authorizer: auth.Authorizer | None = None) -> None:
        certificates = tls.Certificates.of_service()
        credentials = certificates.for_serving(mutual=authorizer is None) if certificates else None
        authorizer = authorizer or auth.SupervisorOnly(has_tls=certificates is not None)
        addresses.check_exposure(listen, authorizer.how_to_close)
        self.grpc = grpc.aio.server(
            interceptors=[_Interceptor(authorizer)], options=_SERVER_OPTIONS
        )
        self._health = health.aio.HealthServicer()
        self.address = _bind(self.grpc, listen, credentials)

    @asynccontextmanager
    async def serving(self, services: Sequence[str]) -> AsyncIterator[None]:
        """Serves the named services, already added to `grpc`, and drains them on the way out."""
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
                await self.grpc.stop(drain_seconds())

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


def drain_seconds() -> float:
    """How long work in flight may take to finish after SIGTERM."""
    return float(os.environ.get("CARDMESH_DRAIN_SECONDS") or 20)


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
