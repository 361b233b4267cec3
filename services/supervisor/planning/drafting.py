"""Turning chosen skills into tasks: numbering them, and wiring them together by type."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.readers.ids import is_reference, may_hold_an_id
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark

from ..run.inputs import source_of
from ..run.roster import TeamSkill
from ..run.validation import checked_plan
from .choice import stated_input
from .situation import Situation


class Draft:
    """New tasks for a graph, not yet checked."""

    def __init__(self, situation: Situation, *, forgiving: bool = False) -> None:
        """If `forgiving`, a task still runs when the source of an optional input fails."""
        self.tasks: list[pb.PlannedTask] = []
        self.retired: set[str] = set()
        """The graph's tasks whose results must not be used."""
        self._situation = situation
        self._graph = situation.graph
        self._roster = situation.roster
        self._forgiving = forgiving
        known = {task.task_id for each in self._graph.run.decisions for task in each.tasks}
        numbered = [int(key[1:]) for key in known if re.fullmatch(r"t[0-9]+", key)]
        self._number = max([len(self._graph.tasks) - self._graph.part_count, *numbered])

    @property
    def next_id(self) -> str:
        return f"t{self._number + 1}"

    def add(self, skill: TeamSkill, values: Mapping[str, Any] | None = None) -> pb.PlannedTask:
        """With no `values`, not even empty ones, the worker reads the input from the request."""
        task = pb.PlannedTask(
            task_id=self.next_id,
            assignee=skill.worker,
            skill=skill.name,
            input_json="" if values is None else payloads.dumps(values),
        )
        self._number += 1
        self.tasks.append(task)
        return task

    def add_all(self, skills: Iterable[TeamSkill]) -> "Draft":
        for skill in in_order(self._situation, skills):
            if not self._sources(skill=skill):
                self.add(skill)
        return self

    def add_sources(self) -> None:
        """Adds the tasks whose outputs the others cannot do without."""
        for task in self.tasks:  # This reaches the tasks that it adds, too.
            for kind in required_types(self._situation, task):
                makers = self._makers(kind, task)
                if makers and not self._sources(kind=kind, other_than=task):
                    self.add(makers[0])
            for skill in [] if task.input_json else self._lookups(task):
                self.add(skill)

    def checked(self, also: Iterable[str] = ()) -> list[pb.PlannedTask]:
        """The tasks, complete and wired. Raises Invalid with their problems and those in `also`."""
        self.add_sources()
        for task in self.tasks:
            self._wire(task)
        for task in self.tasks:
            self._wire_by_name(task)
        return checked_plan(self.tasks, self._roster, self._graph, also=list(also))

    def acts_unasked(self) -> bool:
        """Whether a task would change the world with no approval of its own."""
        skills = (self._roster.skill_of(task).info for task in self.tasks)
        return any(skill.side_effects and not skill.approval for skill in skills)

    def _makers(self, kind: str, task: pb.PlannedTask) -> list[TeamSkill]:
        """A skill that changes the world runs only when it is asked for."""
        own = self._roster.skill_of(task)
        return [m for m in self._roster.producers[kind] if m is not own and not m.info.side_effects]

    def _wire(self, task: pb.PlannedTask) -> None:
        skill = self._roster.skill_of(task)
        bindings = (task.for_each, *task.input_from.values())
        stated = {*task.depends_on, *(source_of(at)[0] for at in bindings)}
        needs = self._roster.needs(skill)
        wanted = dict.fromkeys(required_types(self._situation, task), True)
        for name, kind in needs.items():
            if name not in task.input_from and name not in payloads.load_object(task.input_json):
                wanted.setdefault(kind, False)
        for kind, is_required in wanted.items():
            sources = self._sources(kind=kind, other_than=task)
            if len(sources) == 1 and not stated & set(sources):
                soft = self._forgiving and not is_required
                (task.after if soft else task.depends_on).append(sources[0])

    def _wire_by_name(self, task: pb.PlannedTask) -> None:
        """Binds a required input that nothing gives to the one new task that finds it out."""
        skill = self._roster.skill_of(task)
        for name in self._unknown_inputs(task):
            sources = [
                f"{other.task_id}/{found}"
                for other in self.tasks
                if (found := self._roster.skill_of(other).finds_out(name, skill))
                and not self._leads_to(task.task_id, other)
            ]
            if len(sources) == 1:
                task.input_from[name] = sources[0]

    def _lookups(self, task: pb.PlannedTask) -> list[TeamSkill]:
        """For each id that the task needs and nobody has given, the one skill that looks it up.

        Only reading is done on such a guess: a task with side effects has the user name the id.
        """
        skill, roster = self._roster.skill_of(task), self._roster
        takes_ids = any(map(is_reference, skill.required))
        if not takes_ids or skill.info.side_effects or may_hold_an_id(self._graph.request):
            return []
        known = self._situation.tried() | {roster.skill_of(other).key for other in self.tasks}
        lookups: dict[TeamSkill, None] = {}
        for name in filter(is_reference, self._unknown_inputs(task)):
            finders = [each for each in roster.skills.values() if each.finds_out(name, skill)]
            if not {each.key for each in finders} & known:
                usable = [
                    each
                    for each in finders
                    if not each.info.side_effects and not any(map(is_reference, each.required))
                ]
                if len(usable) == 1:
                    lookups[usable[0]] = None
        return list(lookups)

    def _unknown_inputs(self, task: pb.PlannedTask) -> list[str]:
        """The required inputs that have no value yet, and need not be in the user's own words."""
        skill = self._roster.skill_of(task)
        given = {*payloads.load_object(task.input_json), *task.input_from, *self._graph.inputs}
        marks = {name: Mark.of(skill.fields.get(name, {})) for name in skill.required}
        unknown = [n for n, m in marks.items() if n not in given and not (m.verbatim or m.request)]
        is_read = unknown and not task.input_json
        stated = stated_input(self._situation, skill) if is_read else set()
        return [name for name in unknown if name not in stated]

    def _leads_to(self, task_id: str, later: pb.PlannedTask) -> bool:
        new, reached, queue = {task.task_id: task for task in self.tasks}, set[str](), [later]
        for task in queue:
            bound = (source_of(binding)[0] for binding in task.input_from.values())
            before = {*task.depends_on, *task.after, *bound} - reached
            reached |= before
            queue += [new[each] for each in before if each in new]
        return task_id in reached

    def _sources(
        self,
        *,
        kind: str = "",
        skill: TeamSkill | None = None,
        other_than: pb.PlannedTask | None = None,
    ) -> list[str]:
        """The tasks that give this type, or run this skill: the new ones, or else the latest."""

        def gives(task: pb.PlannedTask) -> bool:
            its = self._roster.skill_of(task)
            return its is skill if skill else its.output_type == kind and task is not other_than

        done = [
            task.task_id
            for task in self._graph.standing()
            if task.state in STATES_WITH_RESULT and task.task_id not in self.retired
            if gives(task.plan)
        ]
        return [task.task_id for task in self.tasks if gives(task)] or done[-1:]


