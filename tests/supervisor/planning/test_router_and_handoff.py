"""The two strategies that talk, and the conversations that they hold."""

import asyncio
import uuid

import pytest
from pydantic import BaseModel

from cardmesh import CardmeshError, Context, Decline, Fail, Invalid, Period, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, states, task
from tests.supervisor.workers import BOTH, TRAINS, WEATHER, Forecast, Number, counter, travel


def route(*skills):
    return Reply(tasks=[(skill, {}) for skill in skills])


def refuser(name, calls, error=Decline, example="sort out my parcel"):
    worker = Worker(name)

    @worker.skill(examples=[example])
    async def help_out() -> Forecast:
        calls.append(name)
        raise error("that is for another desk")

    return worker


def talking(mesh, strategy, model, *workers, **settings):
    return mesh.team(*workers, strategy=strategy, models={"router": model.settings}, **settings)


def conversation(client, user="kim", name=None):
    name = name or uuid.uuid4().hex
    return lambda goal, **more: client.run("team", goal, conversation_id=name, user=user, **more)


async def test_the_router_picks_every_specialist_in_one_call(mesh):
    with ScriptedModel(route("weather.forecast", "trains.departure")) as model:
        async with talking(mesh, "router", model, *travel([])) as client:
            run = await client.run("team", BOTH)
    assert (state(run), run.usage.model_calls) == ("succeeded", 1)
    first, second = run.tasks
    assert second.start_time.ToMicroseconds() < first.finish_time.ToMicroseconds()


async def test_a_confident_match_can_skip_the_routers_call(mesh):
    with ScriptedModel() as model:
        async with talking(mesh, "router", model, *travel([]), trust_matcher=True) as client:
            run = await client.run("team", WEATHER)
    assert (state(run), run.decisions[0].maker) == ("succeeded", pb.MAKER_MATCHER)


async def test_when_one_specialist_fails_the_answer_uses_the_others_and_says_so(mesh):
    class Outlook(BaseModel):
        forecast: Forecast | None = None

    adviser = Worker("adviser")

    @adviser.skill(examples=["how many layers should I wear"])
    async def layers(outlook: Outlook) -> Number:
        return Number(value=33 if outlook.forecast is None else 1)

    async with mesh.team(refuser("sky", [], Fail, WEATHER), adviser, strategy="router") as client:
        run = await client.run("team", f"{WEATHER}, and how many layers should I wear")
    assert (state(run), states(run)) == ("degraded", {"t1": "failed", "t2": "succeeded"})
    assert all(words in run.report.markdown for words in ("33", "that is for another desk"))


async def test_the_router_picks_again_when_a_specialist_declines(mesh):
    with ScriptedModel(route("desk.help_out"), route("weather.forecast")) as model:
        async with talking(mesh, "router", model, refuser("desk", []), *travel([])) as client:
            run = await client.run("team", "tell me about Oslo")
    assert (state(run), [each.replaced for each in run.tasks]) == ("succeeded", [True, False])


async def test_specialists_that_keep_passing_a_request_on_stop_at_the_hop_limit(mesh):
    calls = []
    desks = [refuser(name, calls) for name in ("ping", "pong", "pang")]
    script = [route(f"{name}.help_out") for name in ("ping", "ping", "pong")]
    with ScriptedModel(*script) as model:
        async with talking(mesh, "handoff", model, *desks, max_hops=2) as client:
            run = await client.run("team", "sort out my parcel")
    assert (state(run), calls) == ("degraded", ["ping", "pong"])
    assert run.decisions[-1].reason == "the limit of 2 hops was reached"
    assert "Nobody on this team can take that request." in run.report.markdown


async def test_with_no_model_small_talk_gets_the_teams_greeting(mesh):
    greeting = {"en": "Ask me about your trip.", "zh": "请问您的行程。"}
    async with mesh.team(*travel([]), strategy="handoff", greeting=greeting) as client:
        run = await client.run("team", "你好")
    assert (state(run), run.report.markdown) == ("succeeded", "请问您的行程。\n")


@pytest.mark.parametrize(
    ("policy", "ending"), [("degrade", "degraded"), ("escalate", "needs-human")]
)
async def test_a_team_chooses_what_becomes_of_a_result_that_stays_invalid(mesh, policy, ending):
    worker = Worker("seer")

    def never(_):
        raise Invalid("that is made up")

    @worker.skill(examples=["pick a number"], validator=never, fallback=lambda: Number(value=5))
    async def guess() -> Number:
        return Number(value=666)

    async with mesh.team(worker, strategy="handoff", on_invalid=policy) as client:
        run = await client.run("team", "pick a number")
    assert state(run) == ending
    assert "666" not in run.report.markdown


async def test_a_message_that_answers_takes_over_the_results_and_closes_the_earlier_run(mesh):
    calls = []
    worker = Worker("clock")

    @worker.skill(examples=["what year is it"])
    async def year() -> Number:
        calls.append("year")
        return Number(value=2026)

    async with mesh.team(worker, *travel(calls), strategy="router") as client:
        say = conversation(client)
        asked = await say("what year is it, and what is the weather")
        answered = await say("奥斯陆")
        closed = await client.get(asked.request_id)
    assert (state(asked), state(answered), state(closed)) == ("waiting", "succeeded", "cancelled")
    assert (answered.inherits_from, answered.language) == (asked.request_id, "en")
    assert calls == ["year", "weather 奥斯陆"]


async def test_a_new_request_is_not_taken_for_an_answer(mesh):
    async with mesh.team(*travel([]), strategy="router") as client:
        say = conversation(client)
        asked = await say("what is the weather")
        other = await say(TRAINS)
        assert state(await client.get(asked.request_id)) == "waiting"
    assert [each.assignee for each in other.tasks] == ["trains"]


