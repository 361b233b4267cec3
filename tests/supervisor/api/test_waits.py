"""Runs that need a person: questions, approvals and unclear outcomes."""

import json

import pytest
from pydantic import BaseModel

from cardmesh import Ask, CardmeshError, Context, Fail, Worker
from cardmesh import v1 as pb
from tests.desk import Desk
from tests.mesh import state, states, task
from tests.supervisor.workers import Number, counter, travel

TWO = [
    task("a", "counter.add_one", input={"value": 1}),
    task("b", "counter.slow", depends_on=["a"]),
]


@pytest.mark.parametrize("strategy", ["loop", "plan"])
async def test_one_answer_serves_every_skill_that_asks_the_same(mesh, strategy):
    calls = []
    goal = "what is the weather in Bergn, and when is the next train to Bergn"
    async with mesh.team(*travel(calls), strategy=strategy) as client:
        run = await client.run("team", goal)
        assert state(run) == "waiting"
        assert list(run.waits[0].question.choices) == ["Bergen"]
        run = await client.resume(run.request_id, answer="Bergen", decided_by="kim")
        with pytest.raises(CardmeshError, match="has already been settled"):
            await client.resume(run.request_id, answer="Oslo", wait_id="w1")
    assert state(run) == "succeeded"
    assert sorted(calls) == ["trains Bergen", "weather Bergen"]
    assert run.closed_waits[0].resolution.decided_by == "kim"


async def test_a_plan_waits_for_approval_and_the_record_says_who_gave_it(mesh):
    calls = []
    async with mesh.team(counter(calls), approve_plan=True) as client:
        run = await client.run("team", "count", plan=TWO)
        assert (state(run), run.waits[0].kind, calls) == ("waiting", pb.WAIT_KIND_PLAN_APPROVAL, [])
        with pytest.raises(CardmeshError, match="takes one of: approve, plan, reject"):
            await client.resume(run.request_id, answer="yes")
        run = await client.resume(run.request_id, approve=True, decided_by="kim")
    resolution = run.closed_waits[0].resolution
    assert (state(run), resolution.verdict) == ("succeeded", pb.VERDICT_APPROVED)
    assert (resolution.decided_by, resolution.time.seconds > 0) == ("kim", True)


async def test_a_plan_can_be_edited_or_rejected(mesh):
    calls = []
    async with mesh.team(counter(calls)) as client:
        run = await client.run("team", "count", plan=TWO, approve_plan=True)
        with pytest.raises(CardmeshError, match="unknown skill"):
            await client.resume(run.request_id, plan=[task("a", "counter.nothing")])
        edit = [task("b", "counter.add_one", input={"value": 98})]
        edited = await client.resume(run.request_id, plan=edit)
        assert await client.data(edited.tasks[0]) == {"value": 99}

        run = await client.run("team", "count", plan=TWO, approve_plan=True)
        rejected = await client.resume(run.request_id, reject="too costly", decided_by="kim")
    assert states(edited) == {"b": "succeeded"}
    assert (state(rejected), rejected.error.message) == ("cancelled", "rejected by kim: too costly")
    assert calls == ["b"]


class Payment(BaseModel):
    amount: int
    days: int = 30


async def test_an_approval_covers_the_input_that_the_worker_read_for_itself(mesh):
    worker, paid = Worker("bank"), []

    @worker.skill(approval=True, examples=["pay an amount of 20"])
    async def pay(payment: Payment) -> Number:
        paid.append(payment)
        return Number(value=payment.amount)

    async with mesh.team(worker) as client:
        run = await client.run("team", "pay an amount of 75")
        assert (json.loads(run.waits[0].input_json), paid) == ({"amount": 75}, [])
        run = await client.resume(run.request_id, approve=True)
    assert (state(run), paid) == ("succeeded", [Payment(amount=75)])


