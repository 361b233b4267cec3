"""How a run ends: its state, its gaps, and its output for a backend."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, task_state_name
from cardmesh.errors import Invalid, clip
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import properties
from cardmesh.text.causes import cause_in

from .graph import SKIPPED, SUCCEEDED, Graph, has_parts, is_unwanted
from .inputs import source_of
from .phrases import say
from .roster import Roster
from .transitions import OUTCOME_UNKNOWN, cause_of
from .unread import unread_by_run


def gaps_of(graph: Graph, roster: Roster) -> list[str]:
    """What a report must own up to, besides its failed tasks."""
    # What a plan left out no longer counts once a person has edited that plan.
    kept = {task.decision for task in graph.tasks.values()}
    decisions = [each for each in graph.run.decisions if each.number in kept or not each.tasks]
    parts = dict.fromkeys(p for each in decisions if not each.otherwise for p in each.uncovered)
    gaps = [say(graph, "uncovered", part=clip(part, 200)) for part in parts]
    if any(decision.maker != pb.MAKER_CALLER for decision in graph.run.decisions[:1]):
        gaps += [say(graph, "absent", worker=worker) for worker in roster.absent]
    if graph.stopping is not None:
        error = graph.stopping.error
        cause = cause_in(graph.created.language, error.code, error.message)
        gaps.append(say(graph, "stopped", cause=cause))
    return gaps


def has_key_figures(task: pb.Task, roster: Roster) -> bool:
    return task.state in STATES_WITH_RESULT and roster.skill_of(task).has_key_figures


def may_conflict(graph: Graph, roster: Roster) -> bool:
    """Only key figures can disagree, so most runs need not ask the reporter."""
    return sum(has_key_figures(task, roster) for task in graph.standing()) > 1


def obvious_finish(graph: Graph, roster: Roster) -> pb.Decision | None:
    """The decision to finish, where no strategy could make another move."""
    strategy, decisions = roster.settings.strategy, graph.run.decisions
    finish = partial(pb.Decision, kind=pb.DECISION_KIND_FINISH, usage=pb.Usage(cost_usd=0))
    if roster.fixed_plan and decisions:
        return finish(maker=pb.MAKER_CALLER, reason="the plan has run")
    if strategy != "plan" and decisions and decisions[0].maker == pb.MAKER_CALLER:
        return finish(maker=pb.MAKER_CALLER, reason="the caller's plan has run")
    all_in = graph.tasks and all(task.state in STATES_WITH_RESULT for task in graph.standing())
    goes_on = strategy == "loop" and not roster.lone_agent
    if not all_in or goes_on or (strategy == "plan" and may_conflict(graph, roster)):
        return None
    return finish(maker=pb.MAKER_MATCHER, reason="every task is done")


def wants_prose(graph: Graph, roster: Roster) -> bool:
    return not (graph.created.skip_report or roster.settings.skip_report)


def needs_reporting(graph: Graph, roster: Roster) -> bool:
    """Whether the ending takes a report, a comparison of results, or the team's output."""
    has_output = bool(roster.settings.output_schema)
    return wants_prose(graph, roster) or has_output or may_conflict(graph, roster)


def stopped_ending(graph: Graph) -> pb.RunEnding:
    """How a run that was told to stop ends. It names each side effect that may have happened."""
    assert graph.stopping is not None
    ending = pb.RunEnding(state=graph.stopping.state, error=graph.stopping.error)
    unclear = [task for task in graph.tasks.values() if task.result.error.code == OUTCOME_UNKNOWN]
    unclear = [task for task in unclear if not (task.replaced or has_parts(task.plan))]
    if unclear:
        tasks = ", ".join(f"{task.task_id} ({task.assignee}.{task.skill})" for task in unclear)
        ending.notices.append(clip(say(graph, "unknown_outcomes", tasks=tasks)))
        ending.error.message = f"{ending.error.message}. {ending.notices[0]}"
    return ending


