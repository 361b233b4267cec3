"""Recorded conversations, replayed through an agent with the recorded replies as its model."""

import asyncio
import json
import random
from collections import Counter

import pytest

from cardmesh import AsyncClient, CardmeshError
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import CHECKOUT, Mesh, state, until

from .airline import WRITES, conversations, id_in

AT_ONCE = 4


def calls_in(message):
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [(each["name"], json.loads(each["arguments"])) for each in functions]


def plain(messages):
    return [(each["role"], each.get("content") or "", calls_in(each)) for each in messages]


class Replay:
    def __init__(self, folder, log):
        self.recorded = conversations(folder)
        self.log = log
        self.asked = Counter()
        self.approved = []
        log.touch()

    def reply(self, request):
        _, *said = request["messages"]
        recorded = self.recorded[id_in(said[0]["content"])]
        assert plain(said) == plain(recorded[: len(said)])
        self.asked[id_in(said[0]["content"]), len(said)] += 1
        message = recorded[len(said)]
        return Reply(message["content"] or "", tool_calls=calls_in(message))

    def made(self):
        return [tuple(json.loads(line)) for line in self.log.read_text().splitlines()]

    def expected(self):
        return [
            (name, at + 1, *call)
            for name, messages in self.recorded.items()
            for at, message in enumerate(messages)
            for call in calls_in(message)
        ]

    async def talk(self, client, name):
        messages = self.recorded[name]
        starts = [at for at, each in enumerate(messages) if each["role"] == "user"]
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
            run_id, goal = f"{name}.{start}", messages[start]["content"]
            run = await persistently(
                client.run, "team", goal, conversation_id=name, request_id=run_id
            )
            while state(run) == "waiting":
                await self.settle(client, name, run)
                run = await persistently(client.get, run_id, wait=True)
            assert (state(run), run.report.markdown) == ("succeeded", messages[end - 1]["content"])

    async def settle(self, client, name, run):
        [wait], response = run.waits, {"approve": True}
        at = max(at for conversation, at in self.asked if conversation == name) + 1
        assert [(wait.tool, json.loads(wait.input_json))] == calls_in(self.recorded[name][at - 1])
        has_run = (name, at) in {each[:2] for each in self.made()}
        if wait.kind == pb.WAIT_KIND_TASK_APPROVAL:
            assert not has_run
            self.approved.append((name, at))
        elif has_run:
            response = {"result": self.recorded[name][at]["content"]}
        try:
            await client.resume(run.request_id, wait_id=wait.wait_id, wait=False, **response)
        except CardmeshError as error:
            assert error.retryable


async def persistently(function, *arguments, **options):
    while True:
        try:
            return await function(*arguments, **options)
        except CardmeshError as error:
            assert error.retryable, error
            await asyncio.sleep(0.3)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("kills", [0, 6])
async def test_every_conversation_comes_out_as_recorded(kills, shared_data, database_url, tmp_path):
    folder, seeded = shared_data / "conversations", random.Random(17)
    replay, room = Replay(folder, tmp_path / "calls.jsonl"), asyncio.Semaphore(AT_ONCE)
    replies = sum(m["role"] == "assistant" for each in replay.recorded.values() for m in each)
    env = {
        "AIRLINE_DATA": str(folder),
        "AIRLINE_CALLS": str(replay.log),
        "AIRLINE_APPROVES": "yes" if kills else "",
        "PYTHONPATH": str(CHECKOUT),
    }

    async def talk(client, name):
        async with room:
            await replay.talk(client, name)

    async def kill(services):
        for number, point in enumerate(sorted(seeded.sample(range(replies), kills))):
            await until(lambda point=point: len(replay.asked) >= point, 300)
            await asyncio.sleep(seeded.uniform(0, 0.2))
            await services[number % 2].crash_and_restart()

    with ScriptedModel(then=replay.reply) as model:
        mesh = Mesh(tmp_path, env, database=database_url)
        worker = mesh.service("worker", "tests.infra.airline:worker")
        mesh.settings["models"] = {"worker": model.settings}
        mesh.configure({"airline": {"address": worker.address}}, {"team": {}})
        with mesh:
            async with AsyncClient(mesh.supervisor.address) as client:
                talks = (talk(client, name) for name in replay.recorded)
                await asyncio.gather(kill([worker, mesh.supervisor]), *talks)

    assert sorted(replay.made(), key=str) == sorted(replay.expected(), key=str)
    # A model call that is out when a process dies is made again.
    assert len(replay.asked) == replies and replay.asked.total() <= replies + kills * AT_ONCE
    held = {each[:2] for each in replay.expected() if kills and each[2].startswith(WRITES)}
    assert set(replay.approved) == held
    print(f"{replay.asked.total()} model calls for {replies}; {len(replay.made())} tool calls")
