"""A team as a worker of another."""

import asyncio
import json

import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.testing import ScriptedModel
from tests.mesh import Mesh, state, states, task

from .shop import Shop, data, retry, teams

NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def inner(*skills, **more):
    """A team that runs these skills in order, and gives the last one's result."""
    plan = [
        task(skill, f"shop.{skill}", depends_on=skills[:at][-1:], input={})
        for at, skill in enumerate(skills)
    ]
    output = {"output_schema": NUMBER, "output_from": {"n": f"{skills[-1]}/n"}}
    return {"plan": plan, "input_schema": NUMBER, **output, **more}


def outer(of="inner", **more):
    plan = [{"task_id": "sub", "assignee": of, "input": {"n": 3}}]
    return {"plan": plan, "workers": [of], **more}


async def test_a_childs_wait_is_settled_on_its_parent_at_any_depth(mesh):
    shop, middle = Shop(), outer(output_schema=NUMBER)
    top = {"plan": [{"task_id": "mid", "assignee": "middle"}], "workers": ["middle"]}
    async with teams(mesh, shop, top=top, middle=middle, inner=inner("refund")) as client:
        run = await client.run("top", "")
        assert (state(run), json.loads(run.waits[0].input_json)) == ("waiting", {"n": 3})
        with pytest.raises(CardmeshError, match="has no input 'm'"):
            await client.resume(run.request_id, approve=True, input={"m": 4})
        run = await client.resume(run.request_id, approve=True, input={"n": 4}, decided_by="kim")
        assert (state(run), await data(client, run, "mid")) == ("succeeded", {"n": 4})
        child = await client.get(run.tasks[0].child_request_id)
        assert (child.trace_id, child.parent_request_id) == (run.trace_id, run.request_id)
        assert [r.closed_waits[0].resolution.decided_by for r in (run, child)] == ["kim", "kim"]

        await client.call(pb.DeleteRunRequest(request_id=run.request_id))
        with pytest.raises(CardmeshError, match="there is no run"):
            await client.get(child.tasks[0].child_request_id)
    assert shop.calls == [("refund", 4)]


@pytest.mark.parametrize("how", ["approved", "cancelled", "expired"])
async def test_a_waiting_parent_hears_what_becomes_of_its_child(mesh, how):
    team = inner("refund", wait_seconds=0.5 if how == "expired" else 100)
    async with teams(mesh, Shop(), outer=outer(), inner=team) as client:
        run = await client.run("outer", "")
        if how == "approved":
            await client.resume(run.tasks[0].child_request_id, approve=True)
        elif how == "cancelled":
            await client.cancel(run.tasks[0].child_request_id)
        events = [event async for event in client.watch(run.request_id)]
    assert events[-1].state == (
        pb.RUN_STATE_SUCCEEDED if how == "approved" else pb.RUN_STATE_FAILED
    )
    assert [e.wait_closed.wait_id for e in events if e.HasField("wait_closed")] == ["w1"]


async def test_a_wait_appears_while_the_rest_of_the_child_goes_on(mesh):
    shop = Shop()
    team = inner("refund")
    team["plan"].append(task("hold", "shop.hold"))
    async with teams(mesh, shop, outer=outer(), inner=team) as client:
        run = await client.run("outer", "", wait=False)
        async for event in client.watch(run.request_id):
            if event.HasField("wait_opened"):
                await client.resume(run.request_id, approve=True, wait=False)
                shop.release.set()
    assert (event.state, shop.calls) == (pb.RUN_STATE_SUCCEEDED, [("refund", 3)])


@pytest.mark.parametrize("by", ["cancel", "deadline"])
async def test_a_child_stops_with_its_parent_which_learns_what_it_spent(mesh, by):
    shop = Shop()
    async with teams(mesh, shop, outer=outer(), inner=inner("hold")) as client:
        run = await client.run("outer", "", wait=False, deadline_seconds=4 * (by == "deadline"))
        await shop.held.wait()
        await asyncio.sleep(0.2)
        run = await (client.cancel if by == "cancel" else _ended(client))(run.request_id)
        child = await client.get(run.tasks[0].child_request_id)
    assert (states(child), run.usage.input_tokens) == ({"hold": "cancelled"}, 10)
    assert run.tasks[0].result.error.code == "OUTCOME_UNKNOWN"


def _ended(client):
    return lambda request_id: client.get(request_id, wait=True)


