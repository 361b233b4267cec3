"""The client that loads every system alike, and refuses to time a run that went wrong."""

import asyncio
import json
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple, Self

import grpc

from benchmarks.peers.workloads import COUNT_GOAL, LOOKUPS, TRIP_GOAL, Step, expected_counts
from cardmesh import v1 as pb
from cardmesh.plans import tasks_from
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub

CARDMESH = "cardmesh"
_RUN_SECONDS = 300


class System(NamedTuple):
    name: str
    server: str
    """The process that serves it: cardmesh, or a module of `systems`."""
    team: str


class WrongResult(Exception):
    """A system answered, but not with the work that was asked for."""


class Job(NamedTuple):
    request: pb.CreateRunRequest
    is_done: Callable[[pb.Run], bool]


def counting(system: System, steps: list[Step], *, report: bool = False) -> Job:
    request = pb.CreateRunRequest(team=system.team, goal=COUNT_GOAL, skip_report=not report)
    if system.server == CARDMESH:  # A peer has the graph in its code.
        request.plan.extend(tasks_from([_planned(step) for step in steps]))
    expected = expected_counts(steps)

    def is_done(run: pb.Run) -> bool:
        counts = {task.task_id: json.loads(task.result.data_json)["count"] for task in run.tasks}
        reported = all(str(count) in run.report.markdown for count in expected.values())
        return counts == expected and reported == report

    return Job(request, is_done)


def trip(system: System) -> Job:
    def is_done(run: pb.Run) -> bool:
        # These are the model's words. A template that stood in for it would give others.
        return all(f"{each.field} is {each.figure}" in run.report.markdown for each in LOOKUPS)

    return Job(pb.CreateRunRequest(team=system.team, goal=TRIP_GOAL), is_done)


def _planned(step: Step) -> dict[str, object]:
    task = {"task_id": step.id, "assignee": step.worker, "skill": "step"}
    if step.source is None:
        return task | {"input": {"count": 0, "seconds": step.seconds}}
    return task | {
        "input": {"seconds": step.seconds},
        "depends_on": [step.source],
        "input_from": {"count": f"{step.source}/count"},
    }


class Caller:
    def __init__(self, address: str) -> None:
        self._channel = grpc.aio.insecure_channel(address)
        self._stub = SupervisorServiceStub(self._channel)

    async def __aenter__(self) -> Self:
        await self._channel.channel_ready()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._channel.close()

    async def run(self, job: Job) -> tuple[float, pb.Run]:
        """The milliseconds from sending the request to having the finished run, and that run."""
        request = pb.CreateRunRequest(request_id=uuid.uuid4().hex, wait=True)
        request.MergeFrom(job.request)
        started = time.perf_counter()
        run = (await self._stub.CreateRun(request, timeout=_RUN_SECONDS)).run
        elapsed = time.perf_counter() - started
        if run.state != pb.RUN_STATE_SUCCEEDED or not job.is_done(run):
            raise WrongResult(f"{request.team} gave:\n{str(run)[:6000]}")
        return elapsed * 1000, run

    async def load(self, job: Job, callers: int, seconds: float) -> tuple[int, float]:
        """Keeps `callers` runs in flight. Gives the runs done, and the seconds until the last."""
        started = time.perf_counter()

        async def keep_calling() -> int:
            runs = 0
            while not runs or time.perf_counter() - started < seconds:
                await self.run(job)
                runs += 1
            return runs

        runs = await asyncio.gather(*(keep_calling() for _ in range(callers)))
        return sum(runs), time.perf_counter() - started
