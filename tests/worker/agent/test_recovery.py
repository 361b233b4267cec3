"""Agents and steps that are cut off, and what must not run twice."""

import asyncio
import json
import time
from functools import partial

import pytest
from langchain.agents import create_agent

from cardmesh import Context, Invalid, Retry, Worker
from cardmesh import v1 as pb
from cardmesh.testing import LocalWorker, Reply, ScriptedModel
from cardmesh.worker.runner import Runner
from tests.mesh import Mesh, state, task, until

from .bank import Bank, call, said, talking, worker_of

BALANCE, PAY = call("balance", account="A1"), call("pay", to="Ann", amount=50)


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    with Mesh(tmp_path_factory.mktemp("fragile")) as running:
        yield running


async def cut_off_while_paying(mesh, client, bank):
    bank.hangs = True
    run = await client.run("team", "Pay Ann", wait=False)
    await until(lambda: len(bank.calls) == 2)
    await mesh.supervisor.crash_and_restart()
    return await client.get(run.request_id, wait=True)


async def test_an_agent_goes_on_from_its_last_step(fragile):
    bank = Bank()
    async with talking(fragile, bank.agent, BALANCE, PAY, "Paid.") as client:
        run = await cut_off_while_paying(fragile, client, bank)
    assert run.report.markdown == "Paid."
    assert [each[0] for each in bank.calls] == ["balance", "pay", "pay"]


async def test_a_side_effect_in_flight_goes_to_a_person_who_sees_the_call(fragile):
    bank = Bank()
    async with talking(fragile, bank.agent, BALANCE, PAY, "Paid.", side_effects=True) as client:
        run = await cut_off_while_paying(fragile, client, bank)
        [wait] = run.waits
        assert (wait.kind, wait.tool) == (pb.WAIT_KIND_UNCLEAR_OUTCOME, "pay")
        assert json.loads(wait.input_json) == {"to": "Ann", "amount": 50}
        run = await client.resume(run.request_id, result={"receipt": 7})
    assert (run.report.markdown, len(bank.calls)) == ("Paid.", 2)
    assert json.loads(said(client.model.requests[-1])[-1]) == {"receipt": 7}


async def test_a_message_that_closes_an_unclear_call_is_told_that_it_may_have_run(mesh):
    def pay(to: str, amount: int) -> str:
        """Pays."""
        raise ConnectionError("the line dropped")

    agent = partial(create_agent, tools=[pay])
    async with talking(mesh, agent, PAY, "I am not sure.", side_effects=True) as client:
        unclear = await client.run("team", "Pay Ann", conversation_id="unclear")
        run = await client.run("team", "Did it work?", conversation_id="unclear")
    assert unclear.waits[0].tool == "pay" and "pay may or may not" in run.notices[1]
    assert "may or may not" in said(client.model.requests[1])[2]


async def test_a_plain_skills_steps_run_once_and_an_unclear_one_is_asked_about(mesh):
    worker, calls = Worker("shop"), []

    def reserve() -> int:
        calls.append("reserve")
        return 7

    async def charge() -> str:
        calls.append("charge")
        if calls.count("charge") == 1:
            raise ConnectionError("the line dropped")
        return "charged"

    @worker.skill(side_effects=True)
    async def buy(ctx: Context) -> dict:
        """Buys."""
        seat = await ctx.step("reserve", reserve)
        if ctx.attempt == 1:
            raise Retry("not yet")
        return {"seat": seat, "paid": await ctx.step("charge", charge)}

    async with mesh.team(worker) as client:
        run = await client.run("team", plan=[task("t", "shop.buy")])
        assert [(w.kind, w.tool) for w in run.waits] == [(pb.WAIT_KIND_UNCLEAR_OUTCOME, "charge")]
        run = await client.resume(run.request_id, approve=True)
        assert await client.data(run.tasks[0]) == {"seat": 7, "paid": "charged"}
    assert (state(run), calls) == ("succeeded", ["reserve", "charge", "charge"])


def test_a_failed_check_does_not_run_tools_again():
    def polite(output):
        if "please" not in output["text"]:
            raise Invalid("say please")

    bank = Bank()
    with ScriptedModel(PAY, "Paid.", PAY, "Paid, please.") as model:
        outcome = LocalWorker(worker_of(bank.agent, model, validator=polite)).call(goal="Pay Ann")
    assert (outcome.data, len(bank.calls)) == ({"text": "Paid, please."}, 1)


def test_an_agent_falls_back_to_the_next_model_in_the_middle_of_a_turn():
    bank = Bank()
    with (
        ScriptedModel(PAY, then=Reply("down", status=503)) as first,
        ScriptedModel("Paid.") as second,
    ):
        settings = first.settings | {"fallback": second.settings}
        outcome = LocalWorker(worker_of(bank.agent, first), model=settings).call(goal="Pay Ann")
    assert (outcome.data, len(bank.calls)) == ({"text": "Paid."}, 1)


def test_the_step_limit_is_a_setting():
    with ScriptedModel(then=BALANCE) as model:
        error = LocalWorker(worker_of(Bank().agent, model, max_steps=5)).call(goal="Go").card.error
    assert "max_steps" in error.message and len(model.requests) == 3


async def test_an_agents_calls_share_its_models_limit():
    running = most = 0

    def count(_):
        nonlocal running, most
        running += 1
        most = max(most, running)
        time.sleep(0.1)
        running -= 1
        return "Hello."

    with ScriptedModel(then=count) as model:
        worker = Worker("bank", "Greets", model=model.settings | {"max_parallel": 1})
        worker.agent(Bank().agent)
        runner = Runner(worker)
        await asyncio.gather(*(runner.run(pb.TaskCard(goal="Hi"), None) for _ in range(3)))
    assert (most, len(model.requests)) == (1, 3)
