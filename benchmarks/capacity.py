"""A supervisor's memory under many runs, and how soon another takes them over when it dies.

    python -m benchmarks.capacity memory [--waiting 1000] [--runs 20000] [--database URL]
    python -m benchmarks.capacity takeover [--waiting 1000] [--database URL]

The supervisor is its own process, and its resident size is read from /proc, so this needs Linux.
Each run has one task and no report. With no URL, a throwaway PostgreSQL is started.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from pydantic import BaseModel

from cardmesh import AsyncClient, Worker
from tests.infra.components.postgres import serve_postgres
from tests.mesh import Mesh, state, task

CALLERS = 16
SAMPLES = 20


class Note(BaseModel):
    text: str


def megabytes(pid: int, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


async def send(client: AsyncClient, request_ids: Iterable[str], *, wait: bool) -> None:
    queue, plan = iter(request_ids), [task("t", "desk.hold", input={"text": "hello"})]

    async def caller() -> None:
        for request_id in queue:
            run = await client.run(
                "team", "Hold it", plan=plan, request_id=request_id, wait=wait, skip_report=True
            )
            assert state(run) == ("succeeded" if wait else "running"), run

    await asyncio.gather(*(caller() for _ in range(CALLERS)))


def slow_worker(slots: int) -> tuple[Worker, asyncio.Semaphore, asyncio.Event]:
    """A worker, a count of the tasks that reach it, and the event that lets them finish."""
    desk = Worker("desk", "Holds notes", max_parallel=slots + CALLERS)
    arrived, released = asyncio.Semaphore(0), asyncio.Event()

    @desk.skill(timeout=3600)
    async def hold(note: Note) -> Note:
        """Returns the note once it is told to."""
        arrived.release()
        await released.wait()
        return note

    return desk, arrived, released


async def takeover(mesh: Mesh, waiting: int) -> None:
    desk, arrived, released = slow_worker(waiting)
    async with mesh.team(desk) as client:
        await send(client, (f"held-{n}" for n in range(waiting)), wait=False)
        for _ in range(waiting):
            await arrived.acquire()
        await asyncio.to_thread(mesh.service("supervisor").start().wait_until_ready)
        # A replica that has only just joined would wait out a lease of its own first.
        await asyncio.sleep(4 + random.random())
        killed = time.monotonic()
        mesh.supervisor.kill()
        times = [time.monotonic() - killed for _ in range(waiting) if await arrived.acquire()]
        released.set()
    print(
        f"{waiting} runs were back at the worker {times[0]:.1f} to {times[-1]:.1f} s after the kill"
    )


async def memory(mesh: Mesh, waiting: int, runs: int) -> None:
    desk, arrived, released = slow_worker(waiting)
    pid = mesh.supervisor.process.pid
    async with mesh.team(desk) as client:
        print(f"idle: {megabytes(pid):.0f} MB", flush=True)
        held = [f"held-{n}" for n in range(waiting)]
        await send(client, held, wait=False)
        for _ in held:
            await arrived.acquire()
        print(f"{waiting} runs waiting on a worker: {megabytes(pid):.0f} MB", flush=True)
        released.set()
        for request_id in held:
            assert state(await client.get(request_id, wait=True)) == "succeeded"
        print(f"peak, until they had all finished: {megabytes(pid, 'VmHWM'):.0f} MB", flush=True)

        started, step = time.monotonic(), max(1, runs // SAMPLES)
        for done in range(step, runs + 1, step):
            await send(client, (f"run-{n}" for n in range(done - step, done)), wait=True)
            rate = done / (time.monotonic() - started)
            print(f"after {done} more: {megabytes(pid):.1f} MB ({rate:.0f} runs/s)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["memory", "takeover"])
    parser.add_argument("--waiting", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=20_000)
    parser.add_argument("--database", help="the URL of an empty database")
    options = parser.parse_args()
    settings = {"max_runs_per_tenant": options.waiting + CALLERS}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = options.database or stack.enter_context(serve_postgres()).new_database()
        mesh = stack.enter_context(Mesh(folder, database=url, supervisor=settings))
        if options.what == "memory":
            asyncio.run(memory(mesh, options.waiting, options.runs))
        else:
            asyncio.run(takeover(mesh, options.waiting))


if __name__ == "__main__":
    main()
