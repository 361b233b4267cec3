"""How tasks are scheduled, retried and judged, under any strategy."""

import asyncio

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Context, Fail, Retry, Worker
from cardmesh import v1 as pb
from tests.mesh import state, states, task
from tests.supervisor.workers import BOTH, Gate, Number, counter, travel


async def test_a_task_starts_when_its_own_dependencies_finish(mesh):
    calls, gate = [], Gate()
    plan = [
        task("slow", "counter.slow", input={"value": 0}),
        task("a", "counter.add_one", input={"value": 10}),
        task("b", "counter.add_one", input_from={"value": "a/value"}),
        task("c", "counter.add_one", depends_on=["b"]),
    ]
    async with mesh.team(counter(calls, gate)) as client:
        run = await client.run("team", "count", plan=plan, wait=False)
        async for event in client.watch(run.request_id):
            change = event.task_changed
            if (change.task_id, change.state) == ("c", pb.TASK_STATE_SUCCEEDED):
                gate.open.set()
        run = await client.get(run.request_id)
        assert await client.data(run.tasks[3]) == {"value": 13}
    assert state(run) == "succeeded"


async def test_no_more_than_max_parallel_tasks_are_out_at_once(mesh):
    plan = [task(f"n{n}", "counter.add_one", input={"value": n}) for n in range(7)]
    async with mesh.team(counter([]), max_parallel=3) as client:
        run = await client.run("team", "count", plan=plan)
        out, peak = 0, 0
        async for event in client.watch(run.request_id):
            out += {pb.TASK_STATE_RUNNING: 1, pb.TASK_STATE_SUCCEEDED: -1}.get(
                event.task_changed.state, 0
            )
            peak = max(peak, out)
    assert peak == 3


async def test_one_of_three_parallel_tasks_raises_and_the_others_are_kept(mesh):
    calls = []
    worker = counter(calls)

    @worker.skill
    async def broken(ctx: Context) -> Number:
        calls.append((ctx.attempt, ctx.idempotency_key))
        raise RuntimeError("x" * 20_000)

    plan = [
        task("a", "counter.add_one", input={"value": 40}),
        task("bad", "counter.broken"),
        task("b", "counter.add_one", input={"value": 70}),
        task("needs", "counter.add_one", input_from={"value": "bad/value"}),
        task("then", "counter.add_one", depends_on=["needs"]),
        task("anyway", "counter.add_one", input={"value": 1}, after=["bad"]),
    ]
    async with mesh.team(worker) as client:
        run = await client.run("team", "count", plan=plan)
    assert states(run) == {
        **dict.fromkeys(["a", "b", "anyway"], "succeeded"),
        **{"bad": "failed", "needs": "skipped", "then": "skipped"},
    }
    attempts = [call for call in calls if isinstance(call, tuple)]
    assert [number for number, _ in attempts] == [1, 2, 3]
    assert len({key for _, key in attempts}) == 1
    assert "needs" not in calls
    error = run.tasks[1].result.error
    assert (error.code, len(error.message)) == ("SKILL_ERROR", 1000)
    assert state(run) == "needs-human"
    assert all(word in run.report.markdown.lower() for word in ("41", "71", "counter (bad) failed"))


async def test_a_passing_failure_is_retried_and_a_permanent_one_is_not(mesh):
    worker = Worker("moody")

    @worker.skill
    async def flaky(ctx: Context) -> Number:
        if ctx.attempt < 3:
            raise Retry("busy")
        return Number(value=1)

    @worker.skill
    async def hopeless() -> Number:
        raise Fail("no such account")

    async with mesh.team(worker, strategy="loop") as client:
        run = await client.run(
            "team", "go", plan=[task("a", "moody.flaky"), task("b", "moody.hopeless")]
        )
    assert [(each.attempts, each.result.error.message) for each in run.tasks] == [
        (3, ""),
        (1, "no such account"),
    ]
    assert state(run) == "degraded"


async def test_a_task_deadline_covers_all_its_attempts_and_reaches_the_worker(mesh):
    gate = Gate()
    plan = [task("a", "counter.slow", input={"value": 1}, deadline_seconds=2)]
    async with mesh.team(counter([], gate)) as client:
        run = await client.run("team", "count", plan=plan)
        await gate.cancelled.wait()
    assert (run.tasks[0].attempts, run.tasks[0].result.error.code) == (1, "DEADLINE_EXCEEDED")


class Bulk(BaseModel):
    serial: int
    text: str


async def test_a_5_mib_result_with_a_19_digit_integer_arrives_unchanged(mesh):
    worker, received = Worker("freight"), []
    sent = Bulk(serial=9_007_199_254_740_993_123, text="数据" + "x" * 5 * 2**20)

    @worker.skill
    async def send() -> Bulk:
        return sent

    @worker.skill
    async def receive(bulk: Bulk) -> Number:
        received.append(bulk)
        return Number(value=bulk.serial)

    plan = [task("a", "freight.send"), task("b", "freight.receive", depends_on=["a"])]
    async with mesh.team(worker) as client:
        run = await client.run("team", "ship", plan=plan)
        assert await client.data(run.tasks[0]) == sent.model_dump()
    assert received == [sent]
    assert run.ByteSize() < 2**20
    assert "9007199254740993123" in run.report.markdown.replace(",", "")


