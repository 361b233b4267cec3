"""What a person's response to a wait does to a run."""

from typing import Any, NoReturn

from cardmesh import v1 as pb
from cardmesh.cards import run_state_name
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError
from cardmesh.readers.given import converted
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems

from .graph import FAILED, PENDING, SUCCEEDED, Graph, seconds
from .inputs import today_of
from .limits import check_text, checked_input
from .phrases import say
from .results import accept
from .roster import Roster
from .transitions import OUTCOME_UNKNOWN, add_decision, close_wait, failure, stop
from .validation import checked_plan

_RESPONSES = {
    pb.WAIT_KIND_QUESTION: ("answer", "reject"),
    pb.WAIT_KIND_PLAN_APPROVAL: ("approve", "plan", "reject"),
    pb.WAIT_KIND_TASK_APPROVAL: ("approve", "reject"),
    pb.WAIT_KIND_UNCLEAR_OUTCOME: ("approve", "result_json", "reject"),
}


def resume(graph: Graph, roster: Roster, request: pb.ResumeRunRequest, by: str) -> None:
    wait = wait_to_settle(graph, request.wait_id)
    if graph.now >= seconds(wait.expire_time):
        _refuse(f"the wait {wait.wait_id} has expired", "WRONG_STATE")
    response = request.WhichOneof("response")
    if response not in _RESPONSES[wait.kind] or (response == "approve" and not request.approve):
        _refuse(f"the wait {wait.wait_id} takes one of: {', '.join(_RESPONSES[wait.kind])}")
    edits = checked_input(request.input_json)
    if edits and (response != "approve" or wait.kind != pb.WAIT_KIND_TASK_APPROVAL):
        _refuse("input can be changed only when approving a task or a tool call")
    if wait.responses and ("edit" if edits else response) not in wait.responses:
        _refuse(f"the wait {wait.wait_id} allows only: {', '.join(wait.responses)}")
    match response:
        case "approve" if edits:
            edited = payloads.dumps(_edited_input(graph, roster, wait, edits))
            close_wait(graph, wait, pb.VERDICT_EDITED, by=by, input_json=edited)
            _go_on(graph, wait)
        case "answer":
            check_text("the answer", request.answer)
            if not is_an_answer(wait, request.answer):
                _refuse(f"answer with one of: {', '.join(wait.question.choices)}")
            for alike in same_question(graph, wait):
                close_wait(graph, alike, pb.VERDICT_ANSWERED, request.answer, by)
                _go_on(graph, alike)
        case "approve":
            close_wait(graph, wait, pb.VERDICT_APPROVED, by=by)
            _go_on(graph, wait)
        case "reject":
            _reject(graph, roster, wait, request.reject, by)
        case "plan":
            _edit(graph, roster, wait, request.plan, by)
        case "result_json":
            _supply(graph, roster, wait, request.result_json, by)


def is_an_answer(wait: pb.Wait, text: str) -> bool:
    """Any words may answer a question, unless it is about which name a file goes under."""
    return bool(wait.task_id) or not wait.question.field or text.strip() in wait.question.choices


def same_question(graph: Graph, wait: pb.Wait) -> list[pb.Wait]:
    """`wait`, and those in which other skills ask the very same, so that one answer does for all.

    Two tasks of one skill are about different things, so each keeps its own question.
    """
    alike: dict[tuple[str, str] | None, pb.Wait] = {}
    for each in (wait, *graph.run.waits):
        task = graph.tasks.get(each.task_id)
        is_alike = each.kind == wait.kind and each.question == wait.question
        if each is wait or (is_alike and not (each.child_wait_id or wait.child_wait_id)):
            alike.setdefault((task.assignee, task.skill) if task else None, each)
    return list(alike.values())


def wait_to_settle(graph: Graph, wait_id: str) -> pb.Wait:
    run = graph.run
    if any(wait.wait_id == wait_id for wait in run.closed_waits):
        _refuse(f"the wait {wait_id} has already been settled", "WRONG_STATE")
    if not run.waits or graph.stopping:
        state = "stopping" if graph.stopping and not graph.finished else run_state_name(run.state)
        _refuse(f"the run {run.request_id} is {state}, and waits for nobody", "WRONG_STATE")
    open_ids = ", ".join(wait.wait_id for wait in run.waits)
    if not wait_id:
        first = run.waits[0]
        one_answer = first.kind == pb.WAIT_KIND_QUESTION
        if len(run.waits) > (len(same_question(graph, first)) if one_answer else 1):
            _refuse(f"several waits are open; say which: {open_ids}")
        return first
    for wait in run.waits:
        if wait.wait_id == wait_id:
            return wait
    _refuse(f"there is no wait {wait_id!r}; the open ones are: {open_ids}", "UNKNOWN_WAIT")


