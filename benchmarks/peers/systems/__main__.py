"""Serves a peer behind cardmesh's own CreateRun method, so that one client can load every system.

python -m benchmarks.peers.systems MODULE HOST:PORT SETTINGS.json
"""

import asyncio
import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import grpc

from benchmarks.peers.systems.backend import Backend, Handler
from cardmesh import v1 as pb
from cardmesh.v1 import supervisor_pb2_grpc as stubs


class Peer(stubs.SupervisorServiceServicer):
    """A request's `team` says which of the peer's programs to run."""

    def __init__(self, handlers: dict[str, Handler]) -> None:
        self._handlers = handlers

    async def CreateRun(self, request: pb.CreateRunRequest, _: object) -> pb.CreateRunResponse:
        return pb.CreateRunResponse(run=await self._handlers[request.team](request))


async def serve(module: str, listen: str, settings: dict[str, Any]) -> None:
    system = import_module(f"{__package__}.{module}")
    backend = Backend(settings["workers"], settings["reporter"])
    await backend.describe()
    async with system.handlers(backend, settings) as handlers:
        server = grpc.aio.server()
        stubs.add_SupervisorServiceServicer_to_server(Peer(handlers), server)
        server.add_insecure_port(listen)
        await server.start()
        await server.wait_for_termination()


if __name__ == "__main__":
    module, listen, settings_file = sys.argv[1:]
    asyncio.run(serve(module, listen, json.loads(Path(settings_file).read_text())))
