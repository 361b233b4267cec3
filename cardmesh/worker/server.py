"""A worker as a gRPC service."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import WORKER_VERSION_HEADER
from cardmesh.config import MeshFile
from cardmesh.telemetry.spans import incoming_context
from cardmesh.transport import rpc
from cardmesh.transport.storage import RemoteStorage
from cardmesh.transport.threads import drop_refusal
from cardmesh.v1.worker_pb2_grpc import add_WorkerServiceServicer_to_server
from cardmesh.worker.definition import Worker
from cardmesh.worker.runner import Runner

_UNSENT_PROGRESS = 100
_DRAIN_SECONDS = 24 * 3600
"""A worker that is told to stop finishes its tasks. Each has a timeout of its own."""


class WorkerService:
    def __init__(self, runner: Runner, channels: rpc.Channels) -> None:
        self._runner = runner
        self._channels = channels

    async def Describe(self, request: pb.DescribeRequest, call: rpc.Call) -> pb.DescribeResponse:
        return pb.DescribeResponse(worker=self._runner.info)

    async def Prepare(self, request: pb.PrepareRequest, call: rpc.Call) -> pb.PrepareResponse:
        card = request.card
        storage = RemoteStorage.for_run(self._channels, card.storage)
        with telemetry.request_scope(card.request_id, incoming_context(rpc.metadata_of(call))):
            result = await self._runner.run(card, storage, prepare_only=True)
        return pb.PrepareResponse(result=result)

    async def Execute(self, request: pb.ExecuteRequest, call: rpc.Call) -> None:
        card = request.card
        storage = RemoteStorage.for_run(self._channels, card.storage)
        updates: asyncio.Queue[pb.Progress | None] = asyncio.Queue()

        last = pb.Progress()

        def on_progress(progress: pb.Progress) -> None:
            nonlocal last
            if progress.text and last.text and not updates.empty():
                last.text += progress.text  # The last is still unsent.
            elif updates.qsize() < _UNSENT_PROGRESS or not progress.message:
                updates.put_nowait(last := progress)

        with telemetry.request_scope(card.request_id, incoming_context(rpc.metadata_of(call))):
            attempt = asyncio.create_task(self._runner.run(card, storage, on_progress))
        attempt.add_done_callback(lambda _: updates.put_nowait(None))
        try:
            await call.send_initial_metadata(((WORKER_VERSION_HEADER, self._runner.version),))
            while (progress := await updates.get()) is not None:
                await call.write(pb.ExecuteResponse(progress=progress))
            await call.write(pb.ExecuteResponse(result=attempt.result()))
        finally:
            if attempt.cancel():
                attempt.add_done_callback(drop_refusal)


@asynccontextmanager
async def serve(
    worker: Worker, listen: str, mesh: MeshFile | None = None, name: str = ""
) -> AsyncIterator[str]:
    """Serves `worker`, known in `mesh` as `name`, and yields its address."""
    server = rpc.Server(listen)
    runner = Runner(worker, mesh, name)
    async with aclosing(rpc.Channels()) as channels, runner.open():
        add_WorkerServiceServicer_to_server(WorkerService(runner, channels), server.grpc)  # type: ignore[arg-type]
        async with server.serving(["cardmesh.v1.WorkerService"], _DRAIN_SECONDS):
            yield server.address
