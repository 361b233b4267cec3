"""Random graphs, with failures, revisions and supervisor kills, checked against their records."""

import asyncio
import random
import re

from pydantic import BaseModel

from cardmesh import Context, Retry, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, task

SEED = 20261225
RUNS = 12
RUNS_BETWEEN_KILLS = 4


class Node(BaseModel):
    name: str
    left: str = ""
    right: str = ""


class Tree(BaseModel):
    text: str


def random_graph(rng, number):
    """Each node's sources, by its name."""
    graph = {}
    for name in (f"r{number}n{n}" for n in range(rng.randint(3, 9))):
        sources = rng.sample(list(graph), min(len(graph), rng.randint(0, 2)))
        graph[name] = dict(zip(("left", "right"), sources, strict=False))
    return graph


def plan_of(graph):
    return [
        task(
            name,
            "tree.grow",
            input={"name": name},
            input_from={k: f"{v}/text" for k, v in sources.items()},
        )
        for name, sources in graph.items()
    ]


def expected(graph, name):
    """A node's result spells out everything that went into it, so a wrong input shows."""
    sides = [expected(graph, graph[name][s]) if s in graph[name] else "" for s in ("left", "right")]
    return f"{name}({sides[0]},{sides[1]})"


def reviser(graphs):
    def revise(request):
        _, goal, *rest = (message["content"] or "" for message in request["messages"])
        graph, again = graphs[goal], re.findall(r"Task (\w+) (?:failed|skipped)", "\n".join(rest))

        def entry(name):
            sources = {k: f"{'new' * (v in again)}{v}/text" for k, v in graph[name].items()}
            fields = {"input": {"name": name}, "input_from": sources, "replaces": name}
            return {"id": f"new{name}", "skill": "tree.grow", **fields}

        return Reply(tool_calls=[("plan", {"tasks": [entry(name) for name in again]})])

    return revise


async def test_no_task_starts_early_gets_anothers_result_or_runs_after_its_result(own_mesh):
    rng = random.Random(SEED)
    graphs = {f"run{number}": random_graph(rng, number) for number in range(RUNS)}
    names = [name for graph in graphs.values() for name in graph]
    failures = {name: rng.choice([0, 0, 0, 0, 1, 99]) for name in names}
    pauses = {name: rng.uniform(0, 0.15) for name in names}
    calls, called = [], asyncio.Event()
    worker = Worker("tree")

    @worker.skill(retries=1)
    async def grow(node: Node, ctx: Context) -> Tree:
        calls.append((ctx.request_id, ctx.task_id, ctx.attempt))
        called.set()
        await asyncio.sleep(pauses[node.name])
        if ctx.task_id == node.name and ctx.attempt <= failures[node.name]:
            raise Retry("not this time")
        return Tree(text=f"{node.name}({node.left},{node.right})")

    with ScriptedModel(then=reviser(graphs)) as model:
        async with own_mesh.team(worker, models={"planner": model.settings}) as client:
            for number, (key, graph) in enumerate(graphs.items(), 1):
                called.clear()
                await client.run("team", key, plan=plan_of(graph), request_id=key, wait=False)
                if number % RUNS_BETWEEN_KILLS == 0:
                    await called.wait()
                    await own_mesh.supervisor.crash_and_restart()
            runs = [await client.get(key, wait=True) for key in graphs]
            records = [[event async for event in client.watch(key)] for key in graphs]

    assert len(calls) == len(set(calls))
    for run, events, graph in zip(runs, records, graphs.values(), strict=True):
        assert state(run) == "succeeded", run.error
        results = {
            Tree.model_validate_json(t.result.data_json).text for t in run.tasks if not t.replaced
        }
        assert results == {expected(graph, name) for name in graph}
        tasks, done = {each.task_id: each for each in run.tasks}, {}
        for change in (event.task_changed for event in events):
            if change.state == pb.TASK_STATE_RUNNING:
                assert done.keys() >= set(tasks[change.task_id].plan.depends_on)
                assert change.task_id not in done
            elif change.state == pb.TASK_STATE_SUCCEEDED:
                done[change.task_id] = change.attempt
        for request_id, task_id, attempt in calls:
            assert request_id != run.request_id or attempt <= done.get(task_id, attempt)
    everything = [event for events in records for event in events]
    assert any(event.decided.revision for event in everything)
    assert any(event.task_changed.result.error.code == "INTERRUPTED" for event in everything)
