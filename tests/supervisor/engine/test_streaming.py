"""Text reaches watchers as it is written, and they are told when it no longer holds."""

import asyncio
from typing import Annotated

from pydantic import BaseModel

from cardmesh import Client, Context, Mark, Retry, Worker
from cardmesh.testing import Reply, ScriptedModel
from tests.desk import Desk
from tests.mesh import state, task

PLAN = [task("t", "teller.tell")]


class Story(BaseModel):
    text: Annotated[str, Mark(reply=True)]


def teller(go_on, *, fails_once=False):
    worker = Worker("teller", "Tells stories")

    @worker.skill()
    async def tell(ctx: Context) -> Story:
        """Tells a story, with a pause."""
        if fails_once and ctx.attempt == 1:
            ctx.stream("A false start")
            await go_on.wait()
            raise Retry("lost the thread")
        ctx.stream("Once ")
        ctx.stream("upon")
        await go_on.wait()
        ctx.stream(" a time")
        return Story(text="Once upon a time")

    return worker


async def assert_streams_to(watcher, starter, go_on):
    await starter.run("team", plan=PLAN, request_id="story", wait=False)
    text = ""
    async for event in watcher.watch("story"):
        text += event.text.text
        if text == "Once upon":
            go_on.set()
    assert text == (await watcher.get("story")).report.markdown == "Once upon a time"
    assert all([event.number async for event in watcher.watch("story")])


async def test_a_skills_text_reaches_a_watcher_before_the_skill_ends(mesh):
    go_on = asyncio.Event()
    async with mesh.team(teller(go_on)) as client:
        await assert_streams_to(client, client, go_on)


async def test_a_watcher_that_joins_late_gets_the_text_so_far(mesh):
    go_on = asyncio.Event()
    async with mesh.team(teller(go_on)) as client:
        stream = client.stream("team", plan=PLAN)
        first = await anext(stream)
        async for event in client.watch(stream.run.request_id):
            if event.HasField("text"):
                assert event.text.text.startswith(first)
                break
        go_on.set()
        assert first + "".join([piece async for piece in stream]) == "Once upon a time"
    assert state(stream.run) == "succeeded"


async def test_a_watcher_is_told_when_a_retry_discards_what_it_saw(mesh):
    go_on, pieces = asyncio.Event(), []
    async with mesh.team(teller(go_on, fails_once=True)) as client:
        run = await client.run("team", plan=PLAN, wait=False)
        async for event in client.watch(run.request_id):
            if event.HasField("text"):
                pieces.append("|" * event.text.discard + event.text.text)
                go_on.set()
    assert "".join(pieces) == "A false start|Once upon a time"


async def test_the_writers_first_sentence_arrives_while_it_is_still_writing(mesh):
    slow = Reply("The note is ready. " + "And so on " * 9999, word_delay=0.02)
    with ScriptedModel(slow) as model, Client(mesh.supervisor.address) as blocking:
        async with mesh.team(Desk().worker, models={"reporter": model.settings}):
            stream = await asyncio.to_thread(
                blocking.stream, "team", plan=[task("t", "desk.quick")]
            )
            text = ""
            while "ready" not in text:
                text += await asyncio.to_thread(next, stream)
            await asyncio.to_thread(blocking.cancel, stream.run.request_id)
    assert text == "The note is ready."


async def test_a_stream_adds_up_to_the_report_or_ends_with_the_question(mesh):
    plan = [task("t", "desk.quick")]
    with ScriptedModel(Reply("It is ready. It says hello.", word_delay=0.02)) as model:
        async with mesh.team(Desk().worker, models={"reporter": model.settings}) as client:
            stream = client.stream("team", plan=plan)
            assert "".join([piece async for piece in stream]) == stream.run.report.markdown
            held = client.stream("team", plan=plan, approve_plan=True)
            assert ([piece async for piece in held], state(held.run)) == (
                ["Run this plan?"],
                "waiting",
            )
