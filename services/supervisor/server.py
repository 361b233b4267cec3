"""Starting and stopping a supervisor."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from cardmesh.config import MeshFile
from cardmesh.transport import rpc
from cardmesh.v1.storage_pb2_grpc import add_StorageServiceServicer_to_server
from cardmesh.v1.supervisor_pb2_grpc import add_SupervisorServiceServicer_to_server

from .api.access import KeyGate
from .api.runs import Runs
from .api.storage_service import StorageService
from .api.supervisor_service import SupervisorService
from .engine import bus
from .engine.periodic import repeating
from .engine.workflows import Engine
from .jobs import notify
from .observability import metrics
from .store import Database, Store
from .store.keys import Keys
from .store.retention import Retention
from .wiring import Wiring

_SERVICES = ["cardmesh.v1.SupervisorService", "cardmesh.v1.StorageService"]


@asynccontextmanager
async def serve(mesh: MeshFile, listen: str, drives: bool = True) -> AsyncIterator[str]:
    """Serves the mesh and yields its address. Unless it `drives`, it moves no run."""
    async with AsyncExitStack() as stack:
        database = Database(mesh.database_url, mesh.settings.supervisor.lease_seconds)
        server = rpc.Server(listen, KeyGate(mesh, Keys(database)))
        stack.enter_context(database.open())
        channels = await stack.enter_async_context(aclosing(rpc.Channels(healthy_only=True)))
        wiring = Wiring(mesh, Store(database), channels, _reachable(server.address))
        stack.push_async_callback(wiring.store.runs.aclose)
        engine = Engine(wiring) if drives else None
        supervisor = SupervisorService(wiring, Runs(wiring, engine))
        add_SupervisorServiceServicer_to_server(supervisor, server.grpc)  # type: ignore[arg-type]
        add_StorageServiceServicer_to_server(StorageService(wiring.store), server.grpc)  # type: ignore[arg-type]
        if engine is not None:
            metrics.begin(mesh.settings)
            await asyncio.to_thread(wiring.models.warm, "planner", "router")
            await stack.enter_async_context(engine.running())
            await stack.enter_async_context(_chores(wiring))
        await stack.enter_async_context(server.serving(_SERVICES))
        try:
            yield server.address
        finally:
            # Tasks that are out still need the storage, so the server is the last to stop.
            await server.turn_away()
            if engine is not None:
                await engine.drain(rpc.drain_seconds())
            wiring.bus.close()


@asynccontextmanager
async def _chores(wiring: Wiring) -> AsyncIterator[None]:
    retention = Retention(wiring.mesh, wiring.store)
    async with (
        aclosing(notify.Courier(wiring.mesh, wiring.store.outbox)) as courier,
        repeating(courier.send_due, notify.POLL_SECONDS),
        repeating(partial(wiring.bus.poll, wiring.store), bus.POLL_SECONDS),
        repeating(retention.sweep, retention.pause_seconds),
    ):
        yield


def _reachable(address: str) -> str:
    host, _, port = address.rpartition(":")
    return f"{socket.gethostname()}:{port}" if host in ("0.0.0.0", "[::]") else address
