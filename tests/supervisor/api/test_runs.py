"""What the SupervisorService promises about any run."""

import asyncio
import uuid

import grpc
import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Client, Context, Worker
from cardmesh import v1 as pb
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub
from tests.mesh import state, states, task
from tests.supervisor.workers import BOTH, WEATHER, Gate, Number, counter, travel

ONE = [task("a", "counter.add_one", input={"value": 1})]
SLOW = [task("a", "counter.slow", input={"value": 1})]


async def test_a_run_records_its_decisions_and_tasks_and_cites_them(mesh):
    async with mesh.team(*travel([])) as client:
        run = await client.run("team", BOTH)
    assert state(run) == "succeeded"
    assert [(d.maker, len(d.tasks)) for d in run.decisions] == [
        (pb.MAKER_MATCHER, 2),
        (pb.MAKER_MATCHER, 0),
    ]
    assert all(decision.reason for decision in run.decisions)
    for each in run.tasks:
        assert each.attempts == 1
        assert each.start_time.ToMicroseconds() <= each.finish_time.ToMicroseconds()
    cited = {
        (c.task_id, c.pointer): run.report.markdown[c.start : c.end] for c in run.report.citations
    }
    assert "17" in cited["t1", "/degrees"]
    assert cited["t2", "/platform"] == "4"


async def test_the_same_request_gets_the_same_run_and_another_is_refused(mesh):
    calls, name = [], uuid.uuid4().hex
    async with mesh.team(counter(calls)) as client:
        first, second = await asyncio.gather(
            client.run("team", "count", plan=ONE, request_id=name),
            client.run("team", "count", plan=ONE, request_id=name, deadline_seconds=500),
        )
        with pytest.raises(CardmeshError) as refusal:
            await client.run("team", "count again", plan=ONE, request_id=name)
    assert first == second
    assert calls == ["a"]
    assert refusal.value.reason == "REQUEST_ID_TAKEN"


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"team": "taem"}, "NOT_FOUND", "did you mean 'team'"),
        ({"goal": " \n"}, "INVALID_ARGUMENT", "the goal is empty"),
        ({"goal": "x" * 20_001}, "INVALID_ARGUMENT", "the limit is 20,000"),
        ({"input_json": "[1]"}, "INVALID_ARGUMENT", "expected a JSON object"),
        ({"input_json": '{"vlaue": 1}'}, "INVALID_ARGUMENT", "did you mean 'value'"),
        ({"today": "25/12/2026"}, "INVALID_ARGUMENT", "YYYY-MM-DD"),
        ({"request_id": "a b"}, "INVALID_ARGUMENT", "no spaces"),
        ({"files": [{"name": "f", "digest": "0" * 64}]}, "NOT_FOUND", "PutArtifact"),
        ({"plan": [{"task_id": "a", "assignee": "ghost"}]}, "INVALID_ARGUMENT", "unknown worker"),
    ],
)
async def test_a_bad_request_is_refused_with_its_cause(mesh, fields, code, words):
    request = pb.CreateRunRequest(**{"team": "team", "goal": "count", **fields})
    async with (
        mesh.team(counter([])),
        grpc.aio.insecure_channel(mesh.supervisor.address) as channel,
    ):
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await SupervisorServiceStub(channel).CreateRun(request)
    assert refusal.value.code().name == code
    assert words in refusal.value.details()


async def test_events_are_numbered_and_a_watch_resumes_after_a_number(mesh):
    worker, gate = Worker("slow"), Gate()

    @worker.skill
    async def work(ctx: Context) -> Number:
        await gate.hold()
        ctx.progress("nearly there", 0.9)
        await asyncio.sleep(0)
        return Number(value=1)

    async with mesh.team(worker) as client:
        run = await client.run("team", "work", plan=[task("a", "slow.work")], wait=False)
        live = []
        async for event in client.watch(run.request_id):
            live.append(event)
            gate.open.set()
        rest = [event async for event in client.watch(run.request_id, after=3)]
        past_the_end = [event async for event in client.watch(run.request_id, after=999)]
    stored = [event for event in live if event.number]
    assert [event.number for event in stored] == list(range(1, len(stored) + 1))
    assert [e.progress.progress.message for e in live if not e.number] == ["nearly there"]
    assert stored[-1].finished.state == pb.RUN_STATE_SUCCEEDED
    assert rest == stored[3:]
    assert past_the_end == []


async def test_cancelling_a_run_stops_its_worker(mesh):
    gate = Gate()
    plan = [*SLOW, task("b", "counter.add_one", depends_on=["a"])]
    async with mesh.team(counter([], gate)) as client:
        run = await client.run("team", "count", plan=plan, wait=False)
        await gate.entered.wait()
        run = await client.cancel(run.request_id, "no longer wanted")
        await gate.cancelled.wait()
        assert await client.cancel(run.request_id) == run
    assert (state(run), run.error.message) == ("cancelled", "no longer wanted")
    assert states(run) == {"a": "cancelled", "b": "cancelled"}


