"""Workers that stand for something else: an MCP server, an A2A agent, a gRPC or HTTP service.

Such a worker learns its skills from the other side, so it has them once its lifespan has begun.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cardmesh.config import ConfigError
from cardmesh.config.settings import WorkerSettings
from cardmesh.worker.definition import Worker
from cardmesh.worker.runner import Runner


def adapted_worker(name: str, entry: WorkerSettings, folder: Path) -> Worker:
    """The worker for an entry with an `adapter`, of the mesh file in `folder`."""
    if entry.grpc:
        from cardmesh.adapters.grpc_methods import grpc_worker

        return grpc_worker(name, entry.grpc)
    if entry.openapi:
        from cardmesh.adapters.openapi_operations import openapi_worker

        return openapi_worker(name, entry.openapi)
    if entry.mcp:
        with _extra(name, "mcp"):
            from cardmesh.adapters.mcp_tools import mcp_worker
        return mcp_worker(name, entry.mcp, entry.env, folder)
    assert entry.a2a is not None
    with _extra(name, "a2a"):
        from cardmesh.adapters.a2a_skills import a2a_worker
    return a2a_worker(name, entry.a2a)


async def learn_skills(worker: Worker) -> None:
    """Gives an adapted worker its skills without serving it."""
    async with Runner(worker).open():
        pass


@contextmanager
def _extra(worker: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ConfigError(
            f"workers.{worker}.{extra}: {error}; install cardmesh with its extra: '.[{extra}]'"
        ) from None
