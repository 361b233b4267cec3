"""Being the process that runs a local mesh."""

import asyncio
import signal
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, BinaryIO

from cardmesh.cli.local.folder import Folder, Host
from cardmesh.cli.local.processes import SUPERVISOR, MeshProcesses
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError

_HANDOVER_SECONDS = 8


def try_to_host(folder: Folder) -> BinaryIO | None:
    with folder.mutex():
        if lock := folder.claim():
            folder.announce(Host())
        return lock


def become_host(mesh: MeshFile, folder: Folder) -> BinaryIO:
    """The host's lock. A host that is on its way out is given a few seconds."""
    give_up = time.monotonic() + _HANDOVER_SECONDS
    while not (lock := try_to_host(folder)):
        host = folder.announced()
        if (host.alive and host.ready and not host.temporary) or time.monotonic() > give_up:
            where = f" at {host.address}" if host.address else ""
            raise CardmeshError(
                f"{mesh.path} is already running{where} (process {host.pid}); use it, or stop it",
                reason="DATABASE_IN_USE",
            )
        time.sleep(0.05)
    return lock


async def announce_when_ready(folder: Folder, processes: MeshProcesses, host: Host) -> None:
    """Tells other commands where the mesh is, and from then on which of its services are down."""

    def announce() -> None:
        if supervisor := processes.children.get(SUPERVISOR):
            host.address = dialable(supervisor.address) if supervisor.address else host.address
        host.failures = {
            key: (child.failure.reason, str(child.failure))
            for key, child in processes.children.items()
            if child.failure
        }
        folder.announce(host)

    await processes.tried()
    host.ready = True
    processes.on_change = announce
    announce()


def dialable(listen: str) -> str:
    host, _, port = listen.rpartition(":")
    return f"{ {'0.0.0.0': '127.0.0.1', '[::]': '[::1]'}.get(host, host) }:{port}"


async def unless_signalled(work: Coroutine[Any, Any, None]) -> None:
    """Runs `work` until it ends, or until SIGTERM or Ctrl-C cancels it."""
    task = asyncio.create_task(work)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task
    # A second Ctrl-C does not wait for the drain. The children notice, and end by themselves.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
