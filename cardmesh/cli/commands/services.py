"""`supervisor`, `reporter` and `worker`: one service each, until SIGTERM or Ctrl-C."""

import asyncio
import gc
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Argument, Option

from cardmesh import telemetry
from cardmesh.cli.local import hosts
from cardmesh.cli.local.folder import Folder, Host
from cardmesh.cli.local.parent import ParentSocket
from cardmesh.cli.local.processes import MeshProcesses
from cardmesh.cli.options import Listen, MeshPath
from cardmesh.config import ConfigError, MeshFile
from cardmesh.config.settings import ReporterSettings
from cardmesh.errors import CardmeshError, clip
from cardmesh.transport import rpc
from cardmesh.transport.addresses import check_free

log = logging.getLogger(__name__)

Service = AbstractAsyncContextManager[str]

WORKER_LISTEN = "127.0.0.1:7401"
_EXIT_SECONDS = 1


def supervisor(
    file: MeshPath = None,
    listen: Listen = None,
    alone: Annotated[bool, Option(hidden=True)] = False,
    drives: Annotated[bool, Option(hidden=True)] = True,
) -> None:
    """Serve the supervisor of a mesh file, by default ./mesh.yaml.

    It also starts the reporter and each `module:` worker, unless the file gives their address.
    """
    with service_process() as parent:
        mesh = MeshFile(file or Path("mesh.yaml"))
        lock = None
        if not alone and _is_on_sqlite(mesh):
            lock = hosts.become_host(mesh, Folder(mesh))
        set_up("supervisor", mesh)
        listen = listen or mesh.settings.supervisor.listen
        if alone:
            run_service(_supervisor(mesh, listen, drives), parent)
        else:
            check_free(listen)  # Before any child has logged a line.
            run_service(_supervisor_and_members(mesh, listen, lock), parent)


def reporter(file: MeshPath = None, listen: Listen = None) -> None:
    """Serve the reporter. It takes its models from the mesh file, or from CARDMESH_MODEL."""
    with service_process() as parent:
        mesh = MeshFile(file) if file else None
        set_up("reporter", mesh)
        listen = listen or (mesh.settings.reporter if mesh else ReporterSettings()).listen
        run_service(import_module("cardmesh.services.reporter.server").serve(mesh, listen), parent)


def worker(
    reference: Annotated[
        str, Argument(metavar="FILE.py:NAME", help="Or package.module:NAME, or a name in -f FILE.")
    ],
    file: MeshPath = None,
    name: Annotated[str, Option("--name", help="The worker's name in the mesh file.")] = "",
    listen: Listen = None,
) -> None:
    """Serve one worker, by default at 127.0.0.1:7401. With -f, it uses that file's models."""
    from cardmesh.adapters import adapted_worker
    from cardmesh.worker.loading import load_worker
    from cardmesh.worker.server import serve

    with service_process() as parent:
        mesh = MeshFile(file) if file else None
        if entry := mesh and mesh.settings.workers.get(reference):
            os.environ.update(entry.env)
            name, reference = name or reference, entry.module or reference
        sys.path.append(str(mesh.path.parent if mesh else Path.cwd()))
        if mesh and entry and entry.adapter:
            loaded = adapted_worker(reference, entry, mesh.path.parent)
        else:
            loaded = load_worker(reference)
        set_up(name or loaded.name, mesh)
        run_service(serve(loaded, listen or WORKER_LISTEN, mesh, name or loaded.name), parent)


@contextmanager
def service_process() -> Iterator[ParentSocket]:
    """Makes whatever stops a service one line, for the parent if there is one, and for stderr."""
    parent = ParentSocket()
    try:
        yield parent
    except Exception as error:
        failure = error if isinstance(error, CardmeshError) else _unexpected(error)
        parent.tell(error=clip(str(failure)), reason=failure.reason)
        if parent.has_parent:
            sys.exit(1)
        raise failure from None
    finally:
        telemetry.flush()


def _unexpected(error: Exception) -> CardmeshError:
    log.debug("The service stopped", exc_info=error)
    cause = f"{type(error).__name__}: {error}"
    return CardmeshError(f"{clip(cause, 400)} (CARDMESH_LOG_LEVEL=DEBUG logs the traceback)")


def set_up(service: str, mesh: MeshFile | None) -> None:
    try:
        rpc.drain_seconds()
    except ValueError:
        raise ConfigError("CARDMESH_DRAIN_SECONDS must be a number of seconds") from None
    # A service on a machine of its own has no such folder, and nobody there to read its spans.
    if mesh and _is_on_sqlite(mesh) and mesh.folder.exists():
        Folder(mesh).keep_spans()
    telemetry.setup(service)


def _is_on_sqlite(mesh: MeshFile) -> bool:
    return mesh.database_url.startswith("sqlite:")


def run_service(service: Service, parent: ParentSocket) -> None:
    async def until_signalled() -> None:
        async with service as address:
            signalled = asyncio.create_task(rpc.until_signalled())
            await asyncio.sleep(0)  # The handlers must be in place before anyone is told.
            gc.freeze()  # What start-up made is here to stay, so no collection need look at it.
            gc.set_threshold(50_000)
            parent.tell(address=address)
            await signalled
        telemetry.flush()
        # Python would wait for the thread of a sync skill that outlived the drain.
        overdue = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        overdue.daemon = True
        overdue.start()

    asyncio.run(until_signalled())


def _supervisor(mesh: MeshFile, listen: str, drives: bool = True) -> Service:
    server = import_module("cardmesh.services.supervisor.server")
    service: Service = server.serve(mesh, listen, drives=drives)
    return service


@asynccontextmanager
async def _supervisor_and_members(
    mesh: MeshFile, listen: str, lock: BinaryIO | None
) -> AsyncIterator[str]:
    address: asyncio.Future[str] = asyncio.Future()
    hosting = asyncio.create_task(_host(mesh, lock, address))
    try:
        await asyncio.sleep(0.05)  # Lets the children start while this process imports.
        async with _supervisor(mesh, listen) as listening:
            address.set_result(hosts.dialable(listening))
            yield listening
    finally:
        hosting.cancel()
        await asyncio.wait([hosting])


async def _host(mesh: MeshFile, lock: BinaryIO | None, address: asyncio.Future[str]) -> None:
    """Runs the mesh's local services. Replicas on one machine do so one after another."""
    try:
        folder = Folder(mesh)
        while not (lock := lock or hosts.try_to_host(folder)):
            await asyncio.sleep(0.3)
        with lock:
            async with MeshProcesses(mesh) as processes:
                host = Host(address=await asyncio.shield(address))
                await hosts.announce_when_ready(folder, processes, host)
                await asyncio.Future()
    except OSError as error:
        log.warning("Starting no local service, as CARDMESH_HOME cannot be written: %s", error)
