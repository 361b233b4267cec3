"""A model's tasks, as the graph will have them. They are refused only for what code can prove."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.config import suggest
from cardmesh.errors import Invalid
from cardmesh.models.prompting import must_be_quoted
from cardmesh.readers.evidence import unquoted
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.validation import problems

from ..run.conditions import with_tasks_renamed
from ..run.inputs import source_of, today_of
from ..run.roster import TeamSkill
from .drafting import Draft
from .menu import Move
from .situation import Situation

_FLOW = ("when", "for_each", "repeat")


class BadValues(Invalid):
    """Nothing is wrong with a move but the input of its tasks."""


class NotQuoted(Invalid):
    """Nothing is wrong with a move but values that had to be the user's own words."""

    def __init__(self, message: str, without: Move) -> None:
        super().__init__(message)
        self.without = without
        """The move with those values left for the workers to read, or to ask for."""


class Proposal:
    def __init__(self, situation: Situation, move: Move, *, forgiving: bool = False) -> None:
        self._situation = situation
        self._draft = draft = Draft(situation, forgiving=forgiving)
        self._problems: list[str] = []
        self._bad_values: list[str] = []
        self._not_quoted: list[str] = []
        self._without = deepcopy(move)
        self._stands_for: dict[str, pb.PlannedTask] = {}
        roster, earlier, renamed = situation.roster, situation.graph.tasks, dict[str, str]()
        if move.question:
            self._problems.append("either ask the user or call skills, but not both at once")
        for entry in self._without.tasks:
            if (skill := roster.named(entry["skill"])) is None:
                known = suggest(entry["skill"], roster.tool_names.values())
                self._problems.append(f"there is no skill {entry['skill'][:80]!r}; {known}")
                continue
            task = draft.add(skill, self._values(skill, entry.get("input", {})))
            entry["input"] = self._quoted(skill, payloads.load_object(task.input_json))
            task.depends_on.extend(entry.get("depends_on", ()))
            task.input_from.update(entry.get("input_from", {}))
            task.MergeFrom(pb.PlannedTask(**{key: entry[key] for key in _FLOW if key in entry}))
            if (name := entry.get("id")) in renamed:
                self._problems.append(f"task {name}: the id is repeated")
            elif name:
                renamed[name] = task.task_id
            if (old := entry.get("replaces")) in earlier:
                self._stands_for[str(old)] = task
                draft.retired.add(str(old))
        for task in draft.tasks:
            rename(task, renamed)

    def _values(self, skill: TeamSkill, proposed: dict[str, Any]) -> dict[str, Any]:
        """The input as the model gave it. Two spellings are read: null for nothing, "7" for 7."""
        graph, schema, values = self._situation.graph, skill.input_schema, {}
        for name, value in proposed.items():
            if (found := problems({name: value}, schema, partial=True)) and value is None:
                continue
            if found and isinstance(value, str):
                with suppress(ValueError):
                    if not problems(
                        {name: (parsed := payloads.loads(value))}, schema, partial=True
                    ):
                        value, found = parsed, []
            if not skill.takes(name):
                found = [f"there is no input {name[:80]!r}; {suggest(name, skill.fields)}"]
            elif name in graph.inputs and name in skill.fields:
                continue  # The caller's value outranks it, as the model was told.
            self._bad_values += [f"{skill.key}: {problem}" for problem in found]
            values[name] = value
        return values

    def _quoted(self, skill: TeamSkill, values: dict[str, Any]) -> dict[str, Any]:
        """The values but for those of verbatim fields that the user never gave."""
        graph, kept = self._situation.graph, dict(values)
        for name, field in skill.fields.items():
            if name in values and must_be_quoted(field) and not self._bad_values:
                said = [] if Mark.of(field).fresh else [t.goal for t in self._situation.history]
                text = "\n".join([*said, graph.request, *(a.text for a in graph.answers)])
                today = today_of(graph)
                for problem in unquoted(skill.input_schema, name, values[name], text, today=today):
                    self._not_quoted.append(f"{skill.key}: {problem}")
                    del kept[name]
        return kept

    def checked(self, not_again: Iterable[pb.Task] = ()) -> list[pb.PlannedTask]:
        """Raises Invalid with every problem. No task may repeat one of `not_again`."""
        if self._bad_values:
            refusal = Invalid if self._problems else BadValues
            raise refusal("; ".join([*self._problems, *self._bad_values]))
        tasks = self._draft.checked(self._problems)
        if repeats := self.repeats(tasks, not_again):
            raise Invalid("; ".join(repeats))
        if self._not_quoted:
            raise NotQuoted("; ".join(self._not_quoted), self._without)
        return tasks

    def repeats(self, tasks: Sequence[pb.PlannedTask], earlier: Iterable[pb.Task]) -> list[str]:
        """A problem for each earlier task that one of `tasks` would only do again."""
        calls = [_call(task) for task in tasks if task.input_json]
        return [
            f"{old.assignee}.{old.skill} has already run with that input, as {old.task_id}"
            for old in earlier
            if _call(old.plan) in calls
        ]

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
        old_tasks = [task for task in graph.standing() if task.task_id in leaving]
        successors = self._successors(old_tasks)
        renamed = {old: new.task_id for old, new in successors.items()}
        for old in old_tasks:
            if old.state in STATES_WITH_RESULT and roster.skill_of(old).info.side_effects:
                self._problems.append(f"{old.task_id} has taken effect, and cannot be replaced")
            if old.task_id in successors:
                _carry_over(old.plan, successors[old.task_id], renamed)
            else:
                self._problems.append(f"no new task replaces {old.task_id}; add one")
        kept = [task for task in graph.standing() if task.task_id not in leaving]
        return self.checked(not_again=kept), [key for key in graph.tasks if key in leaving]

    def _successors(self, old_tasks: Sequence[pb.Task]) -> dict[str, pb.PlannedTask]:
        """For each old task, the new one that says it replaces it, or else the likest."""
        skill_of, found = self._situation.roster.skill_of, dict(self._stands_for)
        spare = [task for task in self._draft.tasks if task not in found.values()]
        likenesses: list[Callable[[TeamSkill], str]] = [
            lambda skill: skill.key,
            lambda skill: skill.output_type,
            lambda skill: "any will do",
        ]
        for likeness in likenesses:
            for old in (old for old in old_tasks if old.task_id not in found):
                if alike := [t for t in spare if likeness(skill_of(t)) == likeness(skill_of(old))]:
                    found[old.task_id] = alike[0]
                    spare.remove(alike[0])
        return found


