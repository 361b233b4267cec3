"""How a peer calls the workers and the reporter: with the generated stubs and nothing more."""

import json
from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from typing import Any

import grpc

from benchmarks.peers.workloads import COUNT_GOAL, Step
from cardmesh import v1 as pb
from cardmesh.v1.reporter_pb2_grpc import ReporterServiceStub
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub

Results = dict[str, str]
"""Each task's output as JSON, by the task's id."""

Handler = Callable[[pb.CreateRunRequest], Awaitable[pb.Run]]


class Backend:
    def __init__(self, workers: Mapping[str, str], reporter: str) -> None:
        self._workers = {
            name: WorkerServiceStub(grpc.aio.insecure_channel(address))
            for name, address in workers.items()
        }
        self._reporter = ReporterServiceStub(grpc.aio.insecure_channel(reporter))
        self._skills: dict[str, pb.SkillInfo] = {}

    async def describe(self) -> None:
        for name, stub in self._workers.items():
            response = await stub.Describe(pb.DescribeRequest(), wait_for_ready=True)
            (self._skills[name],) = response.worker.skills

    async def call(self, run_id: str, task_id: str, worker: str, goal: str, **values: Any) -> str:
        """The output of the worker's one skill, as JSON."""
        card = pb.TaskCard(
            request_id=run_id,
            task_id=task_id,
            attempt=1,
            skill=self._skills[worker].name,
            input_json=json.dumps(values),
            input_final=True,
            goal=goal,
            language="en",
            today=date.today().isoformat(),
        )
        *_, last = [m async for m in self._workers[worker].Execute(pb.ExecuteRequest(card=card))]
        if last.result.status != pb.RESULT_STATUS_SUCCEEDED:
            raise RuntimeError(f"task {task_id} failed: {last.result}")
        return last.result.data_json

    async def step(self, run_id: str, step: Step, results: Results) -> Results:
        count = json.loads(results[step.source])["count"] if step.source else 0
        values = {"count": count, "seconds": step.seconds}
        return {step.id: await self.call(run_id, step.id, step.worker, COUNT_GOAL, **values)}

    async def report(self, run_id: str, steps: list[Step], results: Results) -> str:
        request = pb.ComposeRequest(request_id=run_id, goal=COUNT_GOAL, language="en")
        for task in _tasks(steps, results):
            skill = self._skills[task.assignee]
            request.tasks.add(
                task=task,
                output_schema_json=skill.output_schema_json,
                skill_description=skill.description,
            )
        replies = self._reporter.Compose(request)
        return "\n".join(
            [m.section.content.markdown async for m in replies if m.HasField("section")]
        )


def finished(steps: list[Step], results: Results, report: str = "") -> pb.Run:
    return pb.Run(
        state=pb.RUN_STATE_SUCCEEDED,
        tasks=_tasks(steps, results),
        report=pb.Report(markdown=report),
    )


def _tasks(steps: list[Step], results: Results) -> list[pb.Task]:
    return [
        pb.Task(
            task_id=step.id,
            assignee=step.worker,
            skill="step",
            state=pb.TASK_STATE_SUCCEEDED,
            result=pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json=results[step.id]),
        )
        for step in steps
    ]
