"""Serving the sets to real supervisors, and asking those for their decisions."""

import asyncio
import json
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.candidates import candidates_of
from cardmesh.cards import maker_name
from cardmesh.errors import CardmeshError
from cardmesh.matcher import Matcher
from cardmesh.worker.server import serve
from tests.mesh import Service, clean_environment

from .sets import DataSet, Question

Row = dict[str, Any]
Record = Callable[[Row], None]

MATCHER, MODEL, BOTH, TRUSTING = COLUMNS = ("matcher", "model", "both", "trusting")
_EVERY_SKILL = 1000


class Supervisor(Service):
    """One that has every set's teams, set up for one column."""

    def __init__(
        self, folder: Path, column: str, sets: Sequence[DataSet], workers: Row, model: Row | None
    ) -> None:
        more = {"shortlist": _EVERY_SKILL} if column == MODEL else {}
        teams = {
            name: {"strategy": each.strategy, "workers": [w.name for w in members], **more}
            for each in sets
            for name, members in each.teams.items()
        }
        models = {} if column == MATCHER else {"default": model}
        file = folder / f"{column}.yaml"
        file.write_text(json.dumps({"workers": workers, "teams": teams, "models": models}))
        env = clean_environment(CARDMESH_HOME=str(folder / "home"))
        super().__init__(["supervisor", "-f", file, "--alone"], folder / f"{column}.log", env)
        if column == MODEL:
            self._command[:3] = [sys.executable, "-m", f"{__package__}.unaided"]


@asynccontextmanager
async def clients_for(
    folder: Path, sets: Sequence[DataSet], columns: Sequence[str], model: Row | None
) -> AsyncIterator[dict[str, AsyncClient]]:
    async with AsyncExitStack() as stack:
        workers = {
            worker.name: {"address": await stack.enter_async_context(serve(worker, "127.0.0.1:0"))}
            for each in sets
            for members in each.teams.values()
            for worker in members
        }
        supervisors = {name: Supervisor(folder, name, sets, workers, model) for name in columns}
        for supervisor in supervisors.values():
            stack.callback(supervisor.start().kill)
        clients = {}
        for column, supervisor in supervisors.items():
            await asyncio.to_thread(supervisor.wait_until_ready)
            client = AsyncClient(supervisor.address, api_key="", ca="")
            clients[column] = await stack.enter_async_context(client)
        yield clients


async def ask(client: AsyncClient, data: DataSet, question: Question, column: str) -> Row:
    started, error = time.monotonic(), ""
    try:
        request = pb.PreviewPlanRequest(team=question.team, goal=question.request)
        decision = (await client.call(request)).decision
    except CardmeshError as failure:
        if failure.reason != "INVALID_PLAN":
            raise
        decision, error = pb.Decision(), str(failure)
    if column == MODEL and decision.maker != pb.MAKER_MODEL:
        error = error or decision.fallback
    skills = {task.task_id: f"{task.assignee}.{task.skill}" for task in decision.tasks}
    return {
        "set": data.name,
        "column": column,
        "id": question.id,
        "kind": question.kind,
        "request": question.request,
        "expected": list(question.skills),
        "expected_edges": list(question.edges),
        "skills": list(skills.values()),
        "edges": [
            (skills[source], skills[task.task_id])
            for task in decision.tasks
            for source in (*task.depends_on, *task.after)
        ],
        "error": error,
        "maker": maker_name(decision.maker),
        "rejections": list(decision.rejections),
        "fallback": decision.fallback,
        "model_calls": decision.usage.model_calls,
        "tokens": decision.usage.input_tokens + decision.usage.output_tokens,
        "seconds": round(time.monotonic() - started, 3),
    }


async def ask_matcher(
    client: AsyncClient, sets: Sequence[DataSet], limit: int | None, record: Record
) -> None:
    for data in sets:
        for question in sample_of(data)[:limit]:
            record(await ask(client, data, question, MATCHER))


async def ask_model(
    clients: dict[str, AsyncClient],
    sets: Sequence[DataSet],
    limit: int | None,
    seconds: float,
    record: Record,
) -> None:
    """Gives each set and column an equal share of the time that is left when its turn comes.

    A cell's questions follow one another, so that the model's server can reuse the start of its
    prompt. A decision that has begun may overrun its share, but never the whole.
    """
    cells = [(data, column) for column in (BOTH, MODEL) for data in sets]
    end = time.monotonic() + seconds
    for done, (data, column) in enumerate(cells):
        share = (end - time.monotonic()) / (len(cells) - done)
        turn_ends, last = time.monotonic() + share, 0.0
        for number, question in enumerate(sample_of(data)[:limit]):
            if time.monotonic() + last / 2 > turn_ends:
                break
            try:
                asking = ask(clients[column], data, question, column)
                row = await asyncio.wait_for(asking, end - time.monotonic())
            except TimeoutError:
                return
            last = row["seconds"] if number else 0.0  # The first also fills the server's cache.
            record(row)
            if column == BOTH:
                record(await _trusting(clients[MATCHER], data, question, row))


async def _trusting(client: AsyncClient, data: DataSet, question: Question, both: Row) -> Row:
    """What `trust_matcher` gives: the matcher's decision where it is confident, else the same."""
    team = candidates_of(worker._describe() for worker in data.teams[question.team])
    if Matcher(team).select(question.request).confident:
        return await ask(client, data, question, TRUSTING)
    return both | {"column": TRUSTING}


def sample_of(data: DataSet) -> list[Question]:
    """The questions, taking their kinds in turn so that a short sample has some of each."""
    kinds = defaultdict(list)
    for question in data.questions:
        kinds[question.kind].append(question)
    return [question for turn in zip_longest(*kinds.values()) for question in turn if question]
