"""Starting and stopping a supervisor. This is the one place where its parts are put together."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.models import Models
from cardmesh.transport import rpc
from cardmesh.v1.storage_pb2_grpc import add_StorageServiceServicer_to_server
from cardmesh.v1.supervisor_pb2_grpc import add_SupervisorServiceServicer_to_server

from .api.access import KeyGate
from .api.children import Children
from .api.intake import Intake
from .api.previews import Previews
from .api.runs import Runs
from .api.schedules import Schedules
from .api.storage_service import StorageService
from .api.supervisor_service import SupervisorService
from .engine.bus import POLL_SECONDS, Bus
from .engine.conversations import Conversations
from .engine.fairness import Turns
from .engine.heartbeat import Lease
from .engine.journal import Journal
from .engine.live import EXCHANGE_SECONDS, LiveOutput
from .engine.periodic import repeating
from .engine.stretch import Stretch
from .engine.waking import QueueWaker
from .engine.workflows import Engine
from .jobs.conditions import Conditions
from .jobs.decide import Decider
from .jobs.directory import Directory
from .jobs.dispatch import Dispatcher
from .jobs.execute import Executor
from .jobs.notify import WebhookSender
from .jobs.report import Reporter
from .jobs.unfold import Unfolder
from .observability import metrics
from .run.graph import Graph
from .store import Database
from .store.artifacts import DELETION_SECONDS, Artifacts
from .store.feedback import Feedback
from .store.keys import Keys
from .store.leases import Leases
from .store.logs import Logs
from .store.objects import ObjectStore
from .store.output import SharedOutput
from .store.prompts import Prompts
from .store.retention import Retention
from .store.runs import RunStore
from .store.state import WorkerState
from .store.tokens import Grant

_SERVICES = ["cardmesh.v1.SupervisorService", "cardmesh.v1.StorageService"]


@asynccontextmanager
async def serve(mesh: MeshFile, listen: str, drives: bool = True) -> AsyncIterator[str]:
    """Serves the mesh and yields its address. Unless it `drives`, it moves no run."""
    lease_seconds = mesh.settings.supervisor.lease_seconds
    database = Database(mesh.database_url, lease_seconds)
    objects = ObjectStore(url) if (url := mesh.settings.artifacts) else None
    server = rpc.Server(listen, KeyGate(mesh, Keys(database)), refusal="UNAVAILABLE")

    def storage_for(graph: Graph, worker: str) -> pb.StorageAccess:
        grant = Grant(graph.tenant, graph.run_id, graph.created.user, worker)
        address = mesh.recent.supervisor.advertise or _reachable(server.address)
        return pb.StorageAccess(address=address, token=grant.sign(database.secret))

    async with AsyncExitStack() as stack:
        stack.enter_context(database.open())
        store = await stack.enter_async_context(aclosing(RunStore(database)))
        artifacts = Artifacts(database, objects)
        feedback, prompts = Feedback(database), Prompts(database)
        lease = Lease(Leases(database), lease_seconds, alone=database.is_sqlite)

        channels = await stack.enter_async_context(aclosing(rpc.Channels(healthy_only=True)))
        directory, models = Directory(mesh, channels), Models(mesh)
        reporter = Reporter(directory, feedback, storage_for)
        decider = Decider(models, store, reporter, prompts)
        executor = Executor(mesh, directory, storage_for, lease.held)
        webhooks = await stack.enter_async_context(aclosing(WebhookSender(mesh)))

        bus, turns, waker = Bus(), Turns(), QueueWaker()
        journal = Journal(mesh, store, artifacts, bus, waker)
        live = LiveOutput(None if database.is_sqlite else SharedOutput(database))
        intake = Intake(store, journal, directory)
        runs = Runs(store, journal, bus, live, turns, drives=drives)

        unfolder = Unfolder(mesh, await stack.enter_async_context(aclosing(Conditions())))
        follow = Children(intake, runs, store).follow
        dispatcher = Dispatcher(decider, executor, unfolder, follow, reporter)
        conversations = Conversations(store, journal, bus)
        stretch = partial(Stretch, journal, dispatcher, conversations, bus, live, turns)
        retention = Retention(mesh, store, artifacts)
        tick = Schedules(mesh, intake, runs, store).tick
        engine = Engine(
            mesh,
            database,
            lease,
            journal,
            waker,
            stretch,
            webhooks,
            retention,
            runs.tell_parent,
            tick,
        )

        supervisor = SupervisorService(
            mesh,
            intake,
            runs,
            journal,
            directory,
            decider,
            reporter,
            Previews(journal, conversations, executor),
            store,
            feedback,
            prompts,
            database,
        )
        storage = StorageService(
            artifacts, WorkerState(database), Logs(database), prompts, store, database.secret
        )
        add_SupervisorServiceServicer_to_server(supervisor, server.grpc)  # type: ignore[arg-type]
        add_StorageServiceServicer_to_server(storage, server.grpc)  # type: ignore[arg-type]

        if drives:
            metrics.begin(mesh.settings, lambda: store.count_waiting(lease.id))
            await asyncio.to_thread(models.warm, "planner", "router")
            await stack.enter_async_context(engine.running())
            await stack.enter_async_context(repeating(partial(bus.poll, store), POLL_SECONDS))
            await stack.enter_async_context(repeating(live.exchange, EXCHANGE_SECONDS))
        if objects:
            deleting = repeating(artifacts.delete_loose_objects, DELETION_SECONDS)
            await stack.enter_async_context(deleting)
        await stack.enter_async_context(server.serving(_SERVICES))
        try:
            yield server.address
        finally:
            # Tasks that are out still need the storage, so the server is the last to stop.
            await server.turn_away()
            if drives:
                await engine.drain(rpc.drain_seconds())
            bus.close()


def _reachable(address: str) -> str:
    host, _, port = address.rpartition(":")
    return f"{socket.gethostname()}:{port}" if host in ("0.0.0.0", "[::]") else address
