import asyncio

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status
from pydantic import BaseModel

from cardmesh import Worker
from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.transport import rpc
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from cardmesh.worker.server import serve
from tests.desk import Desk, start
from tests.mesh import state, task, until


async def test_a_full_tenant_is_told_when_to_return_and_its_runs_still_finish(own_mesh):
    desk, own_mesh.settings["supervisor"] = Desk(), {"max_runs_per_tenant": 2}
    async with own_mesh.team(desk.worker) as client:
        first = await start(client, "full-1", "slow")
        await start(client, "full-2", "slow")
        with pytest.raises(CardmeshError, match="max_runs_per_tenant") as refused:
            await start(client, "full-3", "slow")
        assert (refused.value.reason, refused.value.retry_after) == ("OVERLOADED", 1)
        assert (await start(client, "full-1", "slow")).trace_id == first.trace_id

        desk.open.set()
        for request_id in ("full-1", "full-2"):
            assert state(await client.get(request_id, wait=True)) == "succeeded"
        assert state(await start(client, "full-3", "slow", wait=True)) == "succeeded"


async def test_a_full_worker_answers_with_a_retry_delay():
    desk = Desk(max_parallel=1)
    card = pb.TaskCard(skill="slow", input_json="{}", input_final=True)
    async with serve(desk.worker, "127.0.0.1:0") as address, rpc.channel(address) as channel:
        execute = WorkerServiceStub(channel).Execute
        holding = execute(pb.ExecuteRequest(card=card))
        await until(lambda: desk.calls)
        refused = execute(pb.ExecuteRequest(card=card))
        assert await refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        delay = error_details_pb2.RetryInfo()
        assert any(each.Unpack(delay) for each in (await rpc_status.aio.from_call(refused)).details)
        assert delay.retry_delay.ToMilliseconds() > 0
        holding.cancel()


async def test_waves_of_calls_some_cancelled_never_pass_a_workers_limit(configured):
    narrow, inside, peaks = Worker("narrow", "One at a time", max_parallel=1), set(), []

    class Turn(BaseModel):
        number: int

    @narrow.skill()
    async def take(turn: Turn) -> Turn:
        """Takes a turn."""
        inside.add(turn.number)
        peaks.append(len(inside))
        try:
            await asyncio.sleep(0.05)
        finally:
            inside.remove(turn.number)
        return turn

    async def call(client, number):
        plan = [task("t", "narrow.take", input={"number": number})]
        run = await client.run("team", "Go", plan=plan, wait=False, skip_report=True)
        finish = (
            client.cancel(run.request_id) if number % 2 else client.get(run.request_id, wait=True)
        )
        return state(await finish)

    async with configured().team(narrow) as client:
        for wave in range(0, 24, 8):
            ends = await asyncio.gather(*(call(client, wave + n) for n in range(8)))
            assert set(ends[::2]) == {"succeeded"}
    assert max(peaks) == 1


async def test_a_watcher_that_reads_nothing_holds_nobody_up(configured):
    desk = Desk()
    async with configured().team(desk.worker) as client:
        plan = [task(f"t{n}", "desk.slow", input={"text": "x" * 20_000}) for n in range(40)]
        run = await client.run("team", "Go", plan=plan, wait=False, skip_report=True)
        watcher = client.watch(run.request_id)
        first = await anext(watcher)
        desk.open.set()
        run = await client.get(run.request_id, wait=True)
        assert state(run) == "succeeded"
        numbers = [first.number] + [event.number async for event in watcher]
        assert numbers == list(range(1, run.last_event + 1))
