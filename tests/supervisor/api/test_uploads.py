import asyncio

import grpc
import pytest

from cardmesh import v1 as pb
from cardmesh.services.supervisor.api.storage_service import _check_not_cancelled
from cardmesh.v1 import storage_pb2_grpc as storage


@pytest.mark.parametrize("is_cancelled", [False, True])
async def test_a_cancelled_stream_is_told_from_a_whole_one(is_cancelled):
    """The handler is shielded, as it is in effect when grpcio's cancellation comes late."""
    handling, has_read = [], asyncio.Event()

    async def read(requests, call):
        async for _ in requests:
            has_read.set()
        await _check_not_cancelled(call)
        return pb.PutArtifactResponse()

    async def handle(requests, call):
        handling.append(asyncio.create_task(read(requests, call)))
        return await asyncio.shield(handling[0])

    server = grpc.aio.server()
    handler = grpc.stream_unary_rpc_method_handler(
        handle, response_serializer=pb.PutArtifactResponse.SerializeToString
    )
    server.add_registered_method_handlers("cardmesh.v1.StorageService", {"PutArtifact": handler})
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            call = storage.StorageServiceStub(channel).PutArtifact()
            await call.write(pb.PutArtifactRequest(chunk=b"half"))
            await has_read.wait()
            if is_cancelled:
                call.cancel()
            else:
                await call.done_writing()
            await asyncio.wait(handling)
            assert handling[0].cancelled() == is_cancelled
    finally:
        await server.stop(None)
