"""`up --docker`: a mesh as containers, until Ctrl-C."""

import os
import signal
import sys
import threading
from contextlib import suppress

from cardmesh.cli import terminal
from cardmesh.cli.deploy import layout
from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import hosts
from cardmesh.cli.local.folder import Folder, Host
from cardmesh.config import MeshFile
from cardmesh.config.settings import check_listen
from cardmesh.transport.addresses import is_exposed


def up(mesh: MeshFile, listen: str, image: str) -> None:
    try:
        from cardmesh.cli.deploy.containers import Containers, engine
    except ModuleNotFoundError:
        raise BadInput(
            "--docker needs the Docker SDK; install cardmesh with its extra: '.[docker]'"
        ) from None

    _check_reach(mesh, listen)
    if mesh.settings.gateway is not None:
        terminal.warn(f"{mesh.path}: gateway: --docker starts no gateway; run `cardmesh gateway`")
    services = layout.services_of(mesh.path, image)
    folder = Folder(mesh)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with hosts.become_host(mesh, folder), engine() as client:
        containers = Containers(client, services, mesh.folder, os.environ, mesh.path.parent)
        with containers.created(listen), suppress(KeyboardInterrupt):
            address = hosts.dialable(containers.start(_show))
            folder.announce(Host(address=address, ready=True))
            teams = ", ".join(mesh.settings.teams)
            _show(f"The mesh is up at {address} with {teams}. Ctrl-C removes its containers.")
            threading.Event().wait()
        if mesh.database_url.startswith("sqlite:"):
            terminal.note(f"Its runs are kept in the volume {containers.volume}.")


def _show(line: str) -> None:
    sys.stderr.write(f"{line}\n")


def _check_reach(mesh: MeshFile, listen: str) -> None:
    try:
        check_listen(listen)
    except ValueError as error:
        raise BadInput(f"--listen: {error}") from None
    if is_exposed(listen) and not mesh.settings.supervisor.require_keys:
        raise BadInput(
            f"refusing to publish {listen}, where anyone could call; set supervisor.require_keys"
        )
    if layout.is_loopback(mesh.settings.database or ""):
        raise BadInput(f"{mesh.path}: database: in a container, localhost is the container itself")
    urls = [text for at, text in layout.texts(mesh.settings.model_dump()) if at[-1] == "base_url"]
    urls.append(os.environ.get("CARDMESH_MODEL_BASE_URL", ""))
    if any(map(layout.is_loopback, urls)):
        terminal.warn("containers cannot reach a model on localhost; give this machine's address")
