"""Tasks for a worker that is full."""

import asyncio

from cardmesh import v1 as pb
from cardmesh.services.supervisor.jobs.lines import Line
from tests.desk import Desk, start
from tests.mesh import state, until


async def test_a_line_goes_by_tenants_and_then_by_age():
    line, called = Line(), []

    async def wait(name):
        await line.turn(name[0], since=int(name[1]))
        called.append(name)

    waiting = {
        name: asyncio.create_task(wait(name)) for name in ["a1", "a2", "a4", "a3", "b9", "a0"]
    }
    await asyncio.sleep(0)
    waiting["a2"].cancel()
    line.call_next(4)
    await asyncio.sleep(0)

    assert called == ["a0", "b9", "a1", "a3"]
    await waiting["a4"]  # By the clock, though no call has ended.


async def test_tasks_wait_visibly_for_a_full_worker_and_spend_no_attempt(own_mesh):
    desk, ids = Desk(max_parallel=1), [f"run-{n}" for n in range(8)]
    async with own_mesh.team(desk.worker, retries=0, worker_wait_seconds=0) as client:
        await start(client, "first", "slow")
        await until(lambda: desk.calls)
        await asyncio.gather(*(start(client, each, "slow") for each in ids))
        await asyncio.gather(*(until_in_line(client, each) for each in ids))
        await start(client, "payment", "post")
        await until_in_line(client, "payment")
        [waiting] = (await client.get("payment")).tasks
        assert (waiting.state, waiting.attempts) == (pb.TASK_STATE_RETRYING, 0)
        assert waiting.result.error.message == "the worker desk is full"
        [withdrawn] = (await client.cancel("payment")).tasks
        assert withdrawn.result.error.code == "CANCELLED"

        desk.open.set()
        runs = [await client.get(each, wait=True) for each in ("first", *ids)]

    assert {(state(run), run.tasks[0].attempts) for run in runs} == {("succeeded", 1)}
    assert len(desk.calls) == len(runs)


async def until_in_line(client, request_id):
    async for event in client.watch(request_id):
        if event.task_changed.HasField("worker_wait_deadline"):
            return
    raise AssertionError(f"{request_id} never waited")