def _go_on(graph: Graph, wait: pb.Wait) -> None:
    if wait.task_id and not any(other.task_id == wait.task_id for other in graph.run.waits):
        graph.move(wait.task_id, PENDING)


def _edited_input(
    graph: Graph, roster: Roster, wait: pb.Wait, edits: dict[str, Any]
) -> dict[str, Any]:
    if wait.tool:  # Its schema is not known here, but its arguments show their types.
        values = payloads.load_object(wait.input_json)
        for name in (name for name in edits if name not in values):
            _refuse(f"the call to {wait.tool} has no {name[:64]!r}; {suggest(name, values)}")
        return values | {name: _like(values[name], name, new) for name, new in edits.items()}
    task = graph.tasks[wait.task_id]
    skill = roster.skill_of(task)
    for name in (name for name in edits if not skill.takes(name)):
        _refuse(f"{skill.key} has no input {name[:64]!r}; {suggest(name, skill.fields)}")
    edits = converted(edits, skill.input_schema, today_of(graph))
    if found := problems(edits, skill.input_schema, partial=True):
        _refuse(f"the input is not valid: {'; '.join(found)}")
    return payloads.load_object(task.result.filled_json) | edits


def _like(old: Any, name: str, new: Any) -> Any:
    """A command line has only text, which for an argument of another type is read as JSON."""
    if not isinstance(new, str) or isinstance(old, str | None):
        return new
    try:
        return payloads.loads(new)
    except ValueError:
        _refuse(f"{name} is not text, so it cannot be {new[:64]!r}")


def _reject(graph: Graph, roster: Roster, wait: pb.Wait, reason: str, by: str) -> None:
    check_text("the reason", reason, may_be_empty=True)
    close_wait(graph, wait, pb.VERDICT_REJECTED, reason, by)
    message = say(graph, "rejected", who=by or say(graph, "caller"))
    message += say(graph, "because", reason=reason) if reason else ""
    if not wait.task_id:
        stop(graph, pb.RUN_STATE_CANCELLED, "REJECTED", message)
    elif wait.tool and roster.skill_of(graph.tasks[wait.task_id]).info.resumes:
        _go_on(graph, wait)  # An agent hears of it.
    else:
        for other in [each for each in graph.run.waits if each.task_id == wait.task_id]:
            close_wait(graph, other, pb.VERDICT_WITHDRAWN)
        unclear = wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
        result = failure(OUTCOME_UNKNOWN if unclear else "REJECTED", message)
        graph.move(wait.task_id, FAILED, result=result)


def _edit(graph: Graph, roster: Roster, wait: pb.Wait, plan: pb.EditedPlan, by: str) -> None:
    pending = [
        key for key, task in graph.tasks.items() if task.state == PENDING and not task.part_of
    ]
    # A saved plan also lists the tasks that have run. They stay as they are.
    new = [
        task
        for task in plan.tasks
        if task.task_id in pending
        or task.task_id not in graph.tasks
        or task != graph.tasks[task.task_id].plan
    ]
    if not new:
        _refuse("the edited plan has no tasks to run; reject the plan instead", "INVALID_PLAN")
    tasks = checked_plan(new, roster, graph, without=pending)
    close_wait(graph, wait, pb.VERDICT_EDITED, by=by)
    decision = pb.Decision(
        kind=pb.DECISION_KIND_ADD_TASKS,
        maker=pb.MAKER_CALLER,
        reason=f"edited by {by or 'the caller'}",
        tasks=tasks,
        replaces=pending,
        edited=True,
        still_read=[task.task_id for task in tasks if _was_left_to_read(graph, task)],
    )
    add_decision(graph, decision)


def _was_left_to_read(graph: Graph, edited: pb.PlannedTask) -> bool:
    if (old := graph.tasks.get(edited.task_id)) is None or old.skill != edited.skill:
        return False
    return graph.decision_of(old).maker == pb.MAKER_MATCHER and not old.plan.input_json


def _supply(graph: Graph, roster: Roster, wait: pb.Wait, output: str, by: str) -> None:
    task = graph.tasks[wait.task_id]
    result = pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED, data_json=output)
    try:
        data = payloads.loads(output)
    except ValueError as error:
        _refuse(f"the result is not JSON: {error}")
    if wait.tool:
        close_wait(graph, wait, pb.VERDICT_EDITED, by=by, result_json=output)
        return _go_on(graph, wait)
    if found := accept(result, data, task.plan, roster.skill_of(task), graph.created.language):
        _refuse(f"the result is not valid: {'; '.join(found)}")
    close_wait(graph, wait, pb.VERDICT_EDITED, by=by)
    graph.move(wait.task_id, SUCCEEDED, result=result)


def _refuse(message: str, reason: str = "INVALID_REQUEST") -> NoReturn:
    raise CardmeshError(message, reason=reason)
