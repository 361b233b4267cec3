"""Reading a plan, or the revision of one, as a model wrote it."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from cardmesh import payloads
from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import Invalid

from ..inputs import source_of
from ..roster import Skill
from . import moves
from .choice import Choice, stated_input
from .drafting import Draft
from .situation import Situation


class Reading:
    """A model's tasks as the graph will have them: numbered onward, and with no repeats."""

    def __init__(
        self, situation: Situation, proposed: list[dict[str, Any]], offered: Sequence[Skill]
    ) -> None:
        self._situation = situation
        self._draft = draft = Draft(situation)
        self._problems: list[str] = []
        self._stands_for: dict[str, pb.PlannedTask] = {}
        tasks, renamed = situation.graph.tasks, dict[str, str]()
        draft.retired = {e["replaces"] for e in proposed if e.get("replaces") in tasks}
        lacking = {
            situation.roster.skill_of(task)
            for task in situation.graph.standing()
            if task.state not in STATES_WITH_RESULT or task.task_id in draft.retired
        }
        for entry in proposed:
            name = str(entry["id"])
            if name in renamed:
                self._problems.append(f"task {name}: the id is repeated")
            try:
                skill = moves.offered_skill(entry["skill"], offered)
            except Invalid as error:
                self._problems.append(f"task {name}: {error}")
                continue
            values = draft.credible(skill, entry.get("input"))
            stated = pb.PlannedTask(depends_on=entry.get("depends_on"), input_from=_bindings(entry))
            resolved = deepcopy(stated)
            rename(resolved, renamed)
            twin = draft.same_as(skill, values, resolved.input_from)
            if skill in lacking and name != twin:
                twin = None  # It is a new try at a task of that skill, whose input it will get.
            if twin is not None and self._follows(twin) >= set(resolved.depends_on):
                renamed[name] = twin
                if self._is_vague(skill, {*values, *stated.input_from}, twin):
                    self._problems.append(
                        f"task {name}: it is the same as {twin}; give its `input`"
                    )
                continue
            task = draft.add(skill, entry.get("instruction") or "", values)
            task.MergeFrom(stated)
            renamed[name] = task.task_id
            if entry.get("replaces") in tasks:
                self._stands_for[entry["replaces"]] = task
        for task in draft.tasks:
            rename(task, renamed)

    def _is_vague(self, skill: Skill, given: set[str], twin: str) -> bool:
        """Whether two new tasks may be meant for different things, with nothing to say which."""
        situation = self._situation
        known = {*given, *situation.graph.inputs, *situation.roster.needs(skill)}
        unknown = set(skill.required) - known - stated_input(situation, skill)
        return bool(unknown) and twin not in situation.graph.tasks

    def _follows(self, task_id: str) -> set[str]:
        new = [task for task in self._draft.tasks if task.task_id == task_id]
        return set((new[0] if new else self._situation.graph.tasks[task_id].plan).depends_on)

    def checked(self, choice: Choice) -> list[pb.PlannedTask]:
        self._draft.add_sources()
        covered = {self._situation.roster.skill_of(task).key for task in self._draft.tasks}
        return self._draft.checked([*self._problems, *moves.left_out(choice, covered)])

    def checked_revision(
        self, unfinished: Sequence[pb.Task]
    ) -> tuple[list[pb.PlannedTask], list[str]]:
        """The new tasks and those that they replace. Nothing may be dropped on the quiet."""
        graph, roster, draft = self._situation.graph, self._situation.roster, self._draft
        leaving = {task.task_id for task in unfinished} | draft.retired
        while stale := {
            task.task_id
            for task in graph.standing()
            if task.task_id not in leaving and leaving & set(task.plan.depends_on)
        }:
            leaving |= stale
        draft.retired = leaving
        draft.add_sources()
        spare = [task for task in draft.tasks if task not in self._stands_for.values()]
        pairs = []
        for old in (task for task in graph.standing() if task.task_id in leaving):
            new = self._stands_for.get(old.task_id)
            if new is None:
                alike = [task for task in spare if roster.skill_of(task) is roster.skill_of(old)]
                if not alike:
                    self._problems.append(f"no new task replaces {old.task_id}; add one")
                    continue
                spare.remove(new := alike[0])
            if old.state in STATES_WITH_RESULT and roster.skill_of(old).info.side_effects:
                self._problems.append(f"{old.task_id} has taken effect, and cannot be replaced")
            pairs.append((old.plan, new))
        successors = {old.task_id: new.task_id for old, new in pairs}
        for old_plan, new in pairs:
            _carry_over(old_plan, new, successors)
        if not draft.tasks:
            self._problems.append("those tasks have already run; add new ones, or none to give up")
        return draft.checked(self._problems), [key for key in graph.tasks if key in leaving]


def _bindings(entry: dict[str, Any]) -> dict[str, str]:
    """A small model copies its `input` into `input_from`, where a plain value means nothing."""
    values, bindings = entry.get("input") or {}, entry.get("input_from") or {}
    return {
        name: binding
        for name, binding in bindings.items()
        if values.get(name) != binding or re.match(r"t[0-9]+(/|$)", binding)
    }


def _carry_over(old: pb.PlannedTask, new: pb.PlannedTask, successors: dict[str, str]) -> None:
    """A revision changes the way there, never what was asked for."""
    new.constraints_json, new.output_format = old.constraints_json, old.output_format
    new.deadline_seconds = old.deadline_seconds
    if (old.assignee, old.skill) != (new.assignee, new.skill):
        return
    old = deepcopy(old)
    rename(old, successors)
    values = payloads.load_object(old.input_json) | payloads.load_object(new.input_json)
    new.input_json = payloads.dumps(values) if values else ""
    new.description = new.description or old.description
    new.depends_on.extend(old.depends_on)
    new.after.extend(old.after)
    for name, binding in old.input_from.items():
        if name not in new.input_from and name not in values:
            new.input_from[name] = binding


def rename(task: pb.PlannedTask, renamed: dict[str, str]) -> None:
    task.depends_on[:] = [renamed.get(other, other) for other in task.depends_on]
    task.after[:] = [renamed.get(other, other) for other in task.after]
    for name, binding in list(task.input_from.items()):
        source, pointer = source_of(binding)
        task.input_from[name] = renamed.get(source, source) + pointer
