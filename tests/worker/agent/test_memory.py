"""An agent's thread, and its own words."""

import asyncio
import json
import sqlite3
from contextlib import closing

from langgraph.checkpoint.memory import InMemorySaver

from cardmesh import Context, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, task

from .bank import Bank, call, said, talking, worker_of

BALANCE = call("balance", account="A1")


def stored_bytes(mesh):
    [path] = (mesh.folder / "home").rglob("*.sqlite")
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute("SELECT total(length(entry)) FROM cardmesh_logs").fetchone()[0]


async def test_a_follow_up_has_the_earlier_messages_and_tool_results(mesh):
    def agent(model):
        return Bank().agent(model, checkpointer=InMemorySaver())

    async with talking(mesh, agent, BALANCE, "You have *$1,250.50*.", "A1.", "Who?") as client:
        first = await client.run("team", "My balance?", conversation_id="memory", user="ann")
        await client.run("team", "Which account?", conversation_id="memory", user="ann")
        await client.run("team", "And mine?", conversation_id="memory", user="bob")
    assert (first.report.markdown, first.usage.model_calls) == ("You have *$1,250.50*.", 2)
    assert said(client.model.requests[2]) == [
        "My balance?",
        "balance",
        '{"account": "A1", "balance": 1250.5}',
        "You have *$1,250.50*.",
        "Which account?",
    ]
    assert said(client.model.requests[3]) == ["And mine?"]
    [used], cited = first.tasks[0].result.tool_calls, first.report.citations[0]
    assert (used.name, json.loads(used.arguments_json)) == ("balance", {"account": "A1"})
    assert (cited.text, cited.call_id, cited.pointer) == ("$1,250.50", used.call_id, "/balance")


async def test_tool_calls_and_words_reach_a_watcher_as_they_happen(mesh):
    slow = Reply("It is " + "very " * 9999, word_delay=0.02)
    async with talking(mesh, Bank().agent, BALANCE, slow) as client:
        run = await client.run("team", "My balance?", wait=False)
        seen, text = [], ""
        async for event in client.watch(run.request_id):
            if event.progress.progress.HasField("tool_call"):
                seen.append(event.progress.progress.tool_call.name)
            if len(text := text + event.text.text) > 10:
                break
        await client.cancel(run.request_id)
    assert set(seen) == {"balance"} and text.startswith("It is very")


async def test_storage_grows_in_line_with_the_conversation_and_goes_with_it(mesh):
    before, sizes = stored_bytes(mesh), []
    replies = [f"Reply {number} " + "x" * 2000 for number in range(12)]
    async with talking(mesh, Bank().agent, *replies, team={"record_prompts": True}) as client:
        for number in range(12):
            await client.run("team", f"Turn {number}", conversation_id="long")
            sizes.append(stored_bytes(mesh))
        await client.call(pb.DeleteConversationRequest(conversation_id="long"))
    assert sizes[-1] - sizes[-2] < 1.1 * (sizes[2] - sizes[1])
    assert stored_bytes(mesh) == before


async def test_two_messages_sent_at_once_run_in_order(mesh):
    async with talking(mesh, Bank().agent, Reply("One.", delay=0.3), "Two.") as client:
        runs = [await client.run("team", s, conversation_id="order", wait=False) for s in "12"]
        await asyncio.gather(*(client.get(run.request_id, wait=True) for run in runs))
    assert said(client.model.requests[1]) == ["1", "One.", "2"]


async def test_an_agent_that_joins_late_and_a_plain_skill_are_told_what_was_said(mesh):
    greeter, heard = Worker("greeter"), []

    @greeter.skill
    def greet(ctx: Context) -> str:
        """Greets."""
        heard.append(([each.text for each in ctx.history], str(ctx.today), ctx.timezone))
        return "Hello"

    with ScriptedModel("Ann.") as model:
        async with mesh.team(greeter, worker_of(Bank().agent, model)) as client:
            options = {"conversation_id": "late", "plan": [task("g", "greeter.greet")]}
            day = {"today": "2026-02-03", "timezone": "Asia/Tokyo"}
            await client.run("team", "I am Ann", **options, **day)
            plan = [task("b", "bank.bank")]
            await client.run("team", "Who am I?", conversation_id="late", plan=plan)
            assert state(await client.run("team", "Bye", **options)) == "succeeded"
    told = said(model.requests[0])
    assert (told[0], "Hello" in told[1], told[2]) == ("I am Ann", True, "Who am I?")
    assert heard[1] == ([*told, "Ann."], "2026-02-03", "Asia/Tokyo")


async def test_recorded_prompts_are_listed_and_redacted(mesh):
    script = BALANCE, "Write to ann@example.com", "Not kept"
    async with talking(mesh, Bank().agent, *script, team={"record_prompts": True}) as client:
        run = await client.run("team", "My balance?")
        calls = (await client.call(pb.ListModelCallsRequest(request_id=run.request_id))).calls
        async with mesh.team(worker_of(Bank().agent, client.model)):
            run = await client.run("team", "Again")
            unkept = await client.call(pb.ListModelCallsRequest(request_id=run.request_id))
    roles = [[json.loads(each)["role"] for each in one.messages_json] for one in calls]
    assert roles == [["user"], ["user", "assistant", "tool"]] and not unkept.calls
    assert "Write to" in calls[1].reply_json and "ann@example.com" not in calls[1].reply_json
