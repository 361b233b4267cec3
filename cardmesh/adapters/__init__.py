"""Workers that stand for something else: an MCP server, or an A2A agent.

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
    """The worker for an `mcp` or `a2a` entry of the mesh file in `folder`."""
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
