"""Plans that no strategy makes: a team's fixed plan, a caller's, and one that a skill returns."""

from collections.abc import Sequence

from cardmesh import v1 as pb
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError, Invalid
from cardmesh.schema.walking import properties, schema_at

from .graph import Graph
from .inputs import source_of
from .roster import Roster
from .transitions import decide, failure, settle
from .validation import checked_plan


def given_plan(tasks: Sequence[pb.PlannedTask], reason: str, planned_by: str = "") -> pb.Decision:
    kind, maker = pb.DECISION_KIND_ADD_TASKS, pb.MAKER_CALLER
    return pb.Decision(kind=kind, maker=maker, reason=reason, tasks=tasks, planned_by=planned_by)


def checked_fixed_plan(roster: Roster, graph: Graph | None = None) -> list[pb.PlannedTask]:
    """The team's own plan, for a run or for any. Raises Invalid, also for its `output_from`."""
    if graph is None:
        graph = Graph("", "")
        graph.record(created=pb.RunCreated(today="2000-01-01"))
    tasks = checked_plan(roster.fixed_plan, roster, graph)
    outputs = {t.task_id: roster.skills[f"{t.assignee}.{t.skill}"].output_schema for t in tasks}
    for field, binding in roster.settings.output_from.items():
        source, pointer = source_of(binding)
        if source in outputs and schema_at(outputs[source], pointer) is None:
            known = suggest(pointer[1:], properties(outputs[source]))
            message = f"output_from.{field}: {source} has nothing at {pointer}; {known}"
            raise Invalid(message, reason="INVALID_PLAN")
    return tasks


def add_returned_plan(
    graph: Graph,
    roster: Roster,
    task_id: str,
    result: pb.ResultCard,
    tasks: Sequence[pb.PlannedTask],
) -> None:
    """The result and its tasks are recorded together. A plan that is not valid is sent back."""
    try:
        tasks = checked_plan(tasks, roster, graph)
    except CardmeshError as error:
        may_repeat = not roster.skill_of(graph.tasks[task_id]).info.side_effects
        refused = failure("INVALID_PLAN", f"the plan is not valid: {error}", retryable=may_repeat)
        refused.metrics.CopyFrom(result.metrics)
        return settle(graph, roster, task_id, refused)
    result.summary = ", ".join(task.task_id for task in tasks[:12])
    settle(graph, roster, task_id, result)
    if tasks and graph.stopping is None:
        decide(graph, roster, given_plan(tasks, f"{task_id} returned a plan", task_id))