async def test_a_wait_expires(mesh):
    calls = []
    async with mesh.team(counter(calls, approval=True), wait_seconds=0.3) as client:
        run = await client.run("team", "count", plan=TWO, wait=False)
        [_ async for _ in client.watch(run.request_id)]
        run = await client.get(run.request_id)
    assert run.closed_waits[0].resolution.verdict == pb.VERDICT_EXPIRED
    assert (state(run), run.error.code, calls) == ("needs-human", "WAIT_EXPIRED", ["a"])


async def test_a_side_effect_with_an_unclear_outcome_is_left_to_a_person(mesh):
    worker, sent = Worker("post"), []

    @worker.skill(side_effects=True)
    async def send() -> Number:
        sent.append(1)
        raise ConnectionResetError("the reply was lost")

    async with mesh.team(worker) as client:
        run = await client.run("team", "send", plan=[task("a", "post.send")])
        assert (run.waits[0].kind, len(sent)) == (pb.WAIT_KIND_UNCLEAR_OUTCOME, 1)
        run = await client.resume(run.request_id, approve=True)
        assert len(sent) == 2
        run = await client.resume(run.request_id, reject="")
        assert state(run) == "needs-human"

        run = (await client.call(pb.RetryRunRequest(request_id=run.request_id, wait=True))).run
        assert run.waits[0].kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
        with pytest.raises(CardmeshError, match="'value' is a required property"):
            await client.resume(run.request_id, result={})
        run = await client.resume(run.request_id, result={"value": 7})
    assert (state(run), run.tasks[0].result.data_json, len(sent)) == ("succeeded", '{"value":7}', 2)


async def test_nothing_changes_an_input_once_it_has_been_shown_for_approval(mesh):
    worker, paid = Worker("bank"), []

    @worker.skill(approval=True)
    async def pay(payment: Payment) -> Number:
        paid.append(payment.amount)
        return Number(value=1)

    @worker.skill
    async def quote(payment: Payment, ctx: Context) -> Number:
        if not ctx.answers:
            raise Ask("How much, really?", field="amount")
        return Number(value=payment.amount)

    plan = [task("pay", "bank.pay", input={"amount": 5000}), task("quote", "bank.quote")]
    async with mesh.team(worker) as client:
        run = await client.run("team", "settle up", plan=plan, input={"amount": 50})
        ids = {wait.task_id: wait.wait_id for wait in run.waits}
        await client.resume(run.request_id, answer="7", wait_id=ids["quote"])
        await client.resume(run.request_id, approve=True, wait_id=ids["pay"])
    assert paid == [50]


async def test_a_retrys_input_replaces_an_earlier_answer(mesh):
    worker = Worker("bank")

    @worker.skill
    async def pay(payment: Payment) -> Number:
        if payment.amount > 100:
            raise Fail("that is too much")
        return Number(value=payment.amount)

    async with mesh.team(worker) as client:
        run = await client.run("team", "settle up", plan=[task("a", "bank.pay")])
        await client.resume(run.request_id, answer="5000")
        retry = pb.RetryRunRequest(
            request_id=run.request_id, input_json='{"amount": 50}', wait=True
        )
        assert (await client.call(retry)).run.tasks[0].result.data_json == '{"value":50}'


async def test_a_rejection_needs_no_reason_and_is_told_in_the_requests_language(mesh):
    async with mesh.team(Desk().worker, approve_plan=True) as client:
        run = await client.run("team", "请记下来", plan=[task("a", "desk.quick")])
        run = await client.resume(run.request_id, reject=True, decided_by="ops")
    assert (state(run), run.error.message) == ("cancelled", "已被 ops 拒绝")


async def test_editing_one_value_of_the_matchers_plan_leaves_the_rest_to_be_read(mesh):
    bank = Worker("bank")

    @bank.skill(examples=["lend an amount of 5 for 10 days"])
    async def lend(payment: Payment) -> Payment:
        return payment

    async with mesh.team(bank, approve_plan=True) as client:
        run = await client.run("team", "lend an amount of 500 for 7 days")
        edit = [task("t1", "bank.lend", input={"amount": 5})]
        run = await client.resume(run.request_id, plan=edit)
        assert await client.data(run.tasks[0]) == {"amount": 5, "days": 7}
