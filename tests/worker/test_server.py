"""A worker over real gRPC."""

import asyncio
import gc
import threading
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from cardmesh import CardmeshError, Context, Fail, Retry, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from cardmesh.transport import rpc
from cardmesh.transport.errors import calling
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from cardmesh.worker.server import WorkerService, serve


@asynccontextmanager
async def served(function, **settings):
    worker = Worker("test", **settings)
    worker.skill(function)
    async with serve(worker, "127.0.0.1:0") as address, rpc.channel(address) as channel:
        stub = WorkerServiceStub(channel)
        stub.channel, stub.address = channel, address
        yield stub


def execute(stub, **card):
    return stub.Execute(pb.ExecuteRequest(card=pb.TaskCard(request_id="r", **card)))


async def result_of(call):
    return [update async for update in call][-1].result


async def test_a_worker_describes_itself_is_healthy_and_streams_progress_before_the_result():
    def count(ctx: Context) -> int:
        """Counts to two."""
        ctx.progress("one", 0.5)
        ctx.progress("two")
        return 2

    async with served(count) as stub:
        health = await health_pb2_grpc.HealthStub(stub.channel).Check(
            health_pb2.HealthCheckRequest()
        )
        info = (await stub.Describe(pb.DescribeRequest())).worker
        updates = [update async for update in execute(stub)]
    assert health.status == health.SERVING
    assert info.skills[0].description == "Counts to two."
    assert [u.progress.message or u.result.data_json for u in updates] == ["one", "two", "2"]


async def test_progress_sent_just_before_an_async_skill_returns_is_not_lost():
    async def quick(ctx: Context) -> int:
        ctx.progress("nearly")
        return 1

    async with served(quick) as stub:
        assert [update.progress.message async for update in execute(stub)] == ["nearly", ""]


async def test_preparing_a_task_does_not_run_it():
    ran = []

    def act() -> None:
        ran.append(True)

    async with served(act) as stub:
        prepared = await stub.Prepare(pb.PrepareRequest(card=pb.TaskCard()))
    assert (prepared.result.status, ran) == (pb.RESULT_STATUS_SUCCEEDED, [])


@pytest.mark.parametrize("is_async", [True, False])
async def test_cancelling_a_task_drops_its_call_to_the_model(is_async, caplog):
    async def awaited(ctx: Context) -> str:
        return await ctx.model.ask("hi")

    def blocking(ctx: Context) -> str:
        return ctx.sync(ctx.model.ask("hi"))

    with ScriptedModel(Reply("late", delay=60)) as model:
        async with served(awaited if is_async else blocking, model=model.settings) as stub:
            call = execute(stub)
            assert await asyncio.to_thread(model.called.wait, 60)
            call.cancel()
            assert await asyncio.to_thread(model.hung_up.wait, 5)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_skills_huge_error_keeps_its_code_and_is_cut():
    def fail() -> None:
        raise Fail("错" * 20_000)

    async with served(fail) as stub:
        error = (await result_of(execute(stub))).error
    assert error.code == "TASK_FAILED" and error.message.endswith("错 [cut]")


async def test_a_malformed_card_a_busy_port_and_a_stopped_worker_each_get_one_line():
    def idle() -> None: ...

    async with served(idle) as stub:
        with pytest.raises(CardmeshError, match="malformed"), calling("test"):
            await result_of(execute(stub, today="yesterday"))
        assert (await result_of(execute(stub, input_json="[1"))).error.code == "INVALID_INPUT"
        with pytest.raises(CardmeshError, match="already in use; choose another"):
            rpc.Server(stub.address)
    async with rpc.channel(stub.address) as channel:
        with pytest.raises(CardmeshError, match="test is unreachable"), calling("test"):
            await WorkerServiceStub(channel).Describe(pb.DescribeRequest())


@pytest.mark.parametrize("is_async", [True, False])
async def test_waves_of_calls_some_cancelled_never_pass_a_limit_of_one(is_async):
    running, peaks = set(), []

    async def awaited(ctx: Context) -> None:
        running.add(ctx.task_id)
        peaks.append(len(running))
        ctx.progress("started")
        try:
            await asyncio.sleep(0.01)
        finally:
            running.remove(ctx.task_id)

    def blocking(ctx: Context) -> None:
        running.add(ctx.task_id)
        peaks.append(len(running))
        ctx.progress("started")
        threading.Event().wait(0.01)
        running.remove(ctx.task_id)

    async with served(awaited if is_async else blocking, max_parallel=1) as stub:
        for wave in range(4):
            calls = [execute(stub, task_id=f"{wave}.{number}") for number in range(6)]
            await calls[0].read()
            for call in calls[::2]:
                call.cancel()
            results = await asyncio.gather(*map(result_of, calls[1::2]))
            assert {result.status for result in results} == {pb.RESULT_STATUS_SUCCEEDED}
    assert max(peaks) == 1


async def test_a_full_worker_says_so_in_a_way_that_can_be_retried():
    async def hold(ctx: Context) -> None:
        ctx.progress("holding")
        await asyncio.Event().wait()

    async with served(hold, max_parallel=1) as stub:
        first = execute(stub)
        await first.read()
        with pytest.raises(CardmeshError) as raised, calling("test"):
            # A task queues for half the time that it has.
            await result_of(execute(stub, deadline=datetime.now(UTC) + timedelta(seconds=0.5)))
        first.cancel()
    assert (raised.value.reason, raised.value.retryable) == ("OVERLOADED", True)


async def test_a_refusal_whose_caller_has_gone_is_not_logged(caplog):
    async def refuse(*_):
        with suppress(asyncio.CancelledError):  # Its wait for a slot ran out at the same moment.
            await asyncio.Event().wait()
        raise Retry("no free slot")

    async def hang_up(metadata):
        await asyncio.sleep(0)
        raise asyncio.CancelledError

    call = SimpleNamespace(invocation_metadata=tuple, send_initial_metadata=hang_up)
    runner = SimpleNamespace(run=refuse, version="")
    gc.collect()  # Tasks that other tests abandoned would be logged below.
    caplog.clear()

    with suppress(asyncio.CancelledError):
        await WorkerService(runner, rpc.Channels()).Execute(pb.ExecuteRequest(), call)
    await asyncio.sleep(0.01)
    gc.collect()

    assert not caplog.records
