"""Doing a task by a child run: starting it, following it, and telling its parent."""

import asyncio
import hashlib
import time
from dataclasses import dataclass

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.transport.storage import spill

from ..engine.journal import StoredRun
from ..jobs.bindings import input_of
from ..jobs.context import RunContext
from ..observability import spans
from ..run import children
from ..run import messages as m
from ..run.graph import Graph
from ..run.memory import reply_in
from ..run.results import accept
from ..run.transitions import OUTCOME_UNKNOWN, failure, run_deadline, task_deadline
from ..store.runs import RunStore
from .intake import Intake, NewRun
from .runs import Runs

_PAUSE_SECONDS = 1


@dataclass(frozen=True)
class Children:
    intake: Intake
    runs: Runs
    store: RunStore

    async def follow(self, job: m.Follow, run: RunContext) -> m.Happening:
        """Returns when the child has ended, or its waits are not those that its parent knows."""
        known = children.copied_waits(run.graph, job.key).keys()
        try:
            child = await self._child(job, run)
        except CardmeshError as error:
            if error.reason == "UNAVAILABLE":
                raise
            return m.ChildEnded(job, None, failure(error.reason, str(error)))

        def has_news(seen: pb.Run) -> bool:
            waits = {wait.wait_id for wait in seen.waits}
            return not job.stops and (seen.state == pb.RUN_STATE_WAITING or waits != known)

        await self.runs.until(child.graph, has_news)
        if not child.graph.finished:
            return m.ChildMoved(job.key, child.graph.run, job)
        return m.ChildEnded(job, child.graph.run, await _result(job, run, child))

    async def _child(self, job: m.Follow, run: RunContext) -> StoredRun:
        tenant, request_id = run.graph.tenant, run.graph.children[job.key].request_id
        give_up = time.time() + run.roster.settings.worker_wait_seconds
        while (row := await self.store.find(tenant, request_id)) is None:
            try:
                await self.runs.add(await self._new(job, run))
            except CardmeshError as error:
                if error.reason != "WORKER_UNREACHABLE" or job.stops or time.time() > give_up:
                    raise
                await asyncio.sleep(_PAUSE_SECONDS)
        if job.stops:
            await self.runs.cancel(row, _why_stopped(run.graph))
        return await self.runs.read(row)

    async def _new(self, job: m.Follow, run: RunContext) -> NewRun:
        graph, task, parent = run.graph, run.graph.tasks[job.key], run.graph.created
        known, skill = graph.children[job.key], run.roster.skill_of(task)
        earlier = None
        row = await self.store.find(graph.tenant, known.inherits_from)
        if known.inherits_from and row is None and skill.info.side_effects:
            message = (
                f"the run {known.inherits_from} is gone, and with it the record of what it did"
            )
            raise CardmeshError(message, reason=OUTCOME_UNKNOWN)
        if row is not None:
            await self.runs.cancel(row, f"the run {known.request_id} took over")
            earlier = await self.runs.read(row)
        left = min(run_deadline(graph), task_deadline(graph, job.key)) - time.time()
        request = pb.CreateRunRequest(
            request_id=known.request_id,
            team=skill.info.team,
            goal=task.plan.description or graph.request or skill.info.description or task.assignee,
            input_json=payloads.dumps(await input_of(run, task)),
            user=parent.user,
            files=parent.files,
            budget=known.budget,
            deadline_seconds=0 if left == float("inf") else max(left, 0.001),
            today=parent.today,
            timezone=parent.timezone,
            approve_plan=parent.approve_plan,
        )
        shared = pb.RunCreated(
            parent=pb.ParentTask(request_id=parent.request_id, task_id=job.key),
            lineage=hashlib.sha256(f"{parent.lineage}/{job.key}".encode()).hexdigest()[:32],
            language=parent.language,
            history=[pb.Turn(goal=t.goal, reply=reply_in(t, run.roster)) for t in run.history],
            remembered_files=[file.digest for file in parent.files],
        )
        answers = [answer for answer in graph.answers if answer.task_id == job.key]
        trace = spans.context_of(graph, spans.task_key(job.key, task.attempts))
        new = await self.intake.for_child(graph.tenant, request, shared, trace, earlier, answers)
        if (
            job.stops
        ):  # It is stored all the same, since an earlier try to store it may yet succeed.
            new.record(m.Stopped(pb.RUN_STATE_CANCELLED, "CANCELLED", _why_stopped(graph)))
        return new


async def _result(job: m.Follow, run: RunContext, child: StoredRun) -> pb.ResultCard:
    result, data = children.result_of(child.graph, child.roster)
    if result.status == pb.RESULT_STATUS_FAILED:
        del result.artifacts[:]
        return result
    task = run.graph.tasks[job.key]
    if found := accept(
        result, data, task.plan, run.roster.skill_of(task), child.graph.run.language
    ):
        refused = failure("TEAM_FELL_SHORT", f"the result was refused: {'; '.join(found)}")
        refused.metrics.CopyFrom(result.metrics)
        return refused
    await run.files.link({file.digest for file in result.artifacts})
    result.data_json, spilled = await spill(run.files, payloads.dumps(data))
    if spilled is not None:
        result.data_artifact.CopyFrom(spilled)
    return result


def _why_stopped(parent: Graph) -> str:
    assert parent.stopping is not None
    return f"its parent stopped: {parent.stopping.error.message}"
