"""gRPC as every service uses it: channels, servers, and errors with stable reasons."""

import asyncio
import json
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from cardmesh.errors import CardmeshError, clip
from cardmesh.transport import gates, tls

log = logging.getLogger(__name__)

Call = grpc.aio.ServicerContext[Any, Any]

ERROR_DOMAIN = "cardmesh"
HEALTH_LISTEN = "CARDMESH_HEALTH_LISTEN"
MAX_MESSAGE_BYTES = 64 * 2**20

# A status and its details travel in headers, which peers refuse past 8 KB.
_MAX_STATUS_BYTES = 1500

_Code = grpc.StatusCode
STATUS_BY_REASON = {
    "INVALID_REQUEST": _Code.INVALID_ARGUMENT,
    "INVALID_PLAN": _Code.INVALID_ARGUMENT,
    "LIMIT_EXCEEDED": _Code.INVALID_ARGUMENT,
    "UNKNOWN_TEAM": _Code.NOT_FOUND,
    "UNKNOWN_RUN": _Code.NOT_FOUND,
    "UNKNOWN_WAIT": _Code.NOT_FOUND,
    "UNKNOWN_ARTIFACT": _Code.NOT_FOUND,
    "UNKNOWN_FEEDBACK": _Code.NOT_FOUND,
    "REQUEST_ID_TAKEN": _Code.ALREADY_EXISTS,
    "WRONG_STATE": _Code.FAILED_PRECONDITION,
    "BAD_CONFIGURATION": _Code.FAILED_PRECONDITION,
    "MODEL_REJECTED": _Code.FAILED_PRECONDITION,
    "VERSION_CONFLICT": _Code.ABORTED,
    "UNAUTHENTICATED": _Code.UNAUTHENTICATED,
    "PERMISSION_DENIED": _Code.PERMISSION_DENIED,
    "OVERLOADED": _Code.RESOURCE_EXHAUSTED,
    "WORKER_UNREACHABLE": _Code.UNAVAILABLE,
    "UNAVAILABLE": _Code.UNAVAILABLE,
}
_TRANSIENT = {_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.RESOURCE_EXHAUSTED, _Code.CANCELLED}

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
_RETRY_AFTER_SECONDS = 1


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


def error_from(failure: Any, peer: str) -> CardmeshError:
    """A failed call as a CardmeshError, with the server's own reason if it gave one."""
    code, message = failure.code(), failure.details() or failure.code().name
    reason, retry_after = "", None
    for key, value in tuple(failure.trailing_metadata() or ()):
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                if detail.Unpack(info := error_details_pb2.ErrorInfo()):
                    reason = info.reason
                elif detail.Unpack(retry := error_details_pb2.RetryInfo()):
                    retry_after = retry.retry_delay.ToMilliseconds() / 1000
    if not reason and code == _Code.UNAVAILABLE:
        message = f"{peer} is unreachable ({message.rpartition(': ')[2]}); {_advice(message)}"
    elif not reason:
        message = f"{peer}: {message}"
    error = CardmeshError(clip(message, _MAX_STATUS_BYTES), reason=reason or code.name)
    error.retryable, error.retry_after = code in _TRANSIENT, retry_after
    return error


def _advice(cause: str) -> str:
    cause = cause.lower()
    if "certificate" in cause or "verification" in cause:
        return f"check that {tls.CA} signed its certificate, and that this names its host"
    if "handshake" in cause or ("failed to connect" in cause and "socket closed" in cause):
        return f"check that it is running, and that both ends use TLS ({tls.CA}) or neither"
    return "check that it is running"


@contextmanager
def calling(peer: str) -> Iterator[None]:
    """Turns a failed call to `peer` into a CardmeshError."""
    try:
        yield
    except grpc.RpcError as failure:
        raise error_from(failure, peer) from None


async def abort(call: Call, error: Exception) -> NoReturn:
    """Ends a call with the status for `error`."""
    if not isinstance(error, CardmeshError):
        log.error("A call failed unexpectedly", exc_info=error)
        error = CardmeshError("internal error; the service's log has the cause")
    message = clip(str(error), _MAX_STATUS_BYTES)
    if len(encoded := message.encode()) > _MAX_STATUS_BYTES:
        message = encoded[: _MAX_STATUS_BYTES - 6].decode(errors="ignore") + " [cut]"
    code = STATUS_BY_REASON.get(error.reason, _Code.INTERNAL)
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN))
    if code == _Code.RESOURCE_EXHAUSTED:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(
            round(1000 * (error.retry_after or _RETRY_AFTER_SECONDS))
        )
        status.details.add().Pack(retry)
    packed = rpc_status.to_status(status)
    await call.abort(packed.code, packed.details, tuple(packed.trailing_metadata))


class _Statuses(grpc.aio.ServerInterceptor):
    """Puts every call through the gate, and lets handlers simply raise."""

    def __init__(self, gate: gates.Gate) -> None:
        self._gate = gate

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
                return await self._gate.guard(method, call, partial(inner, request, call))
            except grpc.aio.AbortError:
                raise
            except Exception as error:
                await abort(call, error)

        kind = next(
            k for k in ("unary_unary", "stream_unary", "unary_stream") if getattr(handler, k)
        )
        return handler._replace(**{kind: guarded})


class Server:
    """A gRPC server with health and reflection. With no `gate`, it serves only the supervisor.

    Streaming handlers must be coroutines that `await call.write(...)`. An async generator would be
    closed outside its own context when the call is cancelled, which breaks tracing.
    """

    def __init__(self, listen: str, gate: gates.Gate | None = None) -> None:
        certificates = tls.Certificates.of_service()
        credentials = certificates.for_serving(mutual=gate is None) if certificates else None
        gate = gate or gates.SupervisorOnly(has_tls=certificates is not None)
        gates.check_exposure(listen, gate)
        self.grpc = grpc.aio.server(interceptors=[_Statuses(gate)], options=_SERVER_OPTIONS)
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


def check_free(listen: str, setting: str = "--listen") -> None:
    """gRPC says only that it failed to bind, and logs the cause from C."""
    host, _, port = listen.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), int(port)), family=family).close()
    except (ValueError, OverflowError):
        raise _cannot_listen(listen, "write it as HOST:PORT", setting) from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise _cannot_listen(listen, cause.lower(), setting) from None


def _bind(
    server: grpc.aio.Server,
    listen: str,
    credentials: grpc.ServerCredentials | None,
    setting: str = "--listen",
) -> str:
    check_free(listen, setting)
    host = listen.rpartition(":")[0]
    try:
        if credentials is None:
            return f"{host}:{server.add_insecure_port(listen)}"
        return f"{host}:{server.add_secure_port(listen, credentials)}"
    except RuntimeError:
        raise _cannot_listen(listen, "the address was refused", setting) from None


def _cannot_listen(listen: str, cause: str, setting: str) -> CardmeshError:
    message = f"cannot listen on {listen}: {cause}; choose another address with {setting}"
    return CardmeshError(message, reason="CANNOT_LISTEN")