def _call(task: pb.PlannedTask) -> tuple[Any, ...]:
    values, flow = payloads.load_object(task.input_json), [getattr(task, key) for key in _FLOW]
    return task.assignee, task.skill, values, dict(task.input_from), *flow


def _carry_over(old: pb.PlannedTask, new: pb.PlannedTask, successors: dict[str, str]) -> None:
    """A revision changes the way there, never what was asked for."""
    new.constraints_json, new.output_format = old.constraints_json, old.output_format
    new.deadline_seconds = old.deadline_seconds
    old = deepcopy(old)
    rename(old, successors)
    new.when = new.when or old.when
    if (old.assignee, old.skill) != (new.assignee, new.skill):
        return
    new.for_each, new.skip_failed = new.for_each or old.for_each, old.skip_failed
    if old.HasField("repeat") and not new.HasField("repeat"):
        new.repeat.CopyFrom(old.repeat)
    values = payloads.load_object(new.input_json)
    if not values:  # It is the same task, tried again.
        new.input_json, new.description = old.input_json, old.description
    new.depends_on.extend(old.depends_on)
    new.after.extend(old.after)
    for name, binding in old.input_from.items():
        if name not in new.input_from and name not in values:
            new.input_from[name] = binding


def rename(task: pb.PlannedTask, renamed: dict[str, str]) -> None:
    task.depends_on[:] = [renamed.get(other, other) for other in task.depends_on]
    task.after[:] = [renamed.get(other, other) for other in task.after]
    source, pointer = source_of(task.for_each)
    task.for_each = renamed.get(source, source) + pointer
    task.when = with_tasks_renamed(task.when, renamed)
    if task.repeat.until:
        task.repeat.until = with_tasks_renamed(task.repeat.until, renamed)
    for name, binding in list(task.input_from.items()):
        source, pointer = source_of(binding)
        task.input_from[name] = renamed.get(source, source) + pointer
