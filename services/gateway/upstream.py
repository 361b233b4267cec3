"""The supervisor, called in the name of whoever made an HTTP request.

An AsyncClient holds one key for all its calls, and whole files in memory. The gateway has no key,
and passes files through, so it uses the stubs on the same kind of channel.
"""

from collections.abc import AsyncGenerator, AsyncIterable
from functools import partial
from typing import Any

from fastapi import Request
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.client import credentials
from cardmesh.client.requests import method_for, with_id
from cardmesh.transport import rpc, tls
from cardmesh.transport.storage import upload
from cardmesh.v1.storage_pb2_grpc import StorageServiceStub
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub

from .errors import invalid

_PASSED_ON = ("authorization", "traceparent", "tracestate", "x-request-id")
_LONGEST_HEADER = 1024


class Upstream:
    """Every method raises CardmeshError if the supervisor refuses or is away."""

    def __init__(self, address: str) -> None:
        self._peer = f"the supervisor at {address}"
        self._channel = tls.Renewing(credentials.trusted(None), partial(rpc.channel, address))

    async def aclose(self) -> None:
        for channel in self._channel.opened:
            await channel.close()

    async def call(self, message: Message, caller: Request) -> Any:
        method = getattr(SupervisorServiceStub(self._channel.current()), method_for(message))
        if not (isinstance(message, pb.CreateRunRequest) and caller.headers.get("x-request-id")):
            message = with_id(message)
        with rpc.calling(self._peer):
            return await method(message, metadata=_metadata(caller))

    def watch(
        self, message: pb.WatchRunRequest, caller: Request
    ) -> AsyncGenerator[pb.WatchRunResponse]:
        return self._stream(
            SupervisorServiceStub(self._channel.current()).WatchRun, message, caller
        )

    def download(self, digest: str, caller: Request) -> AsyncGenerator[pb.GetArtifactResponse]:
        method = StorageServiceStub(self._channel.current()).GetArtifact
        return self._stream(method, pb.GetArtifactRequest(digest=digest), caller)

    async def upload(self, chunks: AsyncIterable[bytes], caller: Request) -> pb.Artifact:
        with rpc.calling(self._peer):
            return await upload(self._channel.current(), chunks, _metadata(caller))

    async def _stream(self, method: Any, message: Message, caller: Request) -> AsyncGenerator[Any]:
        call = method(message, metadata=_metadata(caller))
        try:
            with rpc.calling(self._peer):
                async for response in call:
                    yield response
        finally:
            call.cancel()


def _metadata(caller: Request) -> tuple[tuple[str, str], ...]:
    pairs = tuple((name, caller.headers[name]) for name in _PASSED_ON if name in caller.headers)
    for name, value in pairs:
        if not (value.isascii() and value.isprintable() and len(value) <= _LONGEST_HEADER):
            raise invalid(f"the header {name} must be printable ASCII, {_LONGEST_HEADER} at most")
    return pairs
