"""How soon a dead replica's runs go on, and what runs that wait for people cost meanwhile."""

import asyncio
import random
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from statistics import median

import psycopg

from benchmarks.capacity.stage import Desk, Stage, latencies, send
from benchmarks.peers.processes import cpu_seconds, megabytes
from cardmesh import AsyncClient
from tests.mesh import Mesh, until

_IDLE_SECONDS = 15
_REPEATS = 3
_IN_FLIGHT = 10
_QUEUED = "SELECT 1 FROM dbos.workflow_status WHERE status = 'ENQUEUED' LIMIT 1"
_BACKENDS = """
SELECT pid FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


async def takeover(stage: Stage, runs: int) -> None:
    desk = Desk(2 * runs)
    with stage.mesh() as mesh:
        async with mesh.team(desk.worker) as client:
            await send(client, (f"held-{n}" for n in range(runs)), wait=False)
            await desk.arrivals(runs)
            await asyncio.to_thread(mesh.service("supervisor").start().wait_until_ready)
            # A replica that has only just joined would wait out a lease of its own first.
            await asyncio.sleep(4 + random.random())
            killed = time.monotonic()
            mesh.supervisor.kill()
            first, *_, last = [moment - killed for moment in await desk.arrivals(runs)]
            desk.open.set()
    print(f"{runs} runs were back at the worker {first:.1f} to {last:.1f} s after the kill")


async def waiting(stage: Stage, runs: int) -> None:
    """Two meshes take turns to be measured. One has `runs` waiting, and the other has none."""
    async with AsyncExitStack() as stack:
        sides = {}
        for count in (0, runs):
            mesh, desk = stack.enter_context(stage.mesh()), Desk()
            client = await stack.enter_async_context(mesh.team(desk.worker))
            await send(client, map(str, range(count)), approve_plan=True, wait=False)
            await until(lambda mesh=mesh: not _rows(mesh, _QUEUED), 600)
            _rows(mesh, "VACUUM ANALYZE")  # Else the database's own tidying would be measured.
            sides[count] = mesh, desk, client
        print("The runs are stored", flush=True)
        samples = defaultdict(lambda: defaultdict(list))
        for _ in range(_REPEATS):
            for count, side in sides.items():
                for name, figure in (await _sample(*side)).items():
                    samples[name][count].append(figure)
    for name, figures in samples.items():
        none, many = median(figures[0]), median(figures[runs])
        print(f"{name}: {none:.1f} with none, {many:.1f} with {runs}: {many / none:.2f} times")


async def _sample(mesh: Mesh, desk: Desk, client: AsyncClient) -> dict[str, float]:
    desk.open.clear()
    await send(client, (f"held-{random.random()}" for _ in range(_IN_FLIGHT)), wait=False)
    await desk.arrivals(_IN_FLIGHT)
    killed = time.monotonic()
    await mesh.supervisor.crash_and_restart()
    recovery = (await desk.arrivals(_IN_FLIGHT))[-1] - killed
    desk.open.set()
    latency = median(await latencies(client, 50))

    supervisor = mesh.supervisor.process.pid
    pids = [supervisor, *(pid for (pid,) in _rows(mesh, _BACKENDS))]
    before = sum(map(cpu_seconds, pids))
    await asyncio.sleep(_IDLE_SECONDS)
    return {
        "idle CPU, % of a core": (sum(map(cpu_seconds, pids)) - before) / _IDLE_SECONDS * 100,
        "memory, MB": megabytes(supervisor),
        "recovery, s": recovery,
        "a new run, ms": latency,
    }


def _rows(mesh: Mesh, statement: str) -> list[tuple[int]]:
    with psycopg.connect(mesh.settings["database"], autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
