"""The values that a task's `input_from` and `for_each` point to."""

from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Fail
from cardmesh.schema import payloads

from ..run.graph import number_of
from ..run.inputs import INPUT, ITEM, PREVIOUS, literal_input, run_input, source_of
from .context import RunContext


async def input_of(run: RunContext, task: pb.Task) -> dict[str, Any]:
    """The task's values, with the results that it is bound to. Raises Fail if one is not there."""
    graph, plan = run.graph, task.plan
    values = literal_input(graph, plan, run.roster)
    if plan.task_id in graph.approved:
        values = {name: value for name, value in values.items() if name in plan.input_from}
    loaded: dict[str, Any] = {}
    for name, binding in plan.input_from.items():
        source, pointer = source_of(binding)
        if source not in loaded:
            if source == ITEM:
                loaded[source] = await item_of(run, task)
            elif giver := _giver(run, task, source):
                shared = task.part_of and source != PREVIOUS
                loaded[source] = await (run.kept_data_of if shared else run.data_of)(giver.result)
            else:
                continue
        values[name] = _at(loaded[source], source, pointer, f"the input {name!r}")
    return values | payloads.load_object(graph.approved.get(plan.task_id, ""))


async def items_of(run: RunContext, plan: pb.PlannedTask) -> list[Any]:
    source, pointer = source_of(plan.for_each)
    if source == INPUT:
        data = run_input(run.graph, run.roster)
    else:
        data = await run.kept_data_of(run.graph.tasks[source].result)
    items = _at(data, source, pointer, "for_each")
    if not isinstance(items, list | None):
        raise Fail(f"for_each takes a list, and {plan.for_each} is none", reason="INVALID_INPUT")
    return items or []


async def item_of(run: RunContext, task: pb.Task) -> Any:
    """The item that the task, or the repeat that it is a round of, is for. None outside a map."""
    while whole := run.graph.tasks.get(task.part_of):
        if whole.plan.for_each:
            return (await items_of(run, whole.plan))[number_of(task)]
        task = whole
    return None


def _giver(run: RunContext, task: pb.Task, source: str) -> pb.Task | None:
    """The task whose result a binding takes, if it has one to give."""
    tasks = run.graph.tasks
    if source == PREVIOUS:
        source = f"{task.part_of}@{number_of(task) - 1}"
    return tasks[source] if source in tasks and tasks[source].state in STATES_WITH_RESULT else None


def _at(data: Any, source: str, pointer: str, purpose: str) -> Any:
    try:
        return resolve_pointer(data, pointer)
    except (JsonPointerException, TypeError):
        what = source if source.startswith("$") else f"the result of {source}"
        message = f"{what} has nothing at {pointer} for {purpose}"
        raise Fail(message, reason="INVALID_INPUT") from None
