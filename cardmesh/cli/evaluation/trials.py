"""Trying a case on a team, and saying where the outcome departs from it."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, STATES_WITH_RESULT, run_state_name
from cardmesh.cli.evaluation.cases import BadCases, Case
from cardmesh.client import Client
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError, clip
from cardmesh.schema import payloads

_FAULTS_OF_THE_CASE = ("INVALID_", "LIMIT_EXCEEDED")


@dataclass
class Trial:
    case: Case
    tasks: Sequence[pb.PlannedTask] = ()
    problems: list[str] = field(default_factory=list)
    """Empty if the case passed."""
    usage: pb.Usage = field(default_factory=pb.Usage)
    seconds: float = 0
    request_id: str = ""
    """Empty if the case was only previewed."""
    fell_back: bool = False
    """The matcher decided in the place of a model that was asked."""


def check_names(cases: Sequence[Case], team: pb.Team) -> None:
    """Raises BadCases for a name that the team lacks, which would pass for the team's mistake."""
    # A key with a dot is one skill that was left out. Its worker is there.
    if causes := [cause for name, cause in team.absent_workers.items() if "." not in name]:
        raise CardmeshError(min(causes), reason="WORKER_UNREACHABLE")
    workers = [worker.name for worker in team.workers]
    skills = [n for w in team.workers for s in w.skills for n in (f"{w.name}.{s.name}", s.name)]
    for case in cases:
        tasks = [name for edge in case.edges or () for name in edge]
        tasks += [place.partition("/")[0] for place in case.facts]
        for kind, names, known in (
            ("worker", case.workers, workers),
            ("skill", case.skills, skills),
            ("skill or worker", tasks, skills + workers),
        ):
            for name in names or ():
                if name not in known:
                    advice = suggest(name, known)
                    raise BadCases(f"{case.id}: {team.name} has no {kind} {name!r}; {advice}")


def try_case(client: Client, team: pb.Team, case: Case, *, run: bool) -> Trial:
    """Runs the case if `run` or if it has facts, and otherwise only previews its plan."""
    trial, started = Trial(case), time.monotonic()
    try:
        (_run if run or case.facts else _preview)(client, team, trial)
    except CardmeshError as error:
        if not error.reason.startswith(_FAULTS_OF_THE_CASE):
            raise
        trial.problems.append(str(error))
    trial.seconds = time.monotonic() - started
    return trial


def previews_whole_plan(team: pb.Team) -> bool:
    """A loop decides one task at a time, so its preview is only the first."""
    return team.strategy != "loop"


def _preview(client: Client, team: pb.Team, trial: Trial) -> None:
    case = trial.case
    values = payloads.dumps(case.input) if case.input else ""
    request = pb.PreviewPlanRequest(team=team.name, goal=case.goal, input_json=values)
    decision = client.call(request).decision
    trial.tasks, trial.usage = decision.tasks, decision.usage
    trial.fell_back = bool(decision.fallback)
    is_whole = previews_whole_plan(team) or not trial.tasks
    trial.problems += _plan_problems(case, trial.tasks, is_whole)


def _run(client: Client, team: pb.Team, trial: Trial) -> None:
    case = trial.case
    run = client.run(
        team.name,
        case.goal,
        input=case.input,
        files=case.files,
        today=case.today or "",
        labels={"source": "eval"},
    )
    standing = [task for task in run.tasks if not task.replaced]
    trial.tasks = [task.plan for task in standing]
    trial.usage, trial.request_id = run.usage, run.request_id
    trial.fell_back = any(decision.fallback for decision in run.decisions)
    trial.problems += _plan_problems(case, trial.tasks, is_whole=True)
    if run.state not in FINAL_RUN_STATES:
        client.cancel(run.request_id, "nobody answers during an evaluation")
        trial.problems.append("the run waited for a person")
    elif standing and run.state not in (pb.RUN_STATE_SUCCEEDED, pb.RUN_STATE_DEGRADED):
        trial.problems.append(f"the run ended as {run_state_name(run.state)}: {run.error.message}")
    results = [(t.plan, client.data(t)) for t in standing if t.state in STATES_WITH_RESULT]
    trial.problems += _fact_problems(case, results)


def _plan_problems(case: Case, tasks: Sequence[pb.PlannedTask], is_whole: bool) -> Iterator[str]:
    for expected, names_of in ((case.workers, _worker_names), (case.skills, _skill_names)):
        if expected is None:
            continue
        missing = [name for name in expected if not any(name in names_of(t) for t in tasks)]
        extra = [names_of(task)[0] for task in tasks if not set(names_of(task)) & set(expected)]
        if missing and is_whole:
            yield f"missing {', '.join(missing)}"
        if extra:
            yield f"unexpected {', '.join(dict.fromkeys(extra))}"
    if case.edges is not None and is_whole:
        yield from _edge_problems(case.edges, tasks)


def _edge_problems(
    expected: Sequence[tuple[str, str]], tasks: Sequence[pb.PlannedTask]
) -> Iterator[str]:
    names = {task.task_id: _names(task) for task in tasks}
    edges = [
        (names[source], names[task.task_id])
        for task in tasks
        for source in (*task.depends_on, *task.after)
        if source in names
    ]
    for first, second in expected:
        if not any(first in sources and second in targets for sources, targets in edges):
            yield f"missing edge {first} -> {second}"
    for sources, targets in edges:
        if not any(first in sources and second in targets for first, second in expected):
            yield f"unexpected edge {sources[0]} -> {targets[0]}"


def _fact_problems(case: Case, results: Sequence[tuple[pb.PlannedTask, Any]]) -> Iterator[str]:
    for place, expected in case.facts.items():
        name = place.partition("/")[0]
        found = []
        for data in (data for task, data in results if name in _names(task)):
            try:
                found.append(resolve_pointer(data, place.removeprefix(name)))
            except JsonPointerException:
                continue
        if not any(_same(value, expected) for value in found):
            held = clip(payloads.dumps(found[0]), 200) if found else "absent"
            yield f"{place} is {held}, not {clip(payloads.dumps(expected), 200)}"


def _same(value: Any, expected: Any) -> bool:
    """Equal as JSON, but for the noise in a float."""
    if isinstance(value, bool) or isinstance(expected, bool):
        return value is expected
    if isinstance(value, float) and isinstance(expected, int | float):
        return math.isclose(value, expected)
    if isinstance(value, list) and isinstance(expected, list):
        return len(value) == len(expected) and all(map(_same, value, expected))
    if isinstance(value, dict) and isinstance(expected, dict):
        return value.keys() == expected.keys() and all(_same(value[k], expected[k]) for k in value)
    return bool(value == expected)


def _worker_names(task: pb.PlannedTask) -> tuple[str, ...]:
    return (task.assignee,)


def _skill_names(task: pb.PlannedTask) -> tuple[str, ...]:
    return f"{task.assignee}.{task.skill}", task.skill


def _names(task: pb.PlannedTask) -> tuple[str, ...]:
    return _skill_names(task) + _worker_names(task)
