"""`kill -9` and SIGTERM of the supervisor."""

import asyncio

import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from tests.desk import Desk, start
from tests.mesh import state, states, task, until
from tests.supervisor.workers import Gate, counter

CHAIN = [
    task("first", "counter.add_one", input={"value": 1}),
    task("second", "counter.slow", depends_on=["first"]),
    task("third", "counter.add_one", depends_on=["second"]),
]


async def test_finished_tasks_do_not_rerun_after_a_crash(own_mesh):
    calls, gate = [], Gate()
    async with own_mesh.team(counter(calls, gate)) as client:
        run = await client.run("team", "count", plan=CHAIN, wait=False)
        await gate.entered.wait()
        own_mesh.supervisor.kill()
        await gate.cancelled.wait()
        gate.open.set()
        await own_mesh.supervisor.crash_and_restart()
        run = await client.get(run.request_id, wait=True)
        assert await client.data(run.tasks[2]) == {"value": 4}
    assert state(run) == "succeeded"
    assert calls == ["first", "second", "second", "third"]


async def test_a_side_effect_that_was_out_in_a_crash_is_not_repeated(own_mesh):
    calls, gate = [], Gate()
    async with own_mesh.team(counter(calls, gate, side_effects=True)) as client:
        run = await client.run("team", "count", plan=CHAIN, wait=False)
        await gate.entered.wait()
        await own_mesh.supervisor.crash_and_restart()
        run = await client.get(run.request_id, wait=True)
        assert run.waits[0].kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
        run = await client.resume(run.request_id, result={"value": 3})
    assert (state(run), calls) == ("succeeded", ["first", "second", "third"])


async def test_two_approvals_outlast_a_restart_and_are_settled_one_by_one(own_mesh):
    calls = []
    plan = [task(name, "counter.slow", input={"value": 1}) for name in ("yes", "no")]
    async with own_mesh.team(counter(calls, approval=True)) as client:
        before = await client.run("team", "count", plan=plan)
        held = await client.run("team", "count", plan=CHAIN[:1], approve_plan=True)
        await own_mesh.supervisor.crash_and_restart()
        run = await client.get(before.request_id)
        assert (state(run), run.waits) == ("waiting", before.waits)

        ids = {wait.task_id: wait.wait_id for wait in run.waits}
        run = await client.resume(run.request_id, approve=True, wait_id=ids["yes"])
        assert states(run) == {"yes": "succeeded", "no": "waiting"}
        run = await client.resume(run.request_id, reject="not that one", wait_id=ids["no"])
        assert state(await client.resume(held.request_id, approve=True)) == "succeeded"
    assert (state(run), calls) == ("degraded", ["yes", "first"])


async def test_sigterm_lets_a_running_task_finish_and_the_run_goes_on_after(own_mesh):
    calls, gate, supervisor = [], Gate(), own_mesh.supervisor
    async with own_mesh.team(counter(calls, gate)) as client:
        run = await client.run("team", "count", plan=CHAIN, wait=False)
        await gate.entered.wait()
        supervisor.process.terminate()
        gate.open.set()
        assert await asyncio.to_thread(supervisor.process.wait) == 0
        await supervisor.crash_and_restart()
        run = await client.get(run.request_id, wait=True)
    assert (state(run), calls) == ("succeeded", ["first", "second", "third"])
    assert "Traceback" not in supervisor.log.read_text()


async def test_a_caller_whose_supervisor_dies_can_find_its_run_again(own_mesh):
    desk = Desk()
    async with own_mesh.team(desk.worker) as client:
        call = asyncio.create_task(start(client, None, "slow", wait=True))
        await until(lambda: desk.calls)
        own_mesh.supervisor.kill()
        with pytest.raises(CardmeshError) as lost:
            await call
        desk.open.set()
        await own_mesh.supervisor.crash_and_restart()
        run = await start(client, lost.value.request_id, "slow", wait=True)
    assert lost.value.retryable
    assert (state(run), {each for each, _ in desk.calls}) == ("succeeded", {run.request_id})
