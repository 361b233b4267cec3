"""Checking a plan before anything runs, and spelling out what it leaves implicit."""

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from graphlib import CycleError, TopologicalSorter

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError, Invalid
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import (
    Schema,
    child_pointer,
    output_name,
    properties,
    resolve,
    schema_at,
    type_name,
)

from .conditions import Typed, names_in, optional_tasks, problem_with
from .formats import check_format
from .graph import TASK_TRANSITIONS, Graph, is_unwanted
from .inputs import INPUT, ITEM, PREVIOUS, literal_input, source_of
from .roster import Roster, TeamSkill

_TASK_ID = re.compile(r"[\w.-]{1,64}")
_MAX_CYCLES = 10
MAX_SECONDS = 10 * 365 * 24 * 3600
BAD_DEADLINE = f"deadline_seconds must be from 0, for none, to {MAX_SECONDS:,}"


def checked_plan(
    plan: Sequence[pb.PlannedTask],
    roster: Roster,
    graph: Graph,
    *,
    without: Collection[str] = (),
    also: Sequence[str] = (),
) -> list[pb.PlannedTask]:
    """The plan with every skill, dependency and binding filled in, as an addition to `graph`.

    Raises Invalid with all of its problems, and those in `also`. The graph's tasks in `without`
    are about to be removed, because a person has edited them into this plan.
    """
    check = _Check(plan, roster, graph, without)
    if found := [*check.problems, *also]:
        raise Invalid("; ".join(found), reason="INVALID_PLAN")
    return check.tasks


