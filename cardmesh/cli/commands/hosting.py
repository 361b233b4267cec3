"""`up`, and the hidden `keep`, which runs a temporary mesh for other commands."""

import asyncio
import logging
import os
import sys
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Option

from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import catalog, hosts, shipped
from cardmesh.cli.local.children import ANY_PORT, Launch
from cardmesh.cli.local.folder import Folder, Host
from cardmesh.cli.local.processes import SUPERVISOR, MeshProcesses
from cardmesh.cli.notices import model_notice
from cardmesh.cli.options import Listen, MeshPath
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError
from cardmesh.transport.addresses import check_free

_VACANCY_SECONDS = 0.2


def up(
    file: MeshPath = None,
    listen: Listen = None,
    docker: Annotated[bool, Option("--docker", help="Run each service in a container.")] = False,
    image: Annotated[str, Option("--image", metavar="IMAGE", help="The image for --docker.")] = "",
) -> None:
    """Keep a mesh running in the foreground, until Ctrl-C.

    It restarts what dies, and starts workers that are added to the file. With no -f it runs
    ./mesh.yaml, or else every shipped team whose extra is installed.
    """
    from cardmesh.cli.commands import gateway
    from cardmesh.telemetry import logs

    mesh = MeshFile(file or (catalog.HERE if catalog.HERE.exists() else shipped.write_combined()))
    notice = model_notice(mesh, os.environ.get("CARDMESH_MODEL", "").strip())
    address = listen or mesh.settings.supervisor.listen
    if docker:
        from cardmesh.cli.commands import docker as in_containers

        return in_containers.up(mesh, address, image)
    if image:
        raise BadInput("--image is for containers; add --docker")
    logs.setup("up")
    folder = Folder(mesh)
    folder.keep_spans()

    async def run(lock: BinaryIO) -> None:
        supervisor = _supervisor(mesh, address, lock.fileno())
        async with MeshProcesses(mesh, supervisor) as processes:
            await hosts.unless_signalled(stay(processes))

    async def stay(processes: MeshProcesses) -> None:
        host, supervisor = Host(), processes.children[SUPERVISOR]
        await supervisor.tried.wait()
        if supervisor.failure:
            message = f"the supervisor did not start: {supervisor.failure}"
            raise CardmeshError(message, reason=supervisor.failure.reason)
        await hosts.announce_when_ready(folder, processes, host)
        teams = ", ".join(mesh.settings.teams)
        running = f"The mesh is up at {host.address} with {teams}. Ctrl-C stops it."
        async with gateway.beside(mesh, host.address) as console:
            print(*filter(None, (running, console, notice)), sep="\n", file=sys.stderr)
            await asyncio.Future()

    with hosts.become_host(mesh, folder) as lock:
        check_free(address)  # Before any child has logged a line.
        asyncio.run(run(lock))


def keep(file: Path, lock: int, drives: bool = True) -> None:
    """Run a temporary mesh while it is in use. LOCK is the inherited descriptor of its lock."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    mesh = MeshFile(file)
    folder = Folder(mesh)
    folder.keep_spans()
    # Unfinished runs are taken up again by the next command, so nothing is worth waiting for.
    os.environ.setdefault("CARDMESH_DRAIN_SECONDS", "0.5")
    os.environ["_CARDMESH_TEMPORARY"] = "1"
    host = Host(temporary=True, drives=drives)
    held: list[BinaryIO] = []

    async def until_unused() -> None:
        while True:
            await asyncio.sleep(_VACANCY_SECONDS)
            if vacancy := folder.vacate():
                held.append(vacancy)
                if not (folder.detached.exists() and _has_running_runs(mesh, host)):
                    return
                held.pop().close()

    async def run() -> None:
        supervisor = _supervisor(mesh, ANY_PORT, lock, drives=drives)
        async with MeshProcesses(mesh, supervisor, members=drives, logs=folder.logs) as processes:
            announcing = asyncio.create_task(hosts.announce_when_ready(folder, processes, host))
            await hosts.unless_signalled(until_unused())
            announcing.cancel()

    asyncio.run(run())
    # The host's lock must be free before the commands that wait on `held` look at it.
    os.close(lock)


def _supervisor(mesh: MeshFile, listen: str, lock: int, *, drives: bool = True) -> Launch:
    arguments = ["supervisor", f"--mesh={mesh.path}", "--alone"]
    arguments.append("--drives" if drives else "--no-drives")
    # It shares the lock, so that if its parent is killed no new host starts until it has ended too.
    env = {"_CARDMESH_LOCAL": "1"}
    return Launch("supervisor", arguments, env, listen=listen, keeps_port=True, inherits=[lock])


def _has_running_runs(mesh: MeshFile, host: Host) -> bool:
    from cardmesh import v1 as pb
    from cardmesh.cli.connection import client_at

    try:
        with client_at(host.address, mesh) as client:
            return bool(client.call(pb.ListRunsRequest(states=[pb.RUN_STATE_RUNNING])).runs)
    except CardmeshError:
        return SUPERVISOR not in host.failures  # It is being restarted, unless that has failed.
