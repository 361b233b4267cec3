"""Tasks for a worker that is full."""

import asyncio

from cardmesh import v1 as pb
from cardmesh.services.supervisor.jobs.lines import Line
from tests.desk import Desk, start
from tests.mesh import state


async def test_a_line_goes_by_tenants_and_a_refused_task_keeps_its_place():
    line, called = Line(), []
    await line.turn("a")  # There is no line yet.

    async def wait(name, was_refused=False):
        await line.turn(name[0], was_refused=was_refused)
        called.append(name)

    names = ("a1", True), ("a2", False), ("a3", False), ("a4", False), ("b1", False), ("a0", True)
    waiting = {name: asyncio.create_task(wait(name, refused)) for name, refused in names}
    await asyncio.sleep(0)
    waiting["a2"].cancel()
    line.call_next(4)
    await asyncio.sleep(0)

    assert called == ["a0", "b1", "a1", "a3"]
    await waiting["a4"]  # By the clock, though no call has ended.


async def test_tasks_wait_visibly_for_a_full_worker_and_spend_no_attempt(own_mesh):
    desk, ids = Desk(max_parallel=1), [f"run-{n}" for n in range(40)]
    async with own_mesh.team(desk.worker, retries=0, worker_wait_seconds=0) as client:
        await asyncio.gather(*(start(client, each, "slow") for each in ids))
        await any_waits(client, ids)
        await start(client, "payment", "post")
        await any_waits(client, ["payment"])
        [waiting] = (await client.get("payment")).tasks
        assert (waiting.state, waiting.attempts) == (pb.TASK_STATE_RETRYING, 0)
        assert waiting.result.error.message == "the worker desk is full"

        desk.open.set()
        runs = [await client.get(each, wait=True) for each in (*ids, "payment")]

    assert {(state(run), run.tasks[0].attempts) for run in runs} == {("succeeded", 1)}
    assert len(desk.calls) == len(runs)


async def any_waits(client, ids):
    while True:
        for each in ids:
            run = await client.get(each)
            if any(task.HasField("worker_wait_deadline") for task in run.tasks):
                return
        await asyncio.sleep(0.1)
