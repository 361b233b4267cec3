"""An agent's questions and approvals, and messages that arrive while one is open."""

import json
from functools import partial

import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.testing import Reply
from tests.mesh import state

from .bank import Bank, call, said, talking

PAY = call("pay", to="Ann", amount=50)


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
def careful(bank):
    return partial(bank.agent, approves=True)


async def test_each_call_is_approved_edited_or_rejected_on_its_own(mesh, bank, careful):
    calls = [("pay", {"to": name, "amount": 50}) for name in ("Ann", "Bob", "Cy")]
    script = call("balance", account="A1"), Reply(tool_calls=calls), "Two were paid."
    async with talking(mesh, careful, *script) as client:
        run = await client.run("team", "Pay them")
        assert [(wait.tool, json.loads(wait.input_json)) for wait in run.waits] == calls
        responses = (
            {"approve": True},
            {"approve": True, "input": {"amount": "30"}},
            {"reject": "no"},
        )
        for wait, response in zip(run.waits, responses, strict=True):
            assert len(bank.calls) == 1
            run = await client.resume(run.request_id, wait_id=wait.wait_id, **response)
    assert (state(run), run.report.markdown) == ("succeeded", "Two were paid.")
    assert sorted(bank.calls) == [("balance", "A1"), ("pay", "Ann", 50), ("pay", "Bob", 30)]
    assert any("no" in text for text in said(client.model.requests[-1])[-3:])


@pytest.mark.parametrize("edit", [{"amout": 30}, {"amount": "thirty"}])
async def test_a_mistyped_edit_is_refused_and_the_wait_stays_open(edit, mesh, bank, careful):
    async with talking(mesh, careful, PAY) as client:
        run = await client.run("team", "Pay Ann 50")
        with pytest.raises(CardmeshError, match="amount"):
            await client.resume(run.request_id, approve=True, input=edit)
        assert (await client.get(run.request_id)).waits == run.waits and not bank.calls


@pytest.mark.parametrize("message", ["Never mind", "What is my balance?"])
async def test_a_message_that_is_no_answer_is_heard_as_a_message(message, mesh, bank):
    async with talking(mesh, bank.agent, call("order_card"), "All right.") as client:
        await client.run("team", "A card, please", conversation_id=message.split()[0])
        run = await client.run("team", message, conversation_id=message.split()[0])
    assert (run.report.markdown, said(client.model.requests[1])[-1]) == ("All right.", message)


async def test_false_reaches_an_interrupt_as_a_value(mesh, bank):
    async with talking(mesh, bank.agent, call("order_card"), "Ordered.") as client:
        run = await client.run("team", "A card, please")
        for answer in ("false", "42"):
            await client.resume(run.request_id, answer=answer)
    assert bank.calls == [("order_card", False, "42")]


async def test_a_second_interrupt_gets_its_own_answer(mesh, bank):
    async with talking(mesh, bank.agent, call("order_card"), "Ordered.") as client:
        run = await client.run("team", "A card, please", conversation_id="card")
        assert run.waits[0].question.choices == ["red", "blue"]
        run = await client.resume(run.request_id, answer="red")
        assert [wait.question.text for wait in run.waits] == ["Which name?"]
        run = await client.run("team", "Ann Lee", conversation_id="card")
    assert (run.report.markdown, bank.calls) == ("Ordered.", [("order_card", "red", "Ann Lee")])


async def test_approvals_two_agents_deep_show_the_tool_that_will_run(mesh, bank):
    down = call("ask_deputy", request="Pay"), call("ask_clerk", request="Pay")
    script = *down, PAY, call("pay", to="Bob", amount=9), "Clerk: done", "Deputy: done", "Done."
    async with talking(mesh, bank.manager, *script, side_effects=True) as client:
        run = await client.run("team", "Pay Ann and Bob")
        assert [(wait.tool, "Ann" in wait.input_json) for wait in run.waits] == [("pay", True)]
        run = await client.resume(run.request_id, approve=True, input={"amount": 30})
        assert [(wait.tool, "Bob" in wait.input_json) for wait in run.waits] == [("pay", True)]
        run = await client.resume(run.request_id, reject="not Bob")
    assert (run.report.markdown, bank.calls) == ("Done.", [("pay", "Ann", 30)])
    assert "not Bob" in said(client.model.requests[4])[-1]


async def test_a_correction_closes_the_approval_and_says_so(mesh, bank, careful):
    async with talking(mesh, careful, PAY, call("pay", to="Ann", amount=30), "Paid.") as client:
        old = await client.run("team", "Pay Ann 50", conversation_id="fix")
        new = await client.run("team", "Sorry, make that 30", conversation_id="fix")
        with pytest.raises(CardmeshError):
            await client.resume(old.request_id, approve=True)
        assert (await client.get(old.request_id)).error.code == "SUPERSEDED"
        assert old.request_id in new.notices[0]
        assert state(await client.resume(new.request_id, approve=True)) == "succeeded"
    assert bank.calls == [("pay", "Ann", 30)]
    assert "was not made" in said(client.model.requests[1])[2]


async def test_a_message_never_grants_an_approval(mesh, bank, careful):
    async with talking(mesh, careful, PAY, "Paid.", "It did.") as client:
        held = await client.run("team", "Pay Ann 50", conversation_id="yes")
        run = await client.run("team", "Yes, go ahead", conversation_id="yes")
        held = await client.get(held.request_id)
        assert "approves nothing" in run.report.markdown and not bank.calls
        await client.resume(held.request_id, approve=True)
        await client.run("team", "Did it work?", conversation_id="yes")
    assert said(client.model.requests[-1])[-2:] == ["Paid.", "Did it work?"]
    assert held.waits[0].kind == pb.WAIT_KIND_TASK_APPROVAL


async def test_a_breakpoint_is_an_approval(mesh, bank):
    agent = partial(bank.agent, interrupt_before=["tools"])
    async with talking(mesh, agent, PAY, "Paid.") as client:
        run = await client.run("team", "Pay Ann 50")
        assert "Ann" in run.waits[0].input_json and not bank.calls
        assert (await client.resume(run.request_id, approve=True)).report.markdown == "Paid."
