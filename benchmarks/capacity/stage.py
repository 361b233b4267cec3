"""What the measures share: a mesh on a new database, a worker, and runs of one task."""

import asyncio
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from pydantic import BaseModel

from cardmesh import AsyncClient, Worker
from cardmesh import v1 as pb
from tests.infra.components.postgres import Postgres
from tests.mesh import Mesh, state, task

CALLERS = 32
PLAN = [task("t", "desk.take", input={"text": "hello"})]


class Note(BaseModel):
    text: str


class Desk:
    """A worker that counts the tasks that reach it, and holds them while it is not `open`."""

    def __init__(self, slots: int = 128) -> None:
        self.worker = Worker("desk", "Takes notes", max_parallel=slots)
        self.arrived, self.open = asyncio.Semaphore(0), asyncio.Event()

        @self.worker.skill(timeout=3600)
        async def take(note: Note) -> Note:
            """Returns the note."""
            if not self.open.is_set():
                self.arrived.release()
                await self.open.wait()
            return note

    async def arrivals(self, count: int) -> list[float]:
        return [time.monotonic() for _ in range(count) if await self.arrived.acquire()]


@dataclass(frozen=True)
class Stage:
    folder: Path
    postgres: Postgres

    def mesh(self, **supervisor: object) -> Mesh:
        folder, url = Path(tempfile.mkdtemp(dir=self.folder)), self.postgres.new_database()
        mesh = Mesh(folder, database=url, supervisor={"max_runs_per_tenant": 10**6, **supervisor})
        mesh.services.remove(mesh.reporter)
        return mesh


async def run(client: AsyncClient, **options: Any) -> pb.Run:
    return await client.run("team", "Take it", plan=PLAN, skip_report=True, **options)


async def send(client: AsyncClient, request_ids: Iterable[str], **options: Any) -> None:
    queue = iter(request_ids)

    async def caller() -> None:
        for request_id in queue:
            await run(client, request_id=request_id, **options)

    await asyncio.gather(*(caller() for _ in range(CALLERS)))


async def latencies(client: AsyncClient, count: int = 200) -> list[float]:
    """The milliseconds of runs that are made one at a time, with a pause between them."""
    times = []
    for _ in range(count):
        await asyncio.sleep(0.05)
        started = time.perf_counter()
        assert state(await run(client)) == "succeeded"
        times.append((time.perf_counter() - started) * 1000)
    return times


def p95(times: list[float]) -> float:
    return quantiles(times, n=20)[-1]


def spread(times: list[float]) -> str:
    return f"median {median(times):.1f} ms, p95 {p95(times):.1f} ms, most {max(times):.0f} ms"
