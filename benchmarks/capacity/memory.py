"""A supervisor's memory under many runs in flight, and under a large upload."""

import random

from benchmarks.capacity.stage import Desk, Stage, send
from benchmarks.peers.processes import megabytes
from tests.mesh import state


async def in_flight(stage: Stage, runs: int) -> None:
    desk, held = Desk(runs), [f"held-{n}" for n in range(runs)]
    with stage.mesh(max_active_runs=2 * runs) as mesh:
        async with mesh.team(desk.worker) as client:
            pid = mesh.supervisor.process.pid
            idle = megabytes(pid)
            await send(client, held, wait=False)
            await desk.arrivals(runs)
            busy = megabytes(pid)
            print(f"idle: {idle:.0f} MB; with {runs} runs on slow tasks: {busy:.0f} MB")
            print(f"for each run: {(busy - idle) / runs * 1000:.0f} KB")
            desk.open.set()
            for request_id in held:
                assert state(await client.get(request_id, wait=True)) == "succeeded"
            for done in range(0, 4 * runs, runs):
                await send(client, (f"run-{done + n}" for n in range(runs)))
                print(f"after {done + runs} further runs: {megabytes(pid):.0f} MB", flush=True)


async def upload(stage: Stage, mebibytes: int) -> None:
    path, chance = stage.folder / "large.bin", random.Random(0)
    with path.open("wb") as file:
        file.writelines(chance.randbytes(2**20) for _ in range(mebibytes))
    with stage.mesh() as mesh:
        async with mesh.team(Desk().worker) as client:
            pid = mesh.supervisor.process.pid
            before = megabytes(pid)
            [stored] = await client.upload({"large": path})
            assert stored.size_bytes == mebibytes * 2**20
            print(f"before: {before:.0f} MB; at the peak: {megabytes(pid, 'HWM'):.0f} MB")
