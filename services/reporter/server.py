"""The reporter as a gRPC service."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError
from cardmesh.models import Models
from cardmesh.models.meter import Meter
from cardmesh.telemetry.spans import REQUEST_ID_HEADER, incoming_context
from cardmesh.transport import rpc
from cardmesh.transport.storage import RemoteStorage
from cardmesh.v1.reporter_pb2_grpc import add_ReporterServiceServicer_to_server

from .checks import Checks
from .compose import compose
from .facts.conflicts import conflicts_in
from .facts.results import Result, fact_message, read_results
from .writer.draft import REJECTED_SENTENCES

_COMPOSE: dict[str, str | int] = {
    REJECTED_SENTENCES: 0,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "reporter",
}


class ReporterService:
    def __init__(self, models: Models, channels: rpc.Channels) -> None:
        self._models = models
        self._channels = channels
        self._checks = Checks()

    async def Merge(self, request: pb.MergeRequest, call: rpc.Call) -> pb.MergeResponse:
        metadata = rpc.metadata_of(call)
        request_id = metadata.get(REQUEST_ID_HEADER, "")
        with (
            telemetry.request_scope(request_id, incoming_context(metadata)),
            telemetry.span("merge results") as span,
        ):
            response = await asyncio.to_thread(_merge, request, await self._read(request))
            span.set_attribute("cardmesh.report.conflicts", len(response.conflicts))
            return response

    async def Compose(self, request: pb.ComposeRequest, call: rpc.Call) -> None:
        started, meter = time.monotonic(), Meter(request.budget)
        meter.recorded = [] if request.record_prompts else None
        with (
            telemetry.request_scope(request.request_id, incoming_context(rpc.metadata_of(call))),
            telemetry.span("invoke_agent reporter", _COMPOSE),
            meter.running(),
        ):
            model = None if request.template_only else self._models.get("reporter", request.team)
            summary = await compose(request, await self._read(request), model, call.write)
        if meter.recorded:
            storage = RemoteStorage.for_run(self._channels, request.storage)
            await storage.record(meter.calls_of("(report)"))
        summary.usage.CopyFrom(meter.usage)
        summary.usage.latency_ms = (time.monotonic() - started) * 1000
        await call.write(pb.ComposeResponse(summary=summary))

    async def Check(self, request: pb.CheckRequest, call: rpc.Call) -> pb.CheckResponse:
        return await self._checks.check(request)

    async def _read(self, request: pb.MergeRequest | pb.ComposeRequest) -> list[Result]:
        large = next((t.task for t in request.tasks if t.task.result.data_artifact.digest), None)
        if large and not request.storage.address:
            raise CardmeshError(
                f"the result of task {large.task_id} is an artifact; set `storage` to reach it",
                reason="INVALID_REQUEST",
            )
        storage = RemoteStorage.for_run(self._channels, request.storage)
        goal = request.goal if isinstance(request, pb.ComposeRequest) else ""
        return await read_results(request.tasks, storage, request.language or "en", goal)


def _merge(request: pb.MergeRequest, results: Sequence[Result]) -> pb.MergeResponse:
    response = pb.MergeResponse(
        conflicts=[conflict.message(request.language) for conflict in conflicts_in(results)]
    )
    if not request.conflicts_only:
        response.facts.extend(fact_message(fact) for result in results for fact in result.facts())
    return response


@asynccontextmanager
async def serve(mesh: MeshFile | None, listen: str) -> AsyncIterator[str]:
    """Serves the reporter, with the models that `mesh` gives it, and yields its address."""
    server = rpc.Server(listen)
    models = Models(mesh)
    await asyncio.to_thread(models.warm, "reporter")
    async with aclosing(rpc.Channels()) as channels:
        add_ReporterServiceServicer_to_server(ReporterService(models, channels), server.grpc)  # type: ignore[arg-type]
        async with server.serving(["cardmesh.v1.ReporterService"]):
            yield server.address
