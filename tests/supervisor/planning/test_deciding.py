"""What a model decides is what runs, under every strategy and in both forms of asking."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from cardmesh import CardmeshError, Context, Mark, Period, Worker
from cardmesh.plans import plan_from, plan_of
from cardmesh.schema.validation import problems
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, task
from tests.supervisor.workers import BOTH, WEATHER, Number, counter, travel

STRATEGIES = ["plan", "router", "handoff", "loop"]
FEBRUARY = {"start": "2026-02-01", "end": "2026-02-28"}
MARCH = {"start": "2026-03-01", "end": "2026-03-31"}
DONE = Reply(tasks=[])


class Search(BaseModel):
    max_items: int = Field(100, ge=1, description="The most items that an order may hold.")
    rate: float | None = None
    period: Period | None = None


class Orders(BaseModel):
    order_ids: list[int]
    internal: Annotated[str, Mark(hidden=True)] = "for tasks only"


class Refund(BaseModel):
    order_id: int
    amount: int = 0


def shop(calls, **options):
    worker = Worker("shop")

    @worker.skill(examples=["list my orders"])
    async def search(given: Search) -> Orders:
        calls.append(given.model_dump(mode="json", exclude_unset=True))
        return Orders(order_ids=list(range(40211, 40241)))

    @worker.skill(examples=["refund order 20417"], side_effects=True, **options)
    async def refund(given: Refund) -> Number:
        calls.append(given.model_dump(exclude_unset=True))
        return Number(value=given.amount)

    return worker


def bank():
    class Payee(BaseModel):
        account: Annotated[str, Mark(verbatim=True)]

    worker = Worker("bank")

    @worker.skill
    async def look_up(payee: Payee) -> Payee:
        return payee

    return worker


def deciding(mesh, model, *workers, native=True, context=None, **settings):
    own = model.settings | {"calls_tools": native, "context_tokens": context}
    return mesh.team(*workers, models={"planner": own, "router": own}, **settings)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("strategy", STRATEGIES)
async def test_the_models_calls_reach_the_skills_exactly(mesh, strategy, native):
    cases = {
        "orders with under 8 items": [{"max_items": 7}],
        "at 4% a year": [{"rate": 0.04}],
        "compare February with March": [{"period": FEBRUARY}, {"period": MARCH}],
        "forget the 8 items of last March, and search twice": [{}, {}],
    }
    for goal, inputs in cases.items():
        calls, script = [], [Reply(tasks=[("shop.search", values) for values in inputs])]
        with ScriptedModel(*script, *[DONE] * (strategy == "loop")) as model:
            async with deciding(
                mesh, model, shop(calls), strategy=strategy, native=native
            ) as client:
                run = await client.run("team", goal)
        assert (state(run), sorted(calls, key=str)) == ("succeeded", inputs)


async def test_no_skill_is_added_for_the_wording_of_the_request(mesh):
    calls = []
    with ScriptedModel(Reply(tasks=[("trains.departure", {"city": "Bergen"})])) as model:
        async with deciding(mesh, model, *travel(calls)) as client:
            run = await client.run("team", BOTH)
    assert (state(run), calls) == ("succeeded", ["trains Bergen"])


@pytest.mark.parametrize("native", [True, False])
async def test_the_model_sees_the_date_the_schemas_and_the_conversation(mesh, native):
    calls, said = [], {"conversation_id": uuid.uuid4().hex, "timezone": "Asia/Tokyo"}
    script = Reply(tasks=[("shop.search", {})]), Reply(tasks=[("shop.refund", {"order_id": 40240})])
    with ScriptedModel(*script) as model:
        async with deciding(mesh, model, shop(calls), native=native) as client:
            await client.run("team", "list my orders", **said)
            await client.run("team", "refund that last one", today="2026-03-02", **said)
    assert calls[-1] == {"order_id": 40240}
    prompt = str(model.requests[1])
    for told in ("Monday, 2026-03-02", "Asia/Tokyo", "The most items that", "minimum", "40240"):
        assert told in prompt
    assert "for tasks only" not in prompt


async def test_the_model_sees_a_question_that_is_still_open(mesh):
    said = {"conversation_id": uuid.uuid4().hex}
    script = Reply(tasks=[("weather.forecast", {})]), Reply("Sorry.", tasks=[])
    with ScriptedModel(*script) as model:
        async with deciding(mesh, model, *travel([])) as client:
            asked = await client.run("team", "will it rain", **said)
            await client.run("team", "why do you need my address?", **said)
    earlier = [message["content"] for message in model.requests[1]["messages"][1:3]]
    assert earlier == ["will it rain", asked.waits[0].question.text]


async def test_today_is_the_date_in_the_users_time_zone(mesh):
    worker = Worker("clock")

    @worker.skill
    async def today(ctx: Context) -> Number:
        return Number(value=ctx.today.toordinal())

    async with mesh.team(worker) as client:
        for zone, hours in (("Pacific/Kiritimati", 14), ("Etc/GMT+12", -12)):
            before = datetime.now(UTC)
            run = await client.run("team", "", plan=[task("a", "clock.today")], timezone=zone)
            days = {(at + timedelta(hours=hours)).toordinal() for at in (before, datetime.now(UTC))}
            assert (await client.data(run.tasks[0]))["value"] in days
        for zone in ("Mars/Olympus", "../etc/passwd", "Europe"):
            with pytest.raises(CardmeshError, match="give an IANA name"):
                await client.run("team", "now", timezone=zone)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("strategy", STRATEGIES)
async def test_the_model_may_answer_by_itself(mesh, strategy, native):
    answer = "It is **2 March 2026**, and 35 degrees in Oslo."
    with ScriptedModel(Reply(answer, tasks=[])) as model:
        async with deciding(mesh, model, *travel([]), strategy=strategy, native=native) as client:
            run = await client.run("team", f"what is today's date, and {WEATHER}?")
    assert (state(run), run.report.markdown, len(run.tasks)) == ("succeeded", f"{answer}\n", 0)


@pytest.mark.parametrize("strategy", STRATEGIES)
async def test_the_model_may_ask_and_then_hears_the_answer(mesh, strategy):
    calls = []
    script = [
        Reply(tool_calls=[("ask_user", {"question": "Trains or weather?"})]),
        Reply(tasks=[("trains.departure", {"city": "Oslo"})]),
    ]
    with ScriptedModel(*script, *[DONE] * (strategy == "loop")) as model:
        async with deciding(mesh, model, *travel(calls), strategy=strategy) as client:
            run = await client.run("team", "Oslo?")
            assert run.waits[0].question.text == "Trains or weather?"
            run = await client.resume(run.request_id, answer="the first")
    assert (state(run), calls) == ("succeeded", ["trains Oslo"])
    assert model.requests[1]["messages"][-1] == {"role": "user", "content": "the first"}


async def test_a_model_that_answers_in_json_asks_by_a_task(mesh):
    ask = {"skill": "ask_user", "input": {"question": "Which city?"}}
    with ScriptedModel(json.dumps({"tasks": [ask]})) as model:
        async with deciding(mesh, model, *travel([]), native=False) as client:
            run = await client.run("team", "The weather, please")
    assert [wait.question.text for wait in run.waits] == ["Which city?"]
    form = model.requests[0]["response_format"]["json_schema"]["schema"]
    assert form["properties"].keys() == {"tasks", "answer"}


async def test_a_part_that_the_model_cannot_do_is_named(mesh):
    gap = [("cannot_do", {"part": "book a hotel"})]
    script = Reply(tasks=[("weather.forecast", {"city": "Oslo"})], tool_calls=gap)
    with ScriptedModel(script, Reply(tool_calls=gap)) as model:
        async with deciding(mesh, model, *travel([])) as client:
            partly = await client.run("team", f"{WEATHER}, and book a hotel")
            wholly = await client.run("team", "book a hotel")
    assert (state(partly), "book a hotel" in partly.report.markdown) == ("degraded", True)
    assert (state(wholly), wholly.error.code) == ("failed", "NO_MATCHING_SKILL")


async def test_input_that_breaks_the_schema_goes_back_and_then_to_the_user(mesh):
    calls = []
    with ScriptedModel(then=Reply(tasks=[("shop.search", {"max_items": 0, "colour": 1})])) as model:
        async with deciding(mesh, model, shop(calls)) as client:
            run = await client.run("team", "list my orders of 8 items")
    refusal = model.requests[1]["messages"][-1]["content"]
    assert "max_items: 0 is less than the minimum of 1" in refusal
    assert "there is no input 'colour'" in refusal
    assert (state(run), len(model.requests), calls) == ("waiting", 3, [])
    assert "max_items" in run.waits[0].question.text


async def test_a_verbatim_value_goes_back_unless_the_user_gave_it(mesh):
    worker = bank()
    script = [Reply(tasks=[("bank.look_up", {"account": each})]) for each in ("NO-93", "NO-39")]
    with ScriptedModel(*script) as model:
        async with deciding(mesh, model, worker) as client:
            run = await client.run("team", "who has NO-39?")
    assert run.tasks[0].result.data_json == '{"account":"NO-39"}'
    assert "the user's own words" in run.decisions[0].rejections[0]


async def test_a_verbatim_value_that_stays_invented_is_asked_for(mesh):
    worker = bank()
    with ScriptedModel(then=Reply(tasks=[("bank.look_up", {"account": "NO-93"})])) as model:
        async with deciding(mesh, model, worker) as client:
            run = await client.run("team", "whose account is it?")
    assert run.waits[0].question.field == "account"
    assert "were left out" in run.notices[0]


async def test_a_plan_passes_a_part_of_one_result_to_the_next_task(mesh):
    calls = []
    tasks = [
        {"id": "pay", "skill": "shop__refund", "input_from": {"order_id": "find/order_ids/0"}},
        {"id": "find", "skill": "shop__search", "input": {"max_items": 1}},
    ]
    with ScriptedModel(Reply(tool_calls=[("plan", {"tasks": tasks})])) as model:
        async with deciding(mesh, model, shop(calls)) as client:
            await client.run("team", "refund my first order")
    assert calls == [{"max_items": 1}, {"order_id": 40211}]


async def test_skills_are_shortlisted_only_if_they_do_not_fit_and_the_rest_can_be_had(mesh):
    crowd = Worker("crowd")
    for number in range(60):

        @crowd.skill(name=f"ledger_{number}", description=f"Keeps ledger {number}. " * 9)
        async def keep() -> Number:
            return Number(value=0)

    def offered(request):
        return {tool["function"]["name"] for tool in request["tools"]}

    last = Reply(tasks=[("crowd.ledger_59", {})])
    more = Reply(tool_calls=[("show_skills", {"search": "crowd.ledger_59"})])
    with ScriptedModel(last, more, last) as model:
        for context in (32768, 3072):
            async with deciding(mesh, model, crowd, *travel([]), context=context) as client:
                run = await client.run("team", WEATHER)
                assert (state(run), list(run.decisions[0].rejections)) == ("succeeded", [])
    roomy, short, searched = map(offered, model.requests)
    assert len(roomy) > 62 and "show_skills" not in roomy
    assert "weather__forecast" in short and "crowd__ledger_59" in searched - short


async def test_skills_whose_names_no_provider_allows_are_still_told_apart(mesh):
    worker, calls = Worker("工具"), []
    names = ["查询", "删除", "a.b", "a_b", "x" * 70]
    for name in names:

        @worker.skill(name=name)
        async def note(ctx: Context) -> Number:
            calls.append(ctx.task_id)
            return Number(value=0)

    with ScriptedModel(Reply(tasks=[(f"工具.{name}", {}) for name in names])) as model:
        async with deciding(mesh, model, worker) as client:
            run = await client.run("team", "all of them")
    assert [each.skill for each in run.tasks] == names
    for tool in model.requests[0]["tools"]:
        assert re.fullmatch(r"[A-Za-z]\w{0,63}", tool["function"]["name"], re.ASCII)


@pytest.mark.parametrize("strategy", STRATEGIES)
async def test_a_team_whose_only_skill_is_an_agent_makes_no_deciding_call(mesh, strategy):
    from langchain.agents import create_agent

    worker = Worker("helper")
    worker.agent(lambda model: create_agent(model, []))
    with ScriptedModel("Hello!") as model:
        settings = {"strategy": strategy, "models": {"default": model.settings}}
        async with mesh.team(worker, skip_report=True, **settings) as client:
            run = await client.run("team", "zxqv")
    assert (state(run), run.tasks[0].result.data_json) == ("succeeded", '{"text":"Hello!"}')


@pytest.mark.parametrize("options", [{}, {"reader": lambda _: {"order_id": 1, "amount": 500}}])
@pytest.mark.parametrize("edit", [{"order_id": 7, "amount": 5}, {"order_id": 7}])
async def test_what_a_person_edits_is_what_runs(mesh, options, edit):
    calls, given = [], {"amount": 500} if "amount" in edit else {}
    with ScriptedModel(Reply(tasks=[("shop.refund", {"order_id": 7, "amount": 500})])) as model:
        async with deciding(mesh, model, shop(calls, **options), approve_plan=True) as client:
            run = await client.run("team", "refund order 7, amount 500", input=given)
            plan = plan_from(plan_of(run))
            plan["plan"][0] |= {"input": edit, "description": "Refund the amount 500"}
            await client.resume(run.request_id, plan=plan)
    assert calls == [edit]


async def test_a_value_that_a_model_fills_in_after_approval_is_approved_too(mesh):
    calls = []
    with ScriptedModel(Reply(tasks=[("shop.refund", {})]), {"order_id": 99}) as model:
        settings = {"models": {"default": model.settings}, "skip_report": True}
        async with mesh.team(shop(calls), approve_plan=True, **settings) as client:
            run = await client.run("team", "refund my order")
            run = await client.resume(run.request_id, approve=True)
            assert (run.waits[0].input_json, calls) == ('{"order_id":99}', [])
            await client.resume(run.request_id, approve=True)
    assert calls == [{"order_id": 99}]


async def test_a_plan_is_shown_for_approval_with_the_callers_values(mesh):
    calls, plan = [], [task("a", "shop.refund", input={"order_id": 7, "amount": 5})]
    async with mesh.team(shop(calls), approve_plan=True) as client:
        run = await client.run("team", "", plan=plan, input={"amount": 500})
        assert run.tasks[0].plan.input_json == '{"order_id":7,"amount":500}'
        await client.resume(run.request_id, approve=True)
    assert calls == [{"order_id": 7, "amount": 500}]


@pytest.mark.parametrize(("wanted", "ending"), [([4, 4, 4], "degraded"), ([0, 0, 4], "succeeded")])
async def test_parallel_tasks_share_the_runs_budget(mesh, wanted, ending):
    worker = Worker("poet")

    @worker.skill
    async def verses(count: Number, ctx: Context) -> Number:
        for _ in range(count.value):
            await ctx.model.ask("a verse")
        return count

    plan = [task(f"v{n}", "poet.verses", input={"value": each}) for n, each in enumerate(wanted)]
    plan.append(task("idle", "poet.verses", input={"value": 0}))
    with ScriptedModel(then="roses") as model:
        settings = {"strategy": "router", "models": {"worker": model.settings}}
        async with mesh.team(worker, **settings) as client:
            run = await client.run("team", "", plan=plan, max_model_calls=6)
    assert state(run) == ending
    assert len(model.requests) == run.usage.model_calls <= 6
    assert {each.result.error.code for each in run.tasks} <= {"", "BUDGET_EXHAUSTED"}


@pytest.mark.parametrize("text", ['{"name": "shop__halve"}', "First I will call shop__halve."])
async def test_a_call_written_as_text_is_no_answer_and_is_asked_for_again_as_json(mesh, text):
    worker = Worker("shop")

    @worker.skill
    def halve(number: Number) -> float:
        return number.value / 2

    with ScriptedModel(text, Reply(tasks=[("shop.halve", {"value": 8})])) as model:
        async with mesh.team(worker, models={"planner": model.settings}, strategy="plan") as client:
            run = await client.run("team", "Half of eight")
            assert await client.data(run.tasks[0]) == 4
    assert ["tools" in request for request in model.requests] == [True, False]


async def test_a_decision_in_json_is_held_to_each_skills_own_input(mesh):
    with ScriptedModel(Reply(tasks=[("counter.add_one", {"value": 1})])) as model:
        planner = model.settings | {"calls_tools": False}
        async with mesh.team(counter([]), models={"planner": planner}) as client:
            assert state(await client.run("team", "Add one to 1")) == "succeeded"
    form = model.requests[0]["response_format"]["json_schema"]["schema"]

    def allows(**values):
        return not problems({"tasks": [{"skill": "counter.add_one", "input": values}]}, form)

    assert (allows(value=1), allows(value="one"), allows(period=1)) == (True, False, False)