class _Check:
    def __init__(
        self, plan: Sequence[pb.PlannedTask], roster: Roster, graph: Graph, without: Collection[str]
    ) -> None:
        self.problems: list[str] = []
        self.tasks = [deepcopy(task) for task in plan]
        self._roster = roster
        self._graph = graph
        self._edited = bool(without)
        kept = (task for task in graph.tasks.values() if not task.part_of)
        self._earlier = {task.task_id: task for task in kept if task.task_id not in without}
        self._skills = {key: roster.skill_of(task) for key, task in self._earlier.items()}
        self._ids = set(self._earlier)

        total, limit = len(self._earlier) + len(plan), roster.settings.max_tasks
        if total > limit:
            self.problems.append(f"it has {total} tasks, and the team's max_tasks is {limit}")
            return
        chosen = [self._identify(task) for task in self.tasks]
        for task, skill in zip(self.tasks, chosen, strict=True):
            self._check_dependencies(task)
            self._check_terms(task)
            if skill is not None:
                self._check_repetition(task)
                self._check_input(task, skill)
                self._check_conditions(task)
        self._check_cycles()

    def _fault(self, task: pb.PlannedTask, problem: str) -> None:
        self.problems.append(f"task {task.task_id[:64] or '(no id)'}: {problem}")

    def _identify(self, task: pb.PlannedTask) -> TeamSkill | None:
        if not _TASK_ID.fullmatch(task.task_id):
            self._fault(task, "an id is 1 to 64 letters, digits, '_', '.' and '-'")
        elif task.task_id in self._ids:
            self._fault(task, "the id is repeated")
        self._ids.add(task.task_id)
        try:
            given = payloads.load_object(task.input_json).keys() | task.input_from.keys()
        except ValueError as error:
            self._fault(task, f"input: {error}")
            return None
        if task.assignee in self._roster.absent:
            raise CardmeshError(self._roster.absent[task.assignee], reason="WORKER_UNREACHABLE")
        worker = self._roster.workers.get(task.assignee)
        if worker is None:
            known = suggest(task.assignee, self._roster.workers)
            if task.assignee in self._roster.skills:
                known = "give the worker as `assignee`, and its skill as `skill`"
            self._fault(task, f"unknown worker {task.assignee!r}; {known}")
            return None
        names = [skill.name for skill in worker.skills]
        unusable = [key.partition(".") for key in self._roster.unusable] if not names else []
        task.skill = task.skill or next((s for w, _, s in unusable if w == task.assignee), "")
        task.skill = task.skill or self._likeliest(task, names, given)
        if cause := self._roster.unusable.get(f"{task.assignee}.{task.skill}"):
            self._fault(task, cause)
            return None
        if task.skill not in names:
            known = suggest(task.skill, names)
            said = f"unknown skill {task.skill!r}" if task.skill else "say which skill"
            self._fault(task, f"{said} of {worker.name}; {known}")
            return None
        skill = self._roster.skill_of(task)
        self._skills.setdefault(task.task_id, skill)
        return skill

    def _likeliest(self, task: pb.PlannedTask, names: list[str], given: set[str]) -> str:
        """The skill that a task means, or "" if neither its input nor its words say."""
        skills = {name: self._roster.skills[f"{task.assignee}.{name}"] for name in names}
        fitting = [name for name in names if all(map(skills[name].takes, given))] or names
        complete = [name for name in fitting if given and given >= set(skills[name].required)]
        fitting = complete or fitting
        if len(fitting) == 1:
            return fitting[0]
        for match in self._roster.matcher.rank(task.description or self._graph.request):
            candidate = match.candidate
            if match.score > 0 and candidate.worker == task.assignee and candidate.skill in fitting:
                return candidate.skill
        return ""

    def _check_dependencies(self, task: pb.PlannedTask) -> None:
        implied = [source_of(binding)[0] for _, binding in sorted(task.input_from.items())]
        optional = [each for each in optional_tasks(task.when) if each not in implied]
        task.after.extend(optional)
        implied += [*names_in(task.when, "tasks"), *names_in(task.repeat.until, "tasks")]
        implied = [source_of(task.for_each)[0], *(i for i in implied if i not in task.after)]
        implied = [each for each in implied if each not in ("", INPUT, ITEM, PREVIOUS)]
        needed = dict.fromkeys([*task.depends_on, *implied])
        task.depends_on[:] = needed
        task.after[:] = [other for other in dict.fromkeys(task.after) if other not in needed]
        for other in (*task.depends_on, *task.after):
            earlier = self._earlier.get(other)
            if other not in self._ids:
                hint = "; a pointer's steps follow '/'" if "." in other else ""
                self._fault(task, f"it depends on {other[:64]!r}, which is not in the plan{hint}")
            elif earlier and other in needed and _gave_none(earlier):
                self._fault(task, f"it depends on {other}, which gave no result")

    def _check_terms(self, task: pb.PlannedTask) -> None:
        if not 0 <= task.deadline_seconds <= MAX_SECONDS:
            self._fault(task, BAD_DEADLINE)
        try:
            payloads.load_object(task.constraints_json)
        except ValueError as error:
            self._fault(task, f"constraints: {error}")
        if task.output_format.lstrip().startswith("{"):
            try:
                check_format(task.output_format)
            except ValueError as error:
                self._fault(task, f"output_format is no JSON Schema that can be used: {error}")

    def _check_repetition(self, task: pb.PlannedTask) -> None:
        if task.HasField("repeat") and task.repeat.max < 1:
            self._fault(task, "repeat needs `max`, the most rounds, of 1 or more")
        if task.skip_failed and not task.for_each:
            self._fault(task, "skip_failed goes with for_each")
        if source_of(task.for_each)[0] in (ITEM, PREVIOUS):
            self._fault(task, "for_each points into a task's result or $input")
        elif task.for_each and (found := self._pointed_to(task, task.for_each)):
            kind = found.schema.get("type")
            if isinstance(kind, str) and kind != "array":
                self._fault(
                    task, f"for_each takes a list, but {task.for_each} is {_kind(found.schema)}"
                )

    def _check_conditions(self, task: pb.PlannedTask) -> None:
        for key, expression in (("when", task.when), ("repeat.until", task.repeat.until)):
            read = [each for each in names_in(expression, "tasks") if each]
            if not expression or not self._skills.keys() >= set(read):
                continue
            sources = {"input": INPUT} | ({"item": ITEM} if task.for_each else {})
            sources |= {"result": PREVIOUS} if key != "when" else {}
            variables = {
                name: self._source(task, at) or Typed({}, {}) for name, at in sources.items()
            }
            results = {each: self._skills[each].output_schema for each in read}
            if problem := problem_with(expression, variables, results):
                self._fault(task, f"{key}: {problem}")

    def _source(self, task: pb.PlannedTask, source: str) -> Typed | None:
        """The schema of what a binding points into. None if that is itself at fault."""
        if source == ITEM:
            of, pointer = source_of(task.for_each)
            whole = self._source(task, of) if of not in ("", ITEM) else None
            item = whole and schema_at(whole.root, f"{pointer}/0")
            return Typed(item, whole.root) if whole and item is not None else None
        if source == INPUT:
            root: Schema = self._roster.settings.input_schema or {}
        elif source == PREVIOUS:
            root = self._roster.skills[f"{task.assignee}.{task.skill}"].output_schema
        elif source in self._skills:
            root = self._skills[source].output_schema
        else:
            return None
        return Typed(root, root)

    def _pointed_to(self, task: pb.PlannedTask, binding: str) -> Typed | None:
        source, pointer = source_of(binding)
        if (whole := self._source(task, source)) is None:
            return None
        found = schema_at(whole.root, pointer, whole.schema)
        if found is None:
            what = source if source.startswith("$") else f"the output of {source}"
            above, _, step = pointer.rpartition("/")
            near = properties(
                schema_at(whole.root, above, whole.schema) or whole.schema, whole.root
            )
            is_list = resolve(*whole).get("type") == "array"
            hint = (
                "it is a list, to take whole or by for_each"
                if is_list and not near
                else suggest(step, near)
            )
            self._fault(task, f"{what} has nothing at {pointer}; {hint}")
        return None if found is None else Typed(found, whole.root)

    def _check_input(self, task: pb.PlannedTask, skill: TeamSkill) -> None:
        values = literal_input(self._graph, task, self._roster, edited=self._edited)
        for name in (*values, *task.input_from):
            if not skill.takes(name):
                self._fault(
                    task, f"{skill.name} has no input {name!r}; {suggest(name, skill.fields)}"
                )
        for problem in problems(values, skill.input_schema, partial=True) if values else ():
            self._fault(task, f"input {problem}")
        self._bind_by_type(task, skill, values.keys())
        for name, binding in sorted(task.input_from.items()):
            self._check_binding(task, skill, name, binding)
        for name, value in payloads.load_object(task.input_json).items():
            is_flow = task.for_each or task.HasField("repeat") or self._roster.fixed_plan
            if (
                is_flow
                and isinstance(value, str)
                and source_of(value)[0] in (INPUT, ITEM, PREVIOUS)
            ):
                self._fault(task, f"{name}: {value[:64]} belongs under input_from")
        # A team's own plan is also checked before there is any input.
        known = {*values, *task.input_from, *properties(self._roster.settings.input_schema or {})}
        for name in skill.required if skill.info.team else ():  # It has no worker to ask for it.
            if name not in known:
                self._fault(task, f"the team {skill.info.team} needs the input {name!r}")
        for name, kind in self._roster.needs(skill).items():
            if name in skill.required and name not in known:
                makers = " or ".join(each.key for each in self._roster.producers[kind])
                self._fault(task, f"the input {name!r} must come from exactly one task of {makers}")

    def _bind_by_type(self, task: pb.PlannedTask, skill: TeamSkill, given: Collection[str]) -> None:
        def only_source(kind: str) -> str | None:
            before = [each for each in (*task.depends_on, *task.after) if each in self._skills]
            found = [each for each in before if kind and self._skills[each].output_type == kind]
            return found[0] if len(found) == 1 else None

        whole, item = only_source(skill.input_type), self._source(task, ITEM)
        item_type = type_name(*item) if item else ""
        for name, field in skill.fields.items():
            if name in given or name in task.input_from:
                continue
            if item_type and item_type == type_name(field):
                task.input_from[name] = ITEM
            elif (
                item
                and item_type == skill.input_type != ""
                and (key := _key_for(name, field, item.schema))
            ):
                task.input_from[name] = child_pointer(ITEM, key)
            elif source := only_source(type_name(field)):
                task.input_from[name] = source
            elif whole and (key := _key_for(name, field, self._skills[whole].output_schema)):
                task.input_from[name] = child_pointer(whole, key)

    def _check_binding(
        self, task: pb.PlannedTask, skill: TeamSkill, name: str, binding: str
    ) -> None:
        source = source_of(binding)[0]
        if source == ITEM and not task.for_each:
            return self._fault(task, "$item goes with for_each")
        if source == PREVIOUS and not task.HasField("repeat"):
            return self._fault(task, "$previous goes with repeat")
        if source in task.after and name in skill.required:
            self._fault(task, f"the input {name!r} is required, so list {source} in depends_on")
        if (found := self._pointed_to(task, binding)) is None or name not in skill.fields:
            return
        given, taken = resolve(*found), skill.fields[name]
        if not _fits(given, taken, found.root, skill.input_schema):
            wanted = _kind(taken) + " of another shape" * (_kind(given) == _kind(taken))
            self._fault(task, f"{binding} is {_kind(given)}, but {name!r} takes {wanted}")

    def _check_cycles(self) -> None:
        edges = {task.task_id: {*task.depends_on, *task.after} for task in self.tasks}
        for _ in range(_MAX_CYCLES):
            try:
                TopologicalSorter(edges).prepare()
                return
            except CycleError as error:
                cycle = error.args[1]
                self.problems.append(f"task {cycle[0]}: it is in a cycle: {' -> '.join(cycle)}")
                for task_id in cycle:
                    edges.pop(task_id, None)


