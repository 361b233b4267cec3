"""The client side of the StorageService: files, large JSON, and workers' state."""

import asyncio
import io
import logging
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, Protocol, TypeVar

import grpc

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.transport import rpc
from cardmesh.transport.errors import calling
from cardmesh.transport.logs import LogStore
from cardmesh.v1.storage_pb2_grpc import StorageServiceStub

log = logging.getLogger(__name__)

TOKEN_HEADER = "x-cardmesh-token"
CHUNK_BYTES = 2**20
INLINE_BYTES = 256 * 2**10
"""JSON larger than this travels as an artifact."""

_PAUSES = (0.1, 0.4, 1.5, 3, 5)

T = TypeVar("T")


class FileStore(Protocol):
    async def put(self, content: bytes) -> pb.Artifact: ...

    async def get(self, digest: str) -> bytes: ...


class Storage(FileStore, LogStore, Protocol):
    async def get_state(self, key: str) -> pb.GetStateResponse: ...

    async def put_state(self, request: pb.PutStateRequest) -> int: ...

    async def record(self, calls: Sequence[pb.ModelCall]) -> None: ...


async def spill(files: FileStore, text: str) -> tuple[str, pb.Artifact | None]:
    """The text and no artifact, or for large JSON, no text and the artifact that holds it."""
    content = text.encode()
    if len(content) <= INLINE_BYTES:
        return text, None
    artifact = await files.put(content)
    artifact.media_type = "application/json"
    return "", artifact


async def unspill(files: FileStore, text: str, artifact: pb.Artifact) -> str:
    return (await files.get(artifact.digest)).decode() if artifact.digest else text


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


async def upload(
    channel: grpc.aio.Channel, chunks: AsyncIterable[bytes], metadata: tuple[tuple[str, str], ...]
) -> pb.Artifact:
    """If `chunks` raises, the call is cancelled, so that no part of a file is stored."""
    call = StorageServiceStub(channel).PutArtifact(metadata=metadata)
    try:
        with suppress(asyncio.InvalidStateError):  # It has ended, and its status says why.
            async for chunk in chunks:
                await call.write(pb.PutArtifactRequest(chunk=chunk))
            await call.done_writing()
        return (await call).artifact
    except grpc.aio.AioRpcError as failure:
        # A refusal that lands during a write is lost, and grpcio says INTERNAL instead.
        # An empty file in a single message gets the same refusal, whole.
        if failure.code() == grpc.StatusCode.INTERNAL:
            put: Any = channel.unary_unary("/cardmesh.v1.StorageService/PutArtifact")
            await put(b"", metadata=metadata)
        raise
    finally:
        call.cancel()


class RemoteStorage:
    def __init__(
        self,
        channel: Callable[[], grpc.aio.Channel],
        metadata: Sequence[tuple[str, str]],
        peer: str = "the supervisor's storage",
    ) -> None:
        self._channel = channel
        self._metadata = tuple(metadata)
        self._peer = peer

    @classmethod
    def for_run(cls, channels: rpc.Channels, access: pb.StorageAccess) -> "RemoteStorage":
        return cls(lambda: channels.to(access.address), [(TOKEN_HEADER, access.token)])

    async def put(self, content: bytes) -> pb.Artifact:
        return await self._at_any_replica(lambda: self.put_file(io.BytesIO(content)))

    async def put_file(self, file: IO[bytes]) -> pb.Artifact:
        async def chunks() -> AsyncIterator[bytes]:
            while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
                yield chunk

        with calling(self._peer):
            return await upload(self._channel(), chunks(), self._metadata)

    async def get(self, digest: str) -> bytes:
        async def download() -> bytes:
            request = pb.GetArtifactRequest(digest=digest)
            call = StorageServiceStub(self._channel()).GetArtifact(request, metadata=self._metadata)
            return b"".join([part.chunk async for part in call])

        return await self._at_any_replica(download)

    async def _at_any_replica(self, transfer: Callable[[], Awaitable[T]]) -> T:
        """Starts a transfer again if the replica goes away under it."""
        for pause in _PAUSES:
            try:
                with calling(self._peer):
                    return await transfer()
            except CardmeshError as error:
                if error.reason not in ("UNAVAILABLE", "CANCELLED"):
                    raise
            await asyncio.sleep(pause)
        with calling(self._peer):
            return await transfer()

    async def get_state(self, key: str) -> pb.GetStateResponse:
        with calling(self._peer):
            stub = StorageServiceStub(self._channel())
            return await stub.GetState(pb.GetStateRequest(key=key), metadata=self._metadata)

    async def put_state(self, request: pb.PutStateRequest) -> int:
        with calling(self._peer):
            stub = StorageServiceStub(self._channel())
            return (await stub.PutState(request, metadata=self._metadata)).version

    async def read_log(self, name: pb.LogName) -> list[bytes]:
        async def read() -> list[bytes]:
            stub = StorageServiceStub(self._channel())
            parts = stub.ReadLog(pb.ReadLogRequest(log=name), metadata=self._metadata)
            return [entry async for part in parts for entry in part.entries]

        return await self._at_any_replica(read)

    async def append_log(self, request: pb.AppendLogRequest) -> None:
        await self._at_any_replica(
            lambda: StorageServiceStub(self._channel()).AppendLog(request, metadata=self._metadata)
        )

    async def record(self, calls: Sequence[pb.ModelCall]) -> None:
        """Never fails: the record is only for debugging."""
        try:
            with calling(self._peer):
                stub, request = (
                    StorageServiceStub(self._channel()),
                    pb.RecordModelCallsRequest(calls=calls),
                )
                await stub.RecordModelCalls(request, metadata=self._metadata, timeout=10)
        except CardmeshError as error:
            log.warning("The model calls were not recorded: %s", error)
