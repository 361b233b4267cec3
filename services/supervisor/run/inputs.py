"""A task's input. A person's edit outranks the caller's input, which outranks a plan's values."""

from contextlib import suppress
from datetime import date
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from cardmesh import v1 as pb
from cardmesh.readers.given import converted
from cardmesh.schema import payloads
from cardmesh.schema.walking import properties

from .graph import Graph
from .roster import Roster

INPUT, ITEM, PREVIOUS = "$input", "$item", "$previous"
"""What a binding may point into, besides a task's result."""


def source_of(binding: str) -> tuple[str, str]:
    """The task id and the JSON Pointer in "a/kcal"."""
    task_id, slash, rest = binding.partition("/")
    return task_id, slash + rest if rest else ""


def today_of(graph: Graph) -> date:
    return date.fromisoformat(graph.created.today)


def run_input(graph: Graph, roster: Roster) -> dict[str, Any]:
    """What `input` and `$input` stand for: the caller's values, over the team's defaults."""
    fields = properties(roster.settings.input_schema or {})
    return {name: f["default"] for name, f in fields.items() if "default" in f} | graph.inputs


def literal_input(
    graph: Graph, task: pb.PlannedTask, roster: Roster, *, edited: bool = False
) -> dict[str, Any]:
    """The values that are known before anything has run. `edited` is for a task not yet added."""
    skill = roster.skill_of(task)
    # A value that the user was asked to put right is not offered to later tasks.
    asked = {answer.question.field for answer in graph.answers if answer.task_id != task.task_id}
    given = {k: v for k, v in graph.inputs.items() if k in skill.fields and k not in asked}
    values = payloads.load_object(task.input_json)
    if edited or is_edited(graph, task.task_id):
        given = {name: value for name, value in given.items() if name not in values}
    for name, binding in task.input_from.items():
        source, pointer = source_of(binding)
        if source != PREVIOUS:  # That one binds nothing in the first round.
            given.pop(name, None)
        if source == INPUT:  # If the caller gave nothing there, the plan's own value stands.
            with suppress(JsonPointerException, TypeError):
                given[name] = resolve_pointer(run_input(graph, roster), pointer)
        elif source != PREVIOUS:
            values.pop(name, None)
    return values | converted(given, skill.input_schema, today_of(graph)) if given else values


def is_edited(graph: Graph, task_id: str) -> bool:
    return task_id in graph.tasks and graph.decision_of(graph.tasks[task_id]).edited


def used_input(graph: Graph, task: pb.Task, roster: Roster) -> dict[str, Any]:
    """The values that a task ran with, but for other tasks' results."""
    return literal_input(graph, task.plan, roster) | payloads.load_object(task.result.filled_json)