async def test_a_run_past_its_deadline_stops_its_worker_and_reports_what_it_has(mesh):
    gate = Gate()
    plan = [task("done", "counter.add_one", input={"value": 41}), *SLOW]
    async with mesh.team(counter([], gate)) as client:
        run = await client.run("team", "count", plan=plan, deadline_seconds=3)
        await gate.cancelled.wait()
    assert (state(run), run.error.code) == ("failed", "DEADLINE_EXCEEDED")
    assert states(run) == {"done": "succeeded", "a": "cancelled"}
    assert "42" in run.report.markdown


async def test_an_unreachable_worker_is_named(mesh):
    async with mesh.team(*travel([]), absent=["hotels"]) as client:
        run = await client.run("team", WEATHER)
        with pytest.raises(
            CardmeshError, match=r"the worker hotels is unreachable at 127\.0\.0\.1"
        ):
            await client.run("team", "book", plan=[task("a", "hotels.book")])
    assert (state(run), run.error.code) == ("degraded", "WORKER_UNREACHABLE")
    assert "hotels" in run.report.markdown
    assert "17" in run.report.markdown


async def test_a_request_that_fits_no_skill_runs_nothing_and_says_what_would(mesh):
    calls = []
    async with mesh.team(*travel(calls)) as client:
        preview = await client.call(pb.PreviewPlanRequest(team="team", goal=BOTH))
        run = await client.run("team", "translate this poem into French")
    assert [each.assignee for each in preview.tasks] == ["weather", "trains"]
    assert calls == []
    assert (state(run), run.error.code) == ("failed", "NO_MATCHING_SKILL")
    assert "The next train to a city." in run.report.markdown


async def test_files_and_state_pass_through_the_supervisor_and_are_deleted_with_the_run(mesh):
    worker = Worker("shouter")

    @worker.skill
    async def shout(ctx: Context) -> Number:
        file = await ctx.file("note")
        await ctx.save("loud.txt", file.content.upper())
        return Number(value=await ctx.state.update("count", lambda count: count + 1, 0))

    content, user = uuid.uuid4().hex.encode() * 100_000, uuid.uuid4().hex
    options = {"plan": [task("a", "shouter.shout")], "files": {"note": content}}
    async with mesh.team(worker) as client:
        runs = await asyncio.gather(
            *(client.run("team", "go", user=user, **options) for _ in "abc")
        )
        other = await client.run("team", "go", user=f"not {user}", **options)
        assert sorted([(await client.data(run.tasks[0]))["value"] for run in runs]) == [1, 2, 3]
        assert await client.data(other.tasks[0]) == {"value": 1}

        loud = other.tasks[0].result.artifacts[0]
        for run in runs:
            await client.call(pb.DeleteRunRequest(request_id=run.request_id))
        assert await client.download(loud) == content.upper()
        await client.call(pb.DeleteRunRequest(request_id=other.request_id))
        with pytest.raises(CardmeshError, match="no file has the digest"):
            await client.download(loud)
        with pytest.raises(CardmeshError, match="there is no run"):
            await client.get(other.request_id)


async def test_runs_are_listed_newest_first_in_pages(mesh):
    labels = {"batch": uuid.uuid4().hex}
    async with mesh.team(counter([])) as client:
        made = [await client.run("team", "count", plan=ONE, labels=labels) for _ in range(3)]
        await client.run("team", "count", plan=ONE)
        first = await client.call(pb.ListRunsRequest(labels=labels, page_size=2))
        second = await client.call(
            pb.ListRunsRequest(labels=labels, page_size=2, page_token=first.next_page_token)
        )
        failed = await client.call(pb.ListRunsRequest(labels=labels, states=[pb.RUN_STATE_FAILED]))
    listed = [run.request_id for run in (*first.runs, *second.runs)]
    assert listed == [run.request_id for run in reversed(made)]
    assert (second.next_page_token, list(failed.runs)) == ("", [])


class Trip(BaseModel):
    degrees: int
    platform: int


async def test_a_team_with_schemas_checks_its_input_and_returns_checked_output(mesh):
    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    settings = {
        "input_schema": city,
        "output_schema": Trip.model_json_schema(),
        "skip_report": True,
    }
    async with mesh.team(*travel([]), **settings) as client:
        whole = await client.run("team", BOTH, input={"city": "Bergen"})
        partial = await client.run("team", WEATHER, input={"city": "Bergen"})
        with pytest.raises(CardmeshError, match="'city' is a required property"):
            await client.run("team", BOTH)
    assert Trip.model_validate_json(whole.output_json) == Trip(degrees=11, platform=4)
    assert whole.report.markdown == ""
    assert (state(partial), partial.error.code, partial.output_json) == (
        "failed",
        "INVALID_OUTPUT",
        "",
    )


async def test_the_blocking_client_does_the_same(mesh):
    def use():
        with Client(mesh.supervisor.address) as client:
            run = client.run("team", "what is the weather")
            run = client.resume(run.request_id, answer="Bergen")
            return client.data(run.tasks[0]), list(client.watch(run.request_id))[-1].state

    async with mesh.team(*travel([])):
        assert await asyncio.to_thread(use) == ({"degrees": 11}, pb.RUN_STATE_SUCCEEDED)
