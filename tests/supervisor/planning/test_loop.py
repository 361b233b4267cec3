"""The supervisor loop, with a model that behaves and one that does not."""

import asyncio

import pytest
from pydantic import BaseModel

from cardmesh import Context, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import Mesh, state, task, until
from tests.supervisor.workers import BOTH, WEATHER, Number, counter, travel

FINISH = Reply(tasks=[])
OSLO = {"city": "Oslo"}


def pick(skill, values=OSLO):
    return Reply(tasks=[(skill, values)])


def loop(mesh, model, *workers, **settings):
    return mesh.team(*workers, strategy="loop", models={"router": model.settings}, **settings)


async def test_the_model_picks_one_task_a_round_and_sees_each_result(mesh):
    calls = []
    with ScriptedModel(pick("trains.departure"), pick("weather.forecast"), FINISH) as model:
        async with loop(mesh, model, *travel(calls), instructions="Be thrifty.") as client:
            run = await client.run("team", BOTH)
    assert (state(run), calls) == ("succeeded", ["trains Oslo", "weather Oslo"])
    assert [each.maker for each in run.decisions] == [pb.MAKER_MODEL] * 3
    system, *_, result = (message["content"] for message in model.requests[1]["messages"])
    assert "Be thrifty." in system
    assert '{"platform":4}' in result
    assert run.usage.model_calls == 3


async def test_a_finished_worker_picked_again_and_again_runs_once(mesh):
    calls = []
    with ScriptedModel(then=pick("weather.forecast")) as model:
        async with loop(mesh, model, *travel(calls)) as client:
            run = await client.run("team", WEATHER)
    assert (state(run), calls) == ("succeeded", ["weather Oslo"])
    assert "weather.forecast has already run" in run.decisions[-1].rejections[0]
    assert "17" in run.report.markdown
    assert "The matcher decided" in run.notices[0]


async def test_a_worker_that_does_not_exist_is_refused_with_the_reason(mesh):
    calls = []
    with ScriptedModel(pick("oracle.guess"), pick("weather.forecast"), FINISH) as model:
        async with loop(mesh, model, *travel(calls)) as client:
            run = await client.run("team", WEATHER)
    assert calls == ["weather Oslo"]
    assert "there is no skill 'oracle__guess'" in run.decisions[0].rejections[0]
    assert run.decisions[0].rejections[0] in model.requests[1]["messages"][-1]["content"]


async def test_a_skill_runs_again_once_something_has_changed(mesh):
    class Brief(BaseModel):
        advice: str = ""

    class Draft(BaseModel):
        text: str

    class Review(BaseModel):
        draft: Draft

    desk, seen = Worker("desk"), []

    @desk.skill
    async def write(brief: Brief) -> Draft:
        return Draft(text=f"draft {brief.advice}".strip())

    @desk.skill
    async def critique(review: Review) -> Number:
        seen.append(review.draft.text)
        return Number(value=len(seen))

    again = pick("desk.critique", {})
    script = pick("desk.write", {}), again, pick("desk.write", {"advice": "shorter"}), again, FINISH
    with ScriptedModel(*script) as model:
        async with loop(mesh, model, desk) as client:
            run = await client.run("team", "write it, and improve it")
    assert (state(run), seen) == ("succeeded", ["draft", "draft shorter"])


async def test_untidy_answers_are_repaired(mesh):
    script = (
        '<think>{Hm}</think>```json\n{"tasks": [{"skill": "weather.forecast"}],//\n}\n```',
        "I choose {'tasks': [{'skill': 'trains.departure'}]} because it is left.",
        "",
        FINISH,
    )
    with ScriptedModel(*script) as model:
        models = {"router": model.settings | {"calls_tools": False}}
        async with mesh.team(*travel([]), strategy="loop", models=models) as client:
            run = await client.run("team", BOTH)
    assert {decision.maker for decision in run.decisions} == {pb.MAKER_MODEL}
    assert [len(decision.rejections) for decision in run.decisions] == [0, 0, 1]


@pytest.mark.parametrize("answer", ["", Reply("down", status=503)])
async def test_the_matcher_takes_over_from_a_useless_model_and_says_so(mesh, answer):
    with ScriptedModel(then=answer) as model:
        async with loop(mesh, model, *travel([])) as client:
            run = await client.run("team", WEATHER)
    assert (state(run), run.decisions[0].maker) == ("succeeded", pb.MAKER_MATCHER)
    assert run.notices[0].startswith("The matcher decided, because")


