"""The values that tasks will run with, or may have run with, for the person who must decide.

A plan states only some of them. The caller's input and other tasks' results give more, and the
worker reads the rest from the request.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from cardmesh import v1 as pb
from cardmesh.errors import Fail
from cardmesh.schema import payloads

from ..engine.conversations import Conversations
from ..engine.journal import Journal, StoredRun
from ..jobs.bindings import input_of
from ..jobs.context import RunContext
from ..jobs.execute import Executor
from ..run import messages as m
from ..run.graph import PENDING, has_parts
from ..run.inputs import literal_input

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Previews:
    journal: Journal
    conversations: Conversations
    executor: Executor

    async def inputs(
        self, run: StoredRun, wait: pb.Wait, *, ask_workers: bool
    ) -> list[pb.TaskInput]:
        graph = run.graph
        is_unclear = wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
        is_plan = wait.kind == pb.WAIT_KIND_PLAN_APPROVAL
        if wait.child_wait_id or wait.tool or not (is_unclear or is_plan):
            return []
        pending = (task for task in graph.tasks.values() if task.state == PENDING)
        tasks = [graph.tasks[wait.task_id]] if is_unclear else [t for t in pending if not t.part_of]
        history = await self.conversations.history(graph)
        context = replace(self.journal.context(graph, run.roster), history=history)
        inputs = [await _known(context, task) for task in tasks]
        slots = asyncio.Semaphore(run.roster.settings.max_parallel)

        async def complete(known: pb.TaskInput) -> None:
            async with slots:
                await self._complete(context, known, has_run=is_unclear)

        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await asyncio.gather(*map(complete, inputs if ask_workers else ()))
        return inputs

    async def _complete(self, run: RunContext, known: pb.TaskInput, *, has_run: bool) -> None:
        """Adds what the task's worker reads for itself."""
        task, values = run.graph.tasks[known.task_id], payloads.load_object(known.input_json)
        to_come = task.plan.input_from.keys() - values.keys()
        # A worker's model would be paid to make up the results that are still to come.
        is_in_vain = to_come and run.graph.decision_of(task).maker == pb.MAKER_MODEL
        if is_in_vain or has_parts(task.plan) or run.roster.skill_of(task).info.team:
            return
        job = m.Prepare(task.task_id, run.graph.created.budget)
        outcome = await self.executor.prepare(job, run, pb.ResultCard())
        if not isinstance(outcome, m.Prepared | m.Returned):
            return
        result = outcome.result
        if has_run and result.metrics.model_calls:
            return  # What a model reads now says nothing sure of what it read then.
        read = payloads.load_object(result.filled_json)
        for name in (*to_come, result.question.field):
            read.pop(name, None)
        known.input_json = payloads.dumps(values | read)
        known.complete = result.status == pb.RESULT_STATUS_SUCCEEDED
        known.by_model = bool(read and result.metrics.model_calls)


async def _known(run: RunContext, task: pb.Task) -> pb.TaskInput:
    values = literal_input(run.graph, task.plan, run.roster)
    if not has_parts(task.plan):
        with suppress(Fail):  # The task will fail for the same reason, and say so.
            values = await input_of(run, task)
    values |= payloads.load_object(task.result.filled_json)
    return pb.TaskInput(task_id=task.task_id, input_json=payloads.dumps(values))
