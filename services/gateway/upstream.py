"""The supervisor, called in the name of whoever made an HTTP request.

An AsyncClient holds one key for all its calls. The gateway has no key, and passes files through, so
it uses the stubs on the same kind of channel.
"""

from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any

from fastapi import Request
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.client.channel import SupervisorChannel
from cardmesh.client.requests import with_id
from cardmesh.transport import rpc
from cardmesh.transport.errors import calling
from cardmesh.transport.storage import upload
from cardmesh.v1.storage_pb2_grpc import StorageServiceStub

from .errors import invalid

_PASSED_ON = {"authorization": 4096, "traceparent": 1024, "tracestate": 1024, "x-request-id": 1024}
"""The headers, each with its greatest length. gRPC takes 8 KiB in all."""


class Upstream:
    """Every method raises CardmeshError if the supervisor refuses or is away."""

    def __init__(self, address: str) -> None:
        self._channel = SupervisorChannel(
            rpc.channel, address, api_key="", ca=None, patience_seconds=0
        )

    async def aclose(self) -> None:
        for channel in self._channel.opened:
            await channel.close()

    async def call(self, message: Message, caller: Request) -> Any:
        if not (isinstance(message, pb.CreateRunRequest) and caller.headers.get("x-request-id")):
            message = with_id(message)
        return await self._channel.send_async(message, _metadata(caller))

    def watch(
        self, message: pb.WatchRunRequest, caller: Request
    ) -> AsyncGenerator[pb.WatchRunResponse]:
        return self._stream(self._channel.stub().WatchRun, message, caller)

    def download(self, digest: str, caller: Request) -> AsyncGenerator[pb.GetArtifactResponse]:
        method = StorageServiceStub(self._channel.current()).GetArtifact
        return self._stream(method, pb.GetArtifactRequest(digest=digest), caller)

    async def upload(self, chunks: AsyncIterable[bytes], caller: Request) -> pb.Artifact:
        with calling(self._channel.peer):
            return await upload(self._channel.current(), chunks, _metadata(caller))

    async def _stream(self, method: Any, message: Message, caller: Request) -> AsyncGenerator[Any]:
        call = method(message, metadata=_metadata(caller))
        try:
            with calling(self._channel.peer):
                async for response in call:
                    yield response
        finally:
            call.cancel()


def _metadata(caller: Request) -> tuple[tuple[str, str], ...]:
    pairs = tuple((name, caller.headers[name]) for name in _PASSED_ON if name in caller.headers)
    for name, value in pairs:
        if not (value.isascii() and value.isprintable() and len(value) <= _PASSED_ON[name]):
            raise invalid(f"the header {name} must be printable ASCII, {_PASSED_ON[name]} at most")
    return pairs