def _gave_none(task: pb.Task) -> bool:
    has_ended = task.state not in TASK_TRANSITIONS
    return has_ended and task.state not in STATES_WITH_RESULT and not is_unwanted(task)


def _fits(given: Schema, taken: Schema, output: Schema, input_: Schema, depth: int = 6) -> bool:
    """Whether a value of the schema `given`, a part of `output`, can be `taken` into `input_`."""
    have, want = given.get("type"), taken.get("type")
    if not isinstance(have, str) or not isinstance(want, str) or not depth:
        return True
    pairs = []
    if have == want == "array":
        pairs = [(resolve(given.get("items", {}), output), resolve(taken.get("items", {}), input_))]
    elif have == want == "object" and "properties" in given:
        has, takes = properties(given, output), properties(taken, input_)
        keys = {name: key for name in takes if (key := _key_for(name, takes[name], given))}
        if not keys.keys() | has.keys() >= set(taken.get("required", ())):
            return False
        pairs = [(has[key], takes[name]) for name, key in keys.items()]
    same = have == want or (have, want) == ("integer", "number")
    return same and all(_fits(inner, to, output, input_, depth - 1) for inner, to in pairs)


def _key_for(name: str, field: Schema, output: Schema) -> str | None:
    """The key in `output` that holds the value for an input field, if there is one."""
    keys = resolve(output, output).get("properties", {})
    return next((key for key in (output_name(name, field), name) if key in keys), None)


def _kind(schema: Schema) -> str:
    name = type_name(schema) or schema["type"]
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"
