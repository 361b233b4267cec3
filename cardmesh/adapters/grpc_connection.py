"""Calls to a gRPC service, whose failures say whether the request may have arrived."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import grpc

from cardmesh.adapters.remote import (
    SIZE_LIMIT,
    Interrupted,
    Unusable,
    connect_seconds,
    trace_headers,
    without_secrets,
)
from cardmesh.config.adapters import GrpcSettings
from cardmesh.errors import CardmeshError, Fail, Retry
from cardmesh.transport import rpc, tls

MAX_REPLIES = 10_000

_Code, _State = grpc.StatusCode, grpc.ChannelConnectivity
# Not RESOURCE_EXHAUSTED, which is also how a call ends whose reply is too large.
_REFUSALS = (
    _Code.ALREADY_EXISTS,
    _Code.FAILED_PRECONDITION,
    _Code.INVALID_ARGUMENT,
    _Code.NOT_FOUND,
    _Code.OUT_OF_RANGE,
    _Code.PERMISSION_DENIED,
    _Code.UNAUTHENTICATED,
    _Code.UNIMPLEMENTED,
)
# Not the mesh's own options: other servers hang up on a client that pings as often as it does.
_OPTIONS = [
    ("grpc.max_receive_message_length", rpc.MAX_MESSAGE_BYTES),
    ("grpc.lb_policy_name", "round_robin"),
    # A retry policy from DNS would repeat calls with side effects.
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
]


class Refused(Fail):
    """The service turned a call down."""

    reason = "TOOL_ERROR"

    def __init__(self, message: str, code: grpc.StatusCode) -> None:
        super().__init__(message)
        self.code = code


class GrpcConnection:
    def __init__(self, settings: GrpcSettings) -> None:
        self.peer = f"the gRPC service ({settings.address})"
        self._settings = settings
        self._headers = {k.lower(): v.get_secret_value() for k, v in settings.headers.items()}
        files = settings.tls
        own = tls.Certificates(files.ca, files.key, files.cert) if files and files.ca else None
        self._channels = tls.Renewing(own, self._open)

    async def aclose(self) -> None:
        await asyncio.gather(*(channel.close() for channel in self._channels.opened))

    async def call(
        self, method: str, requests: Sequence[bytes], seconds: float | None
    ) -> list[bytes]:
        """Sends the requests, ends its side of the call, and reads to the end of the other.

        On the wire a single message is a stream of one, so this serves every kind of method.
        """
        if sum(map(len, requests)) > rpc.MAX_MESSAGE_BYTES:
            raise Fail(f"the request is over {SIZE_LIMIT}; send less", reason="INVALID_INPUT")
        channel: Any = self._channels.current()  # Its stubs have no type for plain bytes.
        clock = asyncio.get_running_loop().time
        started = clock()
        await self._connect(channel, connect_seconds(seconds))
        options: dict[str, Any] = {
            "metadata": tuple((trace_headers() | self._headers).items()),
            "timeout": None if seconds is None else seconds - (clock() - started),
        }
        call = (
            channel.unary_stream(f"/{method}")(requests[0], **options)
            if len(requests) == 1
            else channel.stream_stream(f"/{method}")(iter(requests), **options)
        )
        replies: list[bytes] = []
        size = 0
        try:
            async for reply in call:
                replies.append(reply)
                size += len(reply)
                if size > rpc.MAX_MESSAGE_BYTES or len(replies) > MAX_REPLIES:
                    raise Unusable(
                        f"{method} sent over {MAX_REPLIES:,} messages or {SIZE_LIMIT}; ask for less"
                    )
        except grpc.aio.AioRpcError as error:
            raise self._failure(method, error, has_begun=bool(replies)) from None
        finally:
            call.cancel()
        return replies

    def _open(self, credentials: grpc.ChannelCredentials | None) -> grpc.aio.Channel:
        address = self._settings.address
        if self._settings.tls is None:
            return grpc.aio.insecure_channel(address, _OPTIONS)
        return grpc.aio.secure_channel(
            address, credentials or grpc.ssl_channel_credentials(), _OPTIONS
        )

    async def _connect(self, channel: Any, seconds: float) -> None:
        """A call's status is UNAVAILABLE whether or not it left, so this is found out first."""
        cause = "no connection in time"
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (state := channel.get_state(True)) in (_State.IDLE, _State.CONNECTING):
                    await channel.wait_for_state_change(state)
                if state == _State.READY:
                    return
                # Only a failed call tells why a channel is down, so a harmless one is made.
                probe = channel.unary_unary("/grpc.health.v1.Health/Check")(b"")
                cause = await probe.details()
                if channel.get_state() == _State.READY:
                    return
        message = f"{self.peer} does not answer: {cause}; check its `address` and `tls`"
        raise Retry(message, reason="UNAVAILABLE")

    def _failure(self, method: str, error: grpc.aio.AioRpcError, has_begun: bool) -> CardmeshError:
        code = error.code()
        details = without_secrets(error.details() or "", self._headers.values())
        message = f"{method}: {code.name}: {details}".removesuffix(": ")
        if code in _REFUSALS:
            return Unusable(message) if has_begun else Refused(message, code)
        is_lost = code in (_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED)
        return Interrupted(message, reason=code.name if is_lost else "TOOL_ERROR")
