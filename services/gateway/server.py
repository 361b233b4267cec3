"""Serving the gateway."""

import asyncio
import logging
import math
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager

import uvicorn

from cardmesh.config import MeshFile
from cardmesh.config.settings import GatewaySettings
from cardmesh.transport import gates, rpc

from .app import create_app
from .upstream import Upstream

log = logging.getLogger(__name__)


@asynccontextmanager
async def serve(mesh: MeshFile | None, listen: str, supervisor: str) -> AsyncIterator[str]:
    """Yields the address that it listens on, and drains its requests on the way out."""

    def settings() -> GatewaySettings:
        given = (mesh and mesh.settings.gateway) or GatewaySettings()
        return given.model_copy(update={"hosts": [*given.hosts, listen]})

    gates.check_exposure(listen, _Keys(mesh))
    closing: asyncio.Future[None] = asyncio.Future()
    async with aclosing(Upstream(supervisor)) as upstream:
        config = uvicorn.Config(
            create_app(upstream, settings, closing),
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=math.ceil(rpc.drain_seconds()),
        )
        with _listening(listen) as listener:
            address = f"{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
            server = _Server(config)
            serving = asyncio.create_task(server.serve([listener]))
            log.info("Listening on %s", address)
            try:
                yield address
            finally:
                closing.set_result(None)  # Watchers resume elsewhere, so none is waited for.
                server.should_exit = True
                await serving


class _Keys:
    """The gateway checks nobody itself, so it is as open as its supervisor."""

    def __init__(self, mesh: MeshFile | None) -> None:
        required = mesh is not None and mesh.settings.supervisor.require_keys
        self.how_to_close = (
            "" if required else "give a mesh file with supervisor.require_keys: true"
        )

    async def guard(self, method: str, call: gates.Call, handle: gates.Handler) -> object:
        return await handle()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command handles them, as it does for every service.


def _listening(listen: str) -> socket.socket:
    rpc.check_free(listen, "gateway.listen or `cardmesh gateway --listen`")
    host, _, port = listen.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    listener = socket.create_server((host.strip("[]"), int(port)), family=family)
    # asyncio sets this only on sockets that it makes. Without it, a body waits on an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
