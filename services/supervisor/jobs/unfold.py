"""Working out what a task's `when`, `for_each` and `repeat` call for, from the results so far.

The core cannot do this by itself, because large results are files.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.config import MeshFile
from cardmesh.errors import Fail, Invalid
from cardmesh.schema import redaction
from cardmesh.transport.storage import spill, unspill

from ..run import messages as m
from ..run import unfolding
from ..run.conditions import names_in, with_null_as_absent
from ..run.graph import PENDING
from ..run.inputs import run_input
from ..run.phrases import say
from ..run.transitions import failure
from .bindings import item_of, items_of
from .conditions import Conditions
from .context import RunContext


@dataclass(frozen=True)
class Unfolder:
    mesh: MeshFile
    conditions: Conditions

    async def unfold(self, job: m.Unfold, run: RunContext) -> m.Happening:
        task = run.graph.tasks[job.key]
        try:
            if task.state == PENDING:
                return await self._begin(job, run, task)
            if task.plan.for_each:
                return m.Folded(job, await self._gathered(run, task))
            return await self._after_a_round(job, run, task)
        except Fail as error:
            return m.Folded(job, failure(error.reason, str(error)))

    async def _begin(self, job: m.Unfold, run: RunContext, task: pb.Task) -> m.Happening:
        plan = task.plan
        for_each_item = bool(plan.for_each and names_in(plan.when, "item"))
        if plan.when and not for_each_item and not any(await self._hold(run, plan.when, [None])):
            return m.Folded(job, unfolding.skipped(run.graph, plan.when))
        if not plan.for_each:
            return m.Unfolded(job, [1] if plan.HasField("repeat") else [])
        items = await items_of(run, plan)
        wanted = await self._hold(run, plan.when, items) if for_each_item else [True] * len(items)
        return m.Unfolded(job, [place for place, is_wanted in enumerate(wanted) if is_wanted])

    async def _after_a_round(self, job: m.Unfold, run: RunContext, task: pb.Task) -> m.Happening:
        rounds, repeat = run.graph.parts_of(task), task.plan.repeat
        result = deepcopy(rounds[-1].result)
        result.ClearField("metrics")  # The round has counted it.
        if rounds[-1].state not in STATES_WITH_RESULT:
            return m.Folded(job, unfolding.shortfall(run.graph, task))
        if repeat.until:
            item, data = await item_of(run, task), await run.data_of(result)
            if any(await self._hold(run, repeat.until, [item], result=data)):
                return m.Folded(job, result)
        if len(rounds) < repeat.max:
            return m.Unfolded(job, [len(rounds) + 1])
        if repeat.until:
            message = say(run.graph, "never_held", condition=repeat.until, count=str(len(rounds)))
            result.status = pb.RESULT_STATUS_DEGRADED
            result.error.CopyFrom(failure("REPEAT_LIMIT", message).error)
        return m.Folded(job, result)

    async def _gathered(self, run: RunContext, task: pb.Task) -> pb.ResultCard:
        result = unfolding.shortfall(run.graph, task)
        if result.status == pb.RESULT_STATUS_FAILED:
            return result
        given = [p.result for p in run.graph.parts_of(task) if p.state in STATES_WITH_RESULT]
        size = sum(len(each.data_json) + each.data_artifact.size_bytes for each in given)
        if size > (limit := self.mesh.settings.supervisor.max_result_mb) * 2**20:
            raise Fail(
                f"the items' results come to {size / 2**20:,.0f} MiB, and"
                f" supervisor.max_result_mb is {limit:g}; have the skill save large data as a file",
                reason="LIMIT_EXCEEDED",
            )
        texts = [await unspill(run.files, each.data_json, each.data_artifact) for each in given]
        result.data_json, spilled = await spill(run.files, f"[{','.join(texts)}]")
        if spilled is not None:
            result.data_artifact.CopyFrom(spilled)
        result.summary = say(run.graph, "results", count=f"{len(given):,}")
        result.artifacts.extend(file for each in given for file in each.artifacts)
        return result

    async def _hold(
        self, run: RunContext, expression: str, items: list[Any], **more: Any
    ) -> list[bool]:
        graph = run.graph
        read = (graph.tasks[task_id] for task_id in names_in(expression, "tasks") if task_id)
        tasks = {
            t.task_id: await run.data_of(t.result) for t in read if t.state in STATES_WITH_RESULT
        }
        variables = {"input": run_input(graph, run.roster), "tasks": tasks, **more}
        try:
            return await self.conditions.hold(with_null_as_absent(expression), variables, items)
        except Invalid as error:
            # CEL may quote the value that it stumbled on.
            is_private = run.roster.takes_sensitive or run.roster.gives_sensitive
            cause = "" if is_private else f": {redaction.redact(str(error))}"
            message = f"the condition `{expression}` cannot be evaluated{cause}"
            raise Fail(message, reason="CONDITION_FAILED") from None