def ending_of(graph: Graph, roster: Roster, conflicts: Sequence[pb.Conflict]) -> pb.RunEnding:
    if graph.stopping is not None:
        return stopped_ending(graph)
    conclusion, tasks = graph.conclusion, graph.standing()
    assert conclusion is not None
    short = sorted((t for t in tasks if t.state != SUCCEEDED), key=lambda t: t.state == SKIPPED)
    by_code = {task.result.error.code: task for task in reversed(short)}
    gaps = gaps_of(graph, roster)

    if task := by_code.get("MODEL_REJECTED"):
        return _ending(pb.RUN_STATE_FAILED, _error_of(task))
    if roster.settings.on_invalid == "escalate" and (task := by_code.get("INVALID_RESULT")):
        return _ending(pb.RUN_STATE_NEEDS_HUMAN, _error_of(task))
    if task := by_code.get(OUTCOME_UNKNOWN):
        return _ending(pb.RUN_STATE_NEEDS_HUMAN, _error_of(task))
    if short:
        error = _error_of(short[0])
    elif conflicts:
        error = pb.Error(code="CONFLICT", message=clip(conflicts[0].message))
    elif roster.absent and gaps:
        error = pb.Error(code="WORKER_UNREACHABLE", message=next(iter(roster.absent.values())))
    elif not (tasks or conclusion.kind == pb.DECISION_KIND_REPLY or _skipped_some(graph)):
        error = pb.Error(code="NO_MATCHING_SKILL", message=say(graph, "no_skill"))
    elif gaps:
        error = pb.Error(code="NOT_COVERED", message=clip(gaps[0]))
    elif unread := unread_by_run(graph):
        error = pb.Error(code="NOT_COVERED", message=clip(unread))
    elif conclusion.kind == pb.DECISION_KIND_ESCALATE:
        error = pb.Error(code="CONFLICT", message=clip(conclusion.reason))
    else:
        return pb.RunEnding(state=pb.RUN_STATE_SUCCEEDED)
    if conclusion.kind == pb.DECISION_KIND_ESCALATE:
        return _ending(pb.RUN_STATE_NEEDS_HUMAN, error)
    answered = conclusion.kind == pb.DECISION_KIND_REPLY
    if answered or any(task.state in STATES_WITH_RESULT for task in tasks):
        return _ending(pb.RUN_STATE_DEGRADED, error)
    return _ending(pb.RUN_STATE_FAILED, error)


def _skipped_some(graph: Graph) -> bool:
    return any(map(is_unwanted, graph.tasks.values()))


def _ending(state: pb.RunState.ValueType, error: pb.Error) -> pb.RunEnding:
    return pb.RunEnding(state=state, error=error)


def _error_of(task: pb.Task) -> pb.Error:
    what = f"task {task.task_id} ({task.assignee}.{task.skill}) {task_state_name(task.state)}"
    code = task.result.error.code or "TASK_FAILED"
    return pb.Error(code=code, message=clip(f"{what}: {cause_of(task)}"))


def output_of(roster: Roster, tasks: Sequence[pb.Task], data: Mapping[str, Any]) -> str:
    """The team's output, put together by code from the tasks' `data`. Raises Invalid."""
    settings = roster.settings
    assert settings.output_schema is not None

    # Each item of a map counts as a result.
    results = {t.task_id: data[t.task_id] if t.plan.for_each else [data[t.task_id]] for t in tasks}

    def results_of(name: str) -> list[Any]:
        is_an_id = any(task.task_id == name for task in roster.fixed_plan)
        return [
            result
            for t in tasks
            if name
            in ((t.task_id,) if is_an_id else (t.assignee, t.skill, f"{t.assignee}.{t.skill}"))
            for result in results[t.task_id]
        ]

    has_empty_map = not all(results.values())
    output = {}
    for field, schema in properties(settings.output_schema).items():
        if field in settings.output_from:
            name, pointer = source_of(settings.output_from[field])
            found = [value for result in results_of(name) for value in _at(result, pointer)]
        else:
            found = [
                r[field] for r in chain(*results.values()) if isinstance(r, dict) and field in r
            ]
            found = found or results_of(field)
        if schema.get("type") == "array" and (found or has_empty_map):
            output[field] = [
                x for each in found for x in (each if isinstance(each, list) else [each])
            ]
        elif any(each != found[0] for each in found):
            raise Invalid(f"several results give {field!r}; choose one under `output_from`")
        elif found:
            output[field] = found[0]
    if wrong := problems(output, settings.output_schema):
        raise Invalid(f"the results do not make up the team's output: {'; '.join(wrong)}")
    return payloads.dumps(output)


def _at(result: Any, pointer: str) -> list[Any]:
    try:
        return [resolve_pointer(result, pointer)]
    except (JsonPointerException, TypeError):
        return []
