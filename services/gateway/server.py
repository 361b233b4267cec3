"""Serving the gateway."""

import asyncio
import logging
import math
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import uvicorn

from cardmesh.config import MeshFile
from cardmesh.config.settings import GatewaySettings
from cardmesh.transport import rpc
from cardmesh.transport.addresses import check_exposure, listening_socket

from .app import create_app
from .upstream import Upstream

log = logging.getLogger(__name__)


@asynccontextmanager
async def serve(mesh: MeshFile | None, listen: str, supervisor: str) -> AsyncIterator[str]:
    """Yields the address that it listens on, and drains its requests on the way out."""

    def settings() -> GatewaySettings:
        given = (mesh and mesh.settings.gateway) or GatewaySettings()
        public = [urlsplit(given.url).netloc] if given.url else []
        return given.model_copy(update={"hosts": [*given.hosts, *public, listen]})

    # The gateway checks nobody itself, so it is as open as its supervisor.
    if not (mesh and mesh.settings.supervisor.require_keys):
        check_exposure(listen, "give a mesh file with supervisor.require_keys: true")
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
        with listening_socket(listen, "gateway.listen or `cardmesh gateway --listen`") as listener:
            # asyncio sets this only on sockets that it makes. Without it, a body waits on an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            address = f"{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
            server = _Uvicorn(config)
            serving = asyncio.create_task(server.serve([listener]))
            log.info("Listening on %s", address)
            try:
                yield address
            finally:
                closing.set_result(None)  # Watchers resume elsewhere, so none is waited for.
                server.should_exit = True
                await serving


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command handles them, as it does for every service.