async def test_children_share_their_parents_budget_and_are_counted_once(mesh):
    each = {"task_id": "sub", "assignee": "thinker", "for_each": "$input/ns", "skip_failed": True}
    top = {"plan": [each | {"input_from": {"n": "$item"}}], "workers": ["thinker"]}
    with ScriptedModel(then="Done.") as model:
        thinker = inner("think", models={"worker": model.settings})
        async with teams(mesh, Shop(), budgeted=top, thinker=thinker) as client:
            run = await client.run("budgeted", "", input={"ns": [1] * 6}, max_model_calls=3)
            totals = (await client.call(pb.GetUsageRequest())).teams
    assert (len(model.requests), run.usage.model_calls, state(run)) == (3, 3, "degraded")
    calls = {each.team: each.model_calls for each in totals}
    assert (calls["budgeted"], calls["thinker"]) == (3, 0)


async def test_a_retry_goes_on_inside_the_child(mesh):
    shop = Shop()
    team = inner("ship", "double")
    team["plan"][1]["input_from"] = {"n": "$input/next"}
    team["input_schema"] = {"properties": {"n": {}, "next": {"default": 5}}}
    shop.broken = {5}
    async with teams(mesh, shop, outer=outer(), inner=team) as client:
        run = await client.run("outer", "")
        assert (state(run), "5 is broken" in run.error.message) == ("failed", True)
        shop.broken = set()
        run = await retry(client, run)
    assert (state(run), shop.calls) == ("succeeded", [("ship", 3), ("double", 5)])


async def test_a_child_is_checked_first_fails_as_a_whole_and_is_handled_only_by_its_parent(mesh):
    shop = Shop()
    shop.broken = {3}
    half = {"plan": [task("a", "shop.orders"), task("b", "shop.double")], "input_schema": NUMBER}
    wrong = {"plan": [task("a", "shop.dubble")], "input_schema": NUMBER}
    tops = {f"on_{name}": outer(name, workers=[name, "shop"]) for name in ("half", "wrong")}
    for top in tops.values():
        top["plan"].append(task("z", "shop.ship", input={"n": 9}, depends_on=["sub"]))
    async with teams(mesh, shop, half=half, wrong=wrong, **tops) as client:
        with pytest.raises(CardmeshError, match=r"the team wrong is not valid.*dubble"):
            await client.run("on_wrong", "")
        run = await client.run("on_half", "")
        for request in (pb.RetryRunRequest, pb.DeleteRunRequest):
            with pytest.raises(CardmeshError, match=f"its parent, {run.request_id}"):
                await client.call(request(request_id=run.tasks[0].child_request_id))
    assert (states(run), shop.calls) == ({"sub": "failed", "z": "skipped"}, [])


async def test_a_message_answers_a_childs_question(mesh):
    shop = Shop()
    async with teams(mesh, shop, outer=outer(), inner=inner("ship", "ask")) as client:
        run = await client.run("outer", "go", conversation_id="child")
        assert run.waits[0].question.text == "How many?"
        run = await client.run("outer", "12", conversation_id="child")
        assert (await data(client, run, "sub"), shop.calls) == ({"n": 12}, [("ship", 3)])


async def test_a_team_with_no_schemas_takes_words_and_gives_its_report(mesh):
    top = {"plan": [{"task_id": "sub", "assignee": "free", "description": "double 21"}]}
    async with teams(mesh, Shop(), top=top | {"workers": ["free"]}, free={}) as client:
        run = await client.run("top", "")
        child = await client.get(run.tasks[0].child_request_id)
    assert (child.goal, "42" in child.report.markdown) == ("double 21", True)
    assert run.report.markdown == child.report.markdown


async def test_a_parent_that_fills_the_queue_leaves_room_for_its_child_and_outlives_a_kill(
    tmp_path,
):
    shop, team = Shop(), inner("ship", "hold")
    with Mesh(tmp_path, supervisor={"max_active_runs": 2, "lease_seconds": 1}) as mesh:
        async with teams(mesh, shop, outer=outer(), inner=team) as client:
            run = await client.run("outer", "", wait=False)
            await shop.held.wait()
            await mesh.supervisor.crash_and_restart()
            run = await client.get(run.request_id, wait=True)
            assert run.waits[0].kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
            run = await client.resume(run.request_id, result={"n": 8})
            assert (await data(client, run, "sub"), shop.calls) == ({"n": 8}, [("ship", 3)])
