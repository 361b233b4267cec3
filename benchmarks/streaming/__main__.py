"""How soon words reach the caller, from an agent and from the writer. See docs/benchmarks.md."""

import asyncio
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers.stage import PEERS_PYTHON
from benchmarks.streaming import agent
from cardmesh import AsyncClient
from cardmesh.testing import Reply, ScriptedModel
from tests.infra.components.postgres import serve_postgres
from tests.mesh import CHECKOUT, Mesh, state, task

TURNS, WARM_UP = 15, 2
CALL_SECONDS, WORD_SECONDS = 0.5, 0.02
ITEMS = ("bolts", "nuts", "washers")
FIRST_SENTENCE = "There are {A1} bolts in stock at the moment."


def think(request: dict[str, Any]) -> Reply:
    done = sum(message["role"] == "tool" for message in request["messages"])
    if done < len(ITEMS):
        return Reply(tool_calls=[("price", {"item": ITEMS[done]})], delay=CALL_SECONDS)
    return Reply("Bolts cost 5 cents, nuts 4 cents and washers 7 cents.", delay=CALL_SECONDS)


async def times_of(client: AsyncClient, team: str, **options: Any) -> tuple[float, float, float]:
    """When the call was made, when its first word came, and when it ended."""
    started = time.perf_counter()
    stream = client.stream(team, agent.GOAL, conversation_id=uuid.uuid4().hex, **options)
    words = [time.perf_counter() async for piece in stream if piece.strip()]
    assert state(stream.run) == "succeeded", stream.run.error
    return started, words[0], time.perf_counter()


def show(name: str, values: list[float], digits: int = 0) -> None:
    middle, least, most = (f"{each(values[WARM_UP:]):.{digits}f}" for each in (median, min, max))
    print(f"{name}: {middle} ({least} to {most})")


async def compare_agents(client: AsyncClient, base_url: str, database: str) -> None:
    command = [PEERS_PYTHON, agent.__file__, base_url, database]
    pipe, turns = subprocess.PIPE, []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as alone:
        for _ in range(WARM_UP + TURNS):
            print(file=alone.stdin, flush=True)
            its_first, its_end = map(float, alone.stdout.readline().split())
            started, first, end = await times_of(client, "shop")
            turns.append((its_first, its_end, first - started, end - started))
    show("A turn in one process, ms", [1000 * turn[1] for turn in turns])
    show("A turn in a mesh, ms", [1000 * turn[3] for turn in turns])
    show("Times as long", [turn[3] / turn[1] for turn in turns], 3)
    show("First word, ms later", [1000 * (turn[2] - turn[0]) for turn in turns])


async def main(folder: Path) -> None:
    began = []

    def write(_: dict[str, Any]) -> Reply:
        began.append(time.perf_counter())
        return Reply(FIRST_SENTENCE + " That is all there is to say." * 4, word_delay=WORD_SECONDS)

    with (
        serve_postgres() as postgres,
        ScriptedModel(then=think) as model,
        ScriptedModel(then=write) as writer,
    ):
        models = {"worker": model.settings, "reporter": writer.settings}
        env = {"PYTHONPATH": str(CHECKOUT)}
        mesh = Mesh(folder, env, database=postgres.new_database(), models=models)
        workers = {
            name: {"address": mesh.service("worker", f"{__package__}.workers:{name}").address}
            for name in ("shop", "store")
        }
        mesh.configure(workers, {name: {"workers": [name]} for name in workers})
        with mesh:
            async with AsyncClient(mesh.supervisor.address) as client:
                await compare_agents(client, model.base_url, postgres.new_database())
                plan = [task("t", "store.count")]
                runs = [await times_of(client, "store", plan=plan) for _ in range(WARM_UP + TURNS)]
    print(f"The writer's first sentence takes {len(FIRST_SENTENCE.split()) * WORD_SECONDS} s")
    lags = [1000 * (run[1] - at) for run, at in zip(runs, began, strict=True)]
    show("From its first token to the caller's first word, ms", lags)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