async def test_a_message_never_grants_an_approval(mesh):
    calls = []
    async with mesh.team(counter(calls, approval=True), strategy="handoff") as client:
        say = conversation(client)
        held = await say("count", plan=[task("a", "counter.slow", input={"value": 1})])
        await say("yes, approved")
        assert (state(await client.get(held.request_id)), calls) == ("waiting", [])


async def test_a_follow_up_varies_the_last_request(mesh):
    class Query(BaseModel):
        city: str
        period: Period

    worker, asked = Worker("rain"), []

    @worker.skill(
        examples=["how much rain fell in Oslo this week"], names={"city": ["Oslo", "Bergen"]}
    )
    async def rainfall(query: Query) -> Number:
        asked.append(f"{query.city} {query.period.start}")
        return Number(value=1)

    async with mesh.team(worker, *travel([]), strategy="router") as client:
        say = conversation(client)
        for goal in ("how much rain fell in Bergen this month", "And last month?", "And Oslo?"):
            assert state(await say(goal, today="2026-05-20")) == "succeeded"
    assert asked == ["Bergen 2026-05-01", "Bergen 2026-04-01", "Oslo 2026-04-01"]


async def test_memory_is_one_users_own_and_goes_with_the_conversation(mesh):
    name = uuid.uuid4().hex
    async with mesh.team(*travel([]), strategy="router") as client:
        kim, lee = conversation(client, "kim", name), conversation(client, "lee", name)
        first = await kim("what is the weather in Bergen")
        assert state(await kim("what is the weather")) == "succeeded"
        assert state(await lee("what is the weather")) == "waiting"

        deleted = await client.call(pb.DeleteConversationRequest(conversation_id=name, user="kim"))
        assert deleted.deleted_runs == 2
        assert state(await kim("what is the weather")) == "waiting"
        with pytest.raises(CardmeshError, match="there is no run"):
            await client.get(first.request_id)


async def test_feedback_reaches_its_users_later_reports_until_it_is_removed(mesh):
    user = uuid.uuid4().hex
    with ScriptedModel(then="done") as model:
        async with mesh.team(*travel([]), models={"reporter": model.settings}) as client:

            async def heeded(who):
                await client.run("team", WEATHER, user=who)
                return "like a pirate" in str(model.requests[-1])

            run = await client.run("team", WEATHER, user=user)
            await client.call(
                pb.CreateFeedbackRequest(request_id=run.request_id, text="like a pirate")
            )
            assert (await heeded(user), await heeded("another")) == (True, False)
            [entry] = (await client.call(pb.ListFeedbackRequest(user=user))).feedback
            await client.call(pb.DeleteFeedbackRequest(feedback_id=entry.feedback_id))
            assert not await heeded(user)


async def test_a_request_that_fits_no_skill_goes_to_the_teams_catch_all(mesh):
    worker = Worker("desk")

    @worker.skill
    async def listen(ctx: Context) -> Number:
        if "!" not in ctx.goal:
            raise Decline("nothing urgent")
        return Number(value=112)

    settings = {"strategy": "router", "otherwise": "desk.listen", "greeting": "Ask away."}
    async with mesh.team(worker, *travel([]), **settings) as client:
        urgent, hello = await client.run("team", "fire!"), await client.run("team", "hello")
    assert "112" in urgent.report.markdown
    assert (state(hello), hello.report.markdown) == ("succeeded", "Ask away.\n")
    assert not hello.tasks

    with ScriptedModel(then="How nice.") as model:
        async with talking(
            mesh, "handoff", model, worker, *travel([]), otherwise="desk.listen"
        ) as client:
            urgent, hello = await client.run("team", "fire!"), await client.run("team", "hello")
    assert "112" in urgent.report.markdown and "nice" not in urgent.report.markdown
    assert hello.report.markdown == "How nice.\n"


async def test_two_answers_to_one_question_take_the_run_over_once(mesh):
    calls = []
    async with mesh.team(*travel(calls), strategy="router") as client:
        say = conversation(client)
        await say("what is the weather")
        runs = await asyncio.gather(say("奥斯陆"), say("奥斯陆"), say("奥斯陆"))
    assert sum(bool(run.inherits_from) for run in runs) == 1


async def test_small_talk_neither_answers_a_question_nor_closes_it(mesh):
    calls = []
    async with mesh.team(*travel(calls), strategy="handoff") as client:
        say = conversation(client)
        asked = await say("what is the weather")
        for aside in ("never mind", "who painted the Mona Lisa?"):
            assert not (await say(aside)).inherits_from
        assert (await say("奥斯陆")).inherits_from == asked.request_id
        assert not (await say("thanks, see you tomorrow")).tasks
    assert calls == ["weather 奥斯陆"]


async def test_a_refused_file_is_not_carried_into_later_turns(mesh, tmp_path):
    worker = Worker("scanner")

    @worker.skill(examples=["count my pages"])
    async def count(ctx: Context) -> Number:
        files = await ctx.files("pages")
        for file in (file for file in files if not file.content):
            raise Fail(f"{file.name} is empty")
        return Number(value=len(files))

    pages = [tmp_path / "old_page.txt", tmp_path / "page.txt"]
    pages[0].touch()
    pages[1].write_text("text")
    async with mesh.team(worker, strategy="router") as client:
        say = conversation(client)
        failed = await say("count my pages", files={"pages": pages})
        later = await say("count my pages")
    assert (state(failed), later.tasks[0].result.data_json) == ("failed", '{"value":1}')