async def test_a_wrong_key_is_an_error_and_not_a_fallback(mesh):
    calls = []
    with ScriptedModel(Reply("Incorrect API key: scripted", status=401)) as model:
        async with loop(mesh, model, *travel(calls)) as client:
            run = await client.run("team", WEATHER)
    assert (state(run), run.error.code, calls) == ("failed", "MODEL_REJECTED", [])
    assert "refused the API key" in run.error.message


async def test_the_loop_stops_at_max_rounds_and_reports_what_it_has(mesh):
    script = [pick("counter.add_one", {"value": value}) for value in (10, 11, 12)]
    with ScriptedModel(*script) as model:
        async with loop(mesh, model, counter([]), max_rounds=2) as client:
            run = await client.run("team", "add one to the value 10, over and over")
    assert run.decisions[-1].reason == "the limit of 2 rounds was reached"
    assert (state(run), len(run.tasks)) == ("degraded", 2)


def writer(watched=None):
    worker = Worker("writer")

    @worker.skill(examples=["write a verse"])
    async def verse(ctx: Context) -> Number:
        first = await ctx.model.ask("a verse")
        if watched is not None:
            await watched.wait()
            ctx.progress("half done")
        return Number(value=len(first + await ctx.model.ask("another")))

    return worker


async def test_a_runs_tokens_and_cost_equal_the_model_servers_count(mesh):
    with ScriptedModel(pick("writer.verse", {}), "roses", "violets", FINISH, then="done") as model:
        priced = {"default": model.settings | {"price": {"input": 2, "output": 10}}}
        async with mesh.team(writer(), strategy="loop", models=priced) as client:
            run = await client.run("team", "write a verse")
    usage = run.usage
    assert (usage.input_tokens, usage.output_tokens) == (model.input_tokens, model.output_tokens)
    assert (usage.model_calls, run.tasks[0].usage.model_calls) == (len(model.requests), 2)
    assert usage.cost_usd == pytest.approx(
        (2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6
    )
    assert "12" in run.report.markdown


@pytest.mark.parametrize(
    "budget", [{"max_model_calls": 1}, {"max_tokens": 1}, {"max_cost_usd": 1e-9}]
)
async def test_a_spent_budget_stops_model_calls_but_not_the_run(mesh, budget):
    with ScriptedModel(pick("weather.forecast")) as model:
        priced = {"default": model.settings | {"price": {"input": 1, "output": 1}}}
        async with mesh.team(*travel([]), strategy="loop", models=priced) as client:
            run = await client.run("team", BOTH, **budget)
    assert (state(run), len(run.tasks), run.usage.model_calls) == ("succeeded", 2, 1)
    assert "budget" in run.notices[0]


async def test_cancelling_drops_the_model_call_and_logs_no_context_error(tmp_path, caplog):
    stall = Reply("never", delay=120)
    with Mesh(tmp_path, env={"CARDMESH_SPANS": str(tmp_path / "spans")}) as mesh:
        for script, plan, counted in [
            ([stall], None, 0),
            (["roses", stall], [task("a", "writer.verse")], 1),
            (["roses", "violets", stall], [task("a", "writer.verse")], 2),
        ]:
            watched = asyncio.Event()
            with ScriptedModel(*script) as model:
                async with mesh.team(
                    writer(watched), strategy="loop", models={"default": model.settings}
                ) as client:
                    run = await client.run("team", "write a verse", plan=plan, wait=False)
                    # The worker's word of its first call comes before its progress.
                    async for event in client.watch(run.request_id):
                        watched.set()
                        if not plan or event.HasField("progress"):
                            break
                    await until(lambda: len(model.requests) == len(script))  # noqa: B023
                    run = await client.cancel(run.request_id)
                    assert await asyncio.to_thread(model.hung_up.wait, 60)
            assert (state(run), run.usage.model_calls) == ("cancelled", counted)
    logs = "".join(service.log.read_text() for service in mesh.services) + caplog.text
    assert "ERROR" not in logs
    assert "context" not in logs.lower()
