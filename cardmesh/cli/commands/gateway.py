"""`gateway`, and the gateway that `up` runs beside its mesh."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Annotated

from typer import Option

from cardmesh.cli import options
from cardmesh.cli.commands.services import run_service, service_process, set_up
from cardmesh.cli.local import catalog, hosts, shipped
from cardmesh.cli.local.children import Child, Launch
from cardmesh.config import ConfigError, MeshFile
from cardmesh.config.settings import GatewaySettings, SupervisorSettings


def gateway(
    file: options.MeshPath = None,
    address: Annotated[
        str | None,
        Option("--address", metavar="HOST:PORT", help="The supervisor. Also CARDMESH_ADDRESS."),
    ] = None,
    listen: options.Listen = None,
) -> None:
    """Serve the HTTP API and the web console for a supervisor, by default at 127.0.0.1:7480.

    What the options leave out comes from the mesh file, by default ./mesh.yaml if there is one.
    """
    with service_process() as parent:
        if missing := shipped.missing_libraries("gateway"):
            raise ConfigError(
                f"the gateway needs {' and '.join(missing)};"
                " install cardmesh with its extra: '.[gateway]'"
            )
        mesh = MeshFile(file or catalog.HERE) if file or catalog.HERE.exists() else None
        supervisor = mesh.settings.supervisor if mesh else SupervisorSettings()
        address = options.address(address) or hosts.dialable(supervisor.listen)
        set_up("gateway", None)
        # The gateway adds no span of its own, and the A2A SDK would start a trace for each call.
        os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
        server = import_module("cardmesh.services.gateway.server")
        run_service(server.serve(mesh, listen or _listen(mesh), address), parent)


@asynccontextmanager
async def beside(mesh: MeshFile, supervisor: str) -> AsyncIterator[str]:
    """Keeps a gateway running if the mesh calls for one, and yields a line about it for the user.

    One that the file asks for must start. The shipped teams get one unasked, and can do without.
    """
    asked = "gateway" in mesh.settings.model_fields_set
    if not asked and mesh.path != shipped.combined_path():
        yield ""
        return
    arguments = ["gateway", f"--mesh={mesh.path}", f"--address={supervisor}"]
    launch = Launch("gateway", arguments, listen=_listen(mesh), keeps_port=True)
    child = Child(launch, None, lambda: None)
    try:
        await child.tried.wait()
        if not child.failure:
            yield f"The console is at http://{hosts.dialable(child.address)}/"
        elif asked:
            raise child.failure
        else:
            await child.stop()
            yield f"There is no console: {child.failure}"
    finally:
        await child.stop()


def _listen(mesh: MeshFile | None) -> str:
    return ((mesh and mesh.settings.gateway) or GatewaySettings()).listen
