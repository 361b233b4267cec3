"""Serving the sets to real supervisors, and asking those for their decisions."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import product
from pathlib import Path

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.cards import maker_name
from cardmesh.errors import CardmeshError
from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.worker.server import serve
from tests.mesh import Service, clean_environment

from .record import Record, Row
from .sets import DataSet, Question

MATCHER, MODEL, TRUSTING = COLUMNS = ("matcher", "model", "trusting")
_CALLERS = 8
_PATIENCE = 20


class Supervisor(Service):
    """One that has every set's teams, set up for one column."""

    def __init__(
        self, folder: Path, column: str, sets: Sequence[DataSet], workers: Row, model: Row | None
    ) -> None:
        teams = {
            name: {"strategy": each.strategy, "workers": [w.name for w in members]}
            for each in sets
            for name, members in each.teams.items()
        }
        models = {} if column == MATCHER else {"default": model}
        file = folder / f"{column}.yaml"
        file.write_text(json.dumps({"workers": workers, "teams": teams, "models": models}))
        env = clean_environment(CARDMESH_HOME=str(folder / "home"))
        super().__init__(["supervisor", "-f", file, "--alone"], folder / f"{column}.log", env)

    async def answering(self, client: AsyncClient) -> None:
        """Waits for as long as the process lives, since a busy machine may take minutes."""
        while self.process.poll() is None:
            try:
                await client.call(pb.ListTeamsRequest(page_size=1))
                return
            except CardmeshError as error:
                if not error.retryable:
                    raise
            await asyncio.sleep(0.2)
        raise CardmeshError(f"a supervisor did not start: {self.log.read_text()}")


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
            client = AsyncClient(supervisor.address, api_key="", ca="")
            clients[column] = await stack.enter_async_context(client)
            await supervisor.answering(client)
        await asyncio.gather(*map(_meet_every_worker, clients.values()))
        yield clients


async def _meet_every_worker(client: AsyncClient) -> None:
    """On a busy machine a worker may miss the first call, and its team would decide without it."""
    request, failures = pb.ListTeamsRequest(page_size=_CALLERS), 0
    while True:
        page = await client.call(request)
        if absent := [cause for team in page.teams for cause in team.absent_workers.values()]:
            if (failures := failures + 1) > _PATIENCE:
                raise CardmeshError(absent[0])
            await asyncio.sleep(1)
        elif page.next_page_token:
            request.page_token, failures = page.next_page_token, 0
        else:
            return


async def ask(client: AsyncClient, data: DataSet, question: Question, column: str) -> Row:
    started, error = time.monotonic(), ""
    try:
        request = pb.PreviewPlanRequest(team=question.team, goal=question.request)
        decision = (await client.call(request)).decision
    except CardmeshError as failure:
        if failure.reason != "INVALID_PLAN":
            raise
        decision, error = pb.Decision(), str(failure)
    if "not answering" in decision.fallback or "no reply within" in decision.fallback:
        raise CardmeshError(decision.fallback)  # An outage says nothing about how it decides.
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


async def ask_matcher(client: AsyncClient, sets: Sequence[DataSet], record: Record) -> None:
    async def caller(data: DataSet, questions: Iterator[Question]) -> None:
        for question in questions:
            if not record.has(data, question, MATCHER):
                record.add(await ask(client, data, question, MATCHER))

    for data in sets:
        questions = iter(data.questions)
        await asyncio.gather(*(caller(data, questions) for _ in range(_CALLERS)))


async def ask_model(
    clients: dict[str, AsyncClient], sets: Sequence[DataSet], record: Record
) -> None:
    """A team's questions follow one another, so that the server can reuse its prompt's start."""
    for data in sets:
        for team, question in product(data.teams, data.questions):
            if question.team == team and not record.has(data, question, MODEL):
                row = await ask(clients[MODEL], data, question, MODEL)
                record.add(await _trusting(clients[MATCHER], data, question, row))
                record.add(row)
                print(f"{data.name}: {row['seconds']:.1f} s", file=sys.stderr)


async def _trusting(client: AsyncClient, data: DataSet, question: Question, usual: Row) -> Row:
    """What `trust_matcher` gives: the matcher's decision where it is confident, else the same."""
    team = candidates_of(worker._describe() for worker in data.teams[question.team])
    if Matcher(team).select(question.request).confident:
        return await ask(client, data, question, TRUSTING)
    return usual | {"column": TRUSTING}