def required_types(situation: Situation, task: pb.PlannedTask) -> list[str]:
    """The output types without which a task cannot run."""
    roster = situation.roster
    skill = roster.skill_of(task)
    given = {*payloads.load_object(task.input_json), *task.input_from, *situation.graph.inputs}
    missing = [name for name in skill.required if name not in given]
    kinds = [kind for name, kind in roster.needs(skill).items() if name in missing]
    # A skill may take another's output as its whole input.
    whole = skill.input_type in roster.producers and skill.input_type != skill.output_type
    if whole and set(missing) - stated_input(situation, skill):
        kinds.append(skill.input_type)
    return kinds


def in_order(situation: Situation, skills: Iterable[TeamSkill]) -> list[TeamSkill]:
    """The skills and those whose outputs they need, each after its sources, else in team order."""
    roster = situation.roster
    wanted = set(skills)
    ordered: list[TeamSkill] = []
    seen: set[TeamSkill] = set()

    def visit(skill: TeamSkill) -> None:
        if skill in seen:
            return
        seen.add(skill)
        needed = required_types(situation, pb.PlannedTask(assignee=skill.worker, skill=skill.name))
        for kind in dict.fromkeys([*roster.needs(skill).values(), *needed]):
            makers = [maker for maker in roster.producers[kind] if maker is not skill]
            harmless = [maker for maker in makers if not maker.info.side_effects]
            chosen = [maker for maker in makers if maker in wanted]
            for maker in chosen or (harmless[:1] if kind in needed else []):
                wanted.add(maker)
                visit(maker)
        ordered.append(skill)

    for skill in roster.skills.values():
        if skill in wanted:
            visit(skill)
    return ordered
