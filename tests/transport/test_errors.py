"""Errors on their way through gRPC."""

import grpc
import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.transport import rpc
from cardmesh.transport.errors import error_from
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub, add_WorkerServiceServicer_to_server
from cardmesh.worker.server import WorkerService


@pytest.mark.parametrize(
    "message", ["x" * 20_000, "错" * 20_000, "\ud83d"], ids=["x", "zh", "half"]
)
async def test_any_error_message_leaves_the_status_intact(message):
    class Refusing(WorkerService):
        async def Describe(self, request, call):
            raise CardmeshError(message, reason="UNKNOWN_TEAM")

    server = rpc.Server("127.0.0.1:0")
    add_WorkerServiceServicer_to_server(Refusing(None, None), server.grpc)
    async with server.serving([]), rpc.channel(server.address) as channel:
        with pytest.raises(grpc.RpcError) as raised:
            await WorkerServiceStub(channel).Describe(pb.DescribeRequest())
    assert raised.value.code() == grpc.StatusCode.NOT_FOUND
    assert error_from(raised.value, "it").reason == "UNKNOWN_TEAM"