class Rows(BaseModel):
    region: str
    granularity: str = "week"
    rivals: list[dict[str, str]] = [{"region": "North"}]


async def test_a_result_that_breaks_a_constraint_is_retried_with_the_reason(mesh):
    worker, told = Worker("books"), []

    @worker.skill
    async def rows(ctx: Context) -> Rows:
        told.append(ctx.feedback)
        return Rows(region="East" if ctx.feedback else "West")

    plan = [task("a", "books.rows", constraints={"region": "East", "granularity": "weekly"})]
    async with mesh.team(worker) as client:
        run = await client.run("team", "rows", plan=plan)
    assert state(run) == "succeeded", "a field of that name deeper in the result is not bound"
    assert len(told) == 2
    assert "region is 'West', but the task asks for 'East'" in told[1]


async def test_a_result_in_the_wrong_format_fails(mesh):
    plan = [
        task("file", "counter.add_one", input={"value": 1}, output_format="pptx"),
        task("shape", "counter.add_one", input={"value": 1}, output_format={"required": ["total"]}),
    ]
    async with mesh.team(counter([]), retries=0) as client:
        run = await client.run("team", "count", plan=plan)
    assert [each.result.error.code for each in run.tasks] == ["INVALID_RESULT"] * 2
    assert ".pptx file" in run.tasks[0].result.error.message
    assert "'total' is a required property" in run.tasks[1].result.error.message


async def test_all_the_problems_of_a_plan_are_reported_at_once_by_task(mesh):
    calls = []
    plan = [
        task("twin", "counter.add_one", input={"value": 1}),
        task("twin", "counter.add_one", input={"value": 1}),
        task("hen", "counter.add_one", depends_on=["egg"]),
        task("egg", "counter.add_one", depends_on=["hen"]),
        task("lost", "counter.add_one", depends_on=["nowhere"]),
        task("who", "conter.add_one"),
        task("what", "counter.add_two"),
        task("type", "counter.add_one", input={"value": "many"}),
        task("path", "counter.add_one", input_from={"value": "twin/total"}),
        task("kind", "weather.forecast", input_from={"city": "twin/value"}),
    ]
    async with mesh.team(counter(calls), *travel(calls)) as client:
        with pytest.raises(CardmeshError) as refusal:
            await client.run("team", "count", plan=plan)
        with pytest.raises(CardmeshError, match=r"no task covers .*train.* which needs trains"):
            await client.run("team", BOTH, plan=[task("a", "weather.forecast")])
        with pytest.raises(CardmeshError, match="max_tasks is 1000"):
            await client.run(
                "team", "count", plan=[task(f"n{n}", "counter.slow") for n in range(1001)]
            )
    assert refusal.value.reason == "INVALID_PLAN"
    for problem in (
        "task twin: the id is repeated",
        "it is in a cycle",
        "task lost: it depends on 'nowhere'",
        "task who: unknown worker 'conter'; did you mean 'counter'?",
        "task what: unknown skill 'add_two'",
        "task type: input value: 'many' is not of type 'integer'",
        "task path: the output of twin has nothing at /total",
        "task kind: twin/value is an integer, but 'city' takes a string",
    ):
        assert problem in str(refusal.value)
    assert calls == []


async def test_the_callers_input_replaces_a_saved_plans_and_is_read_by_its_type(mesh):
    plan = [task("a", "counter.add_one", input={"value": 1})]
    async with mesh.team(counter([])) as client:
        run = await client.run("team", "count", plan=plan, input={"value": "1,200"})
        assert await client.data(run.tasks[0]) == {"value": 1201}


async def test_a_retried_run_inherits_what_succeeded(mesh):
    calls, mended = [], asyncio.Event()
    worker = counter(calls)

    @worker.skill
    async def fragile(number: Number, ctx: Context) -> Number:
        calls.append(ctx.idempotency_key)
        if not mended.is_set():
            raise Fail("the disk is full")
        return number

    plan = [
        task("a", "counter.add_one", input={"value": 1}),
        task("b", "counter.fragile", depends_on=["a"]),
        task("c", "counter.add_one", depends_on=["b"]),
    ]
    async with mesh.team(worker) as client:
        first = await client.run("team", "count", plan=plan)
        mended.set()
        second = (await client.call(pb.RetryRunRequest(request_id=first.request_id, wait=True))).run
        assert await client.data(second.tasks[2]) == {"value": 3}
        with pytest.raises(CardmeshError, match="is succeeded; only a failed"):
            await client.call(pb.RetryRunRequest(request_id=second.request_id))
    assert (state(first), state(second)) == ("needs-human", "succeeded")
    assert second.inherits_from == first.request_id
    assert [each.inherited for each in second.tasks] == [True, False, False]
    assert calls == ["a", calls[1], calls[1], "c"]
