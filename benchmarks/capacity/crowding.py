"""A quiet caller's runs, alone and beside a crowd: a tenant that floods, or idle watchers."""

import asyncio
import multiprocessing
import subprocess
import sys
from contextlib import suppress
from multiprocessing.sharedctypes import Synchronized

from benchmarks.capacity.stage import Desk, Stage, latencies, p95, run, send, spread
from cardmesh import AsyncClient, CardmeshError
from tests.mesh import Mesh

_desk = Desk()
_desk.open.set()
desk = _desk.worker


async def flood(stage: Stage, callers: int) -> None:
    """The flood, the worker and the quiet tenant are each a process."""
    mesh = stage.mesh(require_keys=True, max_runs_per_tenant=2000)
    worker = mesh.service("worker", f"{__file__}:desk")
    mesh.configure({"desk": {"address": worker.address}}, {"team": {}})
    quiet, loud = _key(mesh, "quiet"), _key(mesh, "loud")
    processes = multiprocessing.get_context("spawn")
    with mesh:
        async with AsyncClient(mesh.supervisor.address, api_key=quiet) as client:
            await latencies(client, 20)
            alone = await latencies(client)
            print(f"alone: {spread(alone)}")
            for wait in (True, False):
                sent = processes.Value("i", 0)
                arguments = mesh.supervisor.address, loud, callers, wait, sent
                flooder = processes.Process(target=_flood, args=arguments)
                flooder.start()
                await asyncio.sleep(5)
                beside = await latencies(client)
                flooder.kill()
                print(
                    f"beside {callers} callers, with wait={wait}, who started {sent.value} runs:"
                    f" {spread(beside)}; p95 is {p95(beside) / p95(alone):.2f} times its own"
                )


def _key(mesh: Mesh, tenant: str) -> str:
    command = ["keys", "create", tenant, "--tenant", tenant, "-f", str(mesh.file)]
    cardmesh = [sys.executable, "-m", "cardmesh"]
    return subprocess.check_output(
        [*cardmesh, *command],
        env=mesh.env,
        stderr=subprocess.DEVNULL,
        text=True,
    ).strip()


def _flood(address: str, key: str, callers: int, wait: bool, sent: "Synchronized[int]") -> None:
    async def caller(client: AsyncClient) -> None:
        while True:
            with suppress(CardmeshError):
                await run(client, wait=wait)
                sent.value += 1

    async def main() -> None:
        async with AsyncClient(address, api_key=key) as client:
            await asyncio.gather(*(caller(client) for _ in range(callers)))

    asyncio.run(main())


async def watchers(stage: Stage, count: int) -> None:
    """Each watcher follows a waiting run of its own."""
    request_ids = [f"watched-{n}" for n in range(count)]
    with stage.mesh() as mesh:
        async with mesh.team(desk) as client, AsyncClient(mesh.supervisor.address) as crowd:
            await send(client, request_ids, approve_plan=True)
            print(f"alone: {spread(await latencies(client))}")
            streams = [crowd.watch(request_id) for request_id in request_ids]
            await asyncio.gather(*map(anext, streams))
            print(f"beside {count} watchers: {spread(await latencies(client))}")
            await asyncio.gather(*(each.aclose() for each in streams))
    print(f"tracebacks in the log: {mesh.supervisor.log.read_text().count('Traceback')}")
