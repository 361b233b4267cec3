"""What follows from a decision, a result, an answer or the passing of time.

These rules are the same under every strategy. Each records events on the graph.
"""

import zlib
from collections.abc import Collection, Mapping

from cardmesh import v1 as pb
from cardmesh.cards import CONDITION_FALSE
from cardmesh.errors import clip
from cardmesh.schema import payloads

from .graph import (
    CANCELLED,
    DEGRADED,
    FAILED,
    PENDING,
    RETRYING,
    SKIPPED,
    SUCCEEDED,
    TASK_TRANSITIONS,
    WAITING,
    Graph,
    is_unwanted,
    seconds,
    timestamp,
)
from .inputs import literal_input, used_input
from .phrases import say
from .roster import Roster, TeamSkill
from .unread import unread_words

OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
BUDGET_SHARE_SPENT = "BUDGET_SHARE_SPENT"
WORKER_FULL = "OVERLOADED"
MAX_CRASHES = 6

_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 30
_FREE_INTERRUPTIONS = 5
"""A task that loses its worker more often than this may well be what kills it."""
_DAY_SECONDS = 24 * 3600
_SUSPECT_CRASHES = 3
_SUSPECT_SECONDS = 15
_DECISIVE = (OUTCOME_UNKNOWN, "MODEL_REJECTED", "BUDGET_EXHAUSTED", "REJECTED")


def failure(code: str, message: str, *, retryable: bool = False) -> pb.ResultCard:
    error = pb.Error(code=code, message=clip(message), retryable=retryable)
    return pb.ResultCard(status=pb.RESULT_STATUS_FAILED, error=error)


def decisive_code(codes: Collection[str]) -> str:
    """The one of these errors that most affects what follows, for whatever contains them."""
    return next((code for code in _DECISIVE if code in codes), "")


def cause_of(task: pb.Task) -> str:
    """Why a result was refused quotes it, and so stays with the task."""
    error = task.result.error
    return "its answer did not pass its checks" if error.code == "INVALID_RESULT" else error.message


def add_decision(graph: Graph, decision: pb.Decision) -> None:
    decision.number = len(graph.run.decisions) + 1
    graph.record(decided=decision)


def decide(graph: Graph, roster: Roster, decision: pb.Decision) -> None:
    """Records a decision, and holds the run if a person must see it first."""
    is_held = decision.tasks and (graph.created.approve_plan or decision.needs_approval)
    for task in decision.tasks if is_held else ():
        # The person must see the caller's value where it replaces the plan's.
        values = literal_input(graph, task, roster)
        if planned := payloads.load_object(task.input_json):
            task.input_json = payloads.dumps({k: values.get(k, v) for k, v in planned.items()})
    add_decision(graph, decision)
    if decision.kind == pb.DECISION_KIND_ASK:
        open_wait(graph, roster, pb.WAIT_KIND_QUESTION, pb.Question(text=decision.text))
    elif is_held:
        ask_about_plan(graph, roster)


def ask_about_plan(graph: Graph, roster: Roster) -> None:
    question = pb.Question(text=say(graph, "approve_plan"))
    open_wait(graph, roster, pb.WAIT_KIND_PLAN_APPROVAL, question)


def ask_about_outcome(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    task = graph.tasks[task_id]
    skill = roster.skill_of(task)
    values = used_input(graph, task, roster) | payloads.load_object(graph.approved.get(task_id, ""))
    graph.move(task_id, WAITING, result=result)
    question = pb.Question(text=say(graph, "unclear", skill=skill.key, cause=result.error.message))
    shown = payloads.dumps(values) if values else ""
    open_wait(graph, roster, pb.WAIT_KIND_UNCLEAR_OUTCOME, question, task_id, shown)


def ask_about_pauses(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    """Opens a wait for each place at which the task has stopped."""
    cause = result.error.message or say(graph, "cut_off")
    if any(pause.unclear for pause in result.pauses):
        result.error.CopyFrom(pb.Error(code=OUTCOME_UNKNOWN, message=cause))
    graph.move(task_id, WAITING, result=result)
    for pause in result.pauses:
        kind, question, tool = pb.WAIT_KIND_QUESTION, pause.question, pause.call.name
        if pause.unclear:
            kind = pb.WAIT_KIND_UNCLEAR_OUTCOME
            question = pb.Question(text=say(graph, "unclear", skill=tool, cause=cause))
        elif tool:
            kind = pb.WAIT_KIND_TASK_APPROVAL
            asked = say(graph, "approve_task", skill=tool)
            question = pb.Question(text=f"{pause.question.text}\n\n{asked}".strip())
        about = pb.Wait(tool=tool, pause_id=pause.pause_id, responses=pause.responses)
        open_wait(graph, roster, kind, question, task_id, pause.call.arguments_json, about)


def may_be_sent_again(skill: TeamSkill, so_far: pb.ResultCard) -> bool:
    """For a task that was cut off. One that records its steps will ask about any in doubt."""
    return not skill.info.side_effects or skill.info.resumes or bool(so_far.tool_calls)


def must_be_prepared(graph: Graph, roster: Roster, task_id: str) -> bool:
    """Whether a task's input is worked out before it runs, because a person may have to see it.

    That is so for `approval`, and for a side effect whose input the worker may yet fill in.
    """
    task = graph.tasks[task_id]
    info, decision = roster.skill_of(task).info, graph.decision_of(task)
    by_code = decision.maker == pb.MAKER_MATCHER and not info.agent
    may_differ = info.side_effects and (by_code or _plan_was_approved(graph, task))
    return task_id not in graph.approved and (info.approval or may_differ)


def _plan_was_approved(graph: Graph, task: pb.Task) -> bool:
    return graph.created.approve_plan or graph.decision_of(task).needs_approval


def ask_about_input(
    graph: Graph, roster: Roster, task_id: str, prepared: pb.ResultCard, input_json: str
) -> bool:
    """Holds a prepared task for a person. False if it has no need of one after all."""
    skill = roster.skill_of(graph.tasks[task_id])
    others = graph.standing() if prepared.HasField("reading") else []
    words = unread_words(
        graph, [prepared, *(t.result for t in others if t.result.HasField("reading"))]
    )
    # Whoever approved the plan saw the request, but not what a worker's model has made of it since.
    was_seen = _plan_was_approved(graph, graph.tasks[task_id])
    # A gRPC service's fields are all optional, which does not make an empty request a meant one.
    is_blank = input_json == "{}" and any("default" not in f for f in skill.fields.values())
    is_doubtful = prepared.metrics.model_calls if was_seen else words or is_blank
    if not (skill.info.approval or is_doubtful):
        return False
    held = pb.ResultCard(filled_json=prepared.filled_json, metrics=prepared.metrics)
    graph.move(task_id, WAITING, result=held)
    text = say(graph, "approve_unread" if words else "approve_task", skill=skill.key, words=words)
    open_wait(
        graph, roster, pb.WAIT_KIND_TASK_APPROVAL, pb.Question(text=text), task_id, input_json
    )
    return True


def open_wait(
    graph: Graph,
    roster: Roster,
    kind: pb.WaitKind.ValueType,
    question: pb.Question,
    task_id: str = "",
    input_json: str = "",
    about: pb.Wait | None = None,
) -> None:
    wait = pb.Wait(
        wait_id=f"w{len(graph.run.waits) + len(graph.run.closed_waits) + 1}",
        kind=kind,
        task_id=task_id,
        question=question,
        input_json=input_json,
        open_time=timestamp(graph.now),
        expire_time=timestamp(graph.now + roster.settings.wait_seconds),
    )
    if about and about.HasField("expire_time"):
        wait.ClearField("expire_time")
    wait.MergeFrom(about or pb.Wait())
    graph.record(wait_opened=wait)


def close_wait(
    graph: Graph,
    wait: pb.Wait,
    verdict: pb.Verdict.ValueType,
    text: str = "",
    by: str = "",
    *,
    input_json: str = "",
    result_json: str = "",
) -> None:
    resolution = pb.Resolution(verdict=verdict, text=text, decided_by=by, time=timestamp(graph.now))
    resolution.input_json, resolution.result_json = input_json, result_json
    closed = pb.Wait(resolution=resolution)
    closed.MergeFrom(wait)
    graph.record(wait_closed=closed)


def settle(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    """Moves a task on by what its attempt came to."""
    if result.status == pb.RESULT_STATUS_SUCCEEDED:
        graph.move(task_id, SUCCEEDED, result=result)
    elif result.status == pb.RESULT_STATUS_DEGRADED:
        graph.move(task_id, DEGRADED, result=result)
    elif result.status == pb.RESULT_STATUS_NEEDS_INPUT and result.pauses:
        ask_about_pauses(graph, roster, task_id, result)
    elif result.status == pb.RESULT_STATUS_NEEDS_INPUT:
        graph.move(task_id, WAITING, result=result)
        open_wait(graph, roster, pb.WAIT_KIND_QUESTION, result.question, task_id)
    elif result.error.code == OUTCOME_UNKNOWN:
        ask_about_outcome(graph, roster, task_id, result)
    elif result.error.code == BUDGET_SHARE_SPENT:
        graph.move(task_id, RETRYING, result=result, retry_time=timestamp(graph.now))
    elif result.error.retryable and (due := _next_attempt(graph, roster, task_id)):
        graph.move(task_id, RETRYING, result=result, retry_time=timestamp(due))
    else:
        graph.move(task_id, FAILED, result=result)


def wait_for_worker(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    """Holds a task that could not be sent. Nothing ran, so that was no attempt."""
    is_full = result.error.code == WORKER_FULL  # Then it is up, and the task's turn will come.
    patience = _DAY_SECONDS if is_full else roster.settings.worker_wait_seconds
    give_up = min(graph.now + patience, task_deadline(graph, task_id))
    graph.move(task_id, RETRYING, result=result, attempt=0, worker_wait_deadline=timestamp(give_up))


def lose_worker(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    """Sends again a task whose worker went away under it."""
    losses = graph.interruptions[task_id]
    if losses < _FREE_INTERRUPTIONS and (due := _after_backoff(graph, task_id, 2 * losses)):
        graph.move(task_id, RETRYING, result=result, retry_time=timestamp(due), interrupted=True)
    else:
        settle(graph, roster, task_id, result)


def _next_attempt(graph: Graph, roster: Roster, task_id: str) -> float | None:
    info = roster.skill_of(graph.tasks[task_id]).info
    allowed = info.retries if info.HasField("retries") else roster.settings.retries
    failures = graph.failures[task_id]
    return _after_backoff(graph, task_id, failures) if failures < allowed else None


def _after_backoff(graph: Graph, task_id: str, doublings: int) -> float | None:
    pause = min(_BACKOFF_SECONDS * 2 ** min(doublings, 16), _LONGEST_BACKOFF_SECONDS)
    due = graph.now + pause * (1 + _jitter(graph) / 2)
    return due if due < task_deadline(graph, task_id) else None


def _jitter(graph: Graph) -> float:
    """From 0 to 1. It differs between runs and events, and is the same if worked out again."""
    return zlib.crc32(f"{graph.run.last_event}/{graph.run_id}".encode()) / 2**32


def task_deadline(graph: Graph, task_id: str) -> float:
    """When the time for all of a task's attempts is up."""
    allowed = graph.tasks[task_id].plan.deadline_seconds or float("inf")
    return graph.clock_started.get(task_id, graph.now) + allowed


def run_deadline(graph: Graph) -> float:
    return seconds(graph.created.deadline) if graph.created.HasField("deadline") else float("inf")


def recover(graph: Graph, roster: Roster, replica: str) -> None:
    """Deals with a run whose last supervisor died."""
    graph.record(recovered=pb.RunRecovered(replica=replica))
    if graph.crashes >= MAX_CRASHES:
        message = say(graph, "crashes", count=str(graph.crashes))
        stop(graph, pb.RUN_STATE_NEEDS_HUMAN, "REPEATED_CRASHES", message)
    else:
        interrupt(graph, roster, {})


def interrupt(graph: Graph, roster: Roster, cut_off: Mapping[str, pb.ResultCard]) -> None:
    """Deals with tasks that are out with nobody listening. `cut_off` is what is known of them."""
    # Runs that keep dying together come back at different times, so the one at fault dies alone.
    due = graph.now + _SUSPECT_SECONDS * _jitter(graph)
    for task_id in sorted(graph.running):
        result = failure("INTERRUPTED", say(graph, "interrupted"), retryable=True)
        result.MergeFrom(cut_off.get(task_id, pb.ResultCard()))
        # The event that started the task is the marker: it was stored before anything was sent.
        if not may_be_sent_again(roster.skill_of(graph.tasks[task_id]), result):
            result.error.code, result.error.retryable = OUTCOME_UNKNOWN, False
            ask_about_outcome(graph, roster, task_id, result)
        elif graph.crashes >= _SUSPECT_CRASHES:
            retry_time = timestamp(due)
            graph.move(task_id, RETRYING, result=result, retry_time=retry_time, interrupted=True)
        else:
            graph.move(task_id, PENDING, result=result, interrupted=True)


def stop(graph: Graph, state: pb.RunState.ValueType, code: str, message: str) -> None:
    """Tells the run to stop. The first reason stands."""
    if graph.stopping is None and not graph.finished:
        error = pb.Error(code=code, message=clip(message))
        graph.record(stopping=pb.RunEnding(state=state, error=error))


def withdraw(graph: Graph, roster: Roster, cut_off: Mapping[str, pb.ResultCard]) -> None:
    """Ends every open wait and task of a run that is stopping."""
    assert graph.stopping is not None
    cause = graph.stopping.error
    for wait in list(graph.run.waits):
        close_wait(graph, wait, pb.VERDICT_WITHDRAWN)
    for task_id, task in graph.tasks.items():
        # A child run is stopped first, and its task ends with what it has spent.
        if task.state in TASK_TRANSITIONS and task_id not in graph.children:
            result = failure(cause.code, cause.message)
            out = task_id in graph.running and roster.skill_of(task).info.side_effects
            if out or (task.state == WAITING and task.result.error.code == OUTCOME_UNKNOWN):
                result = failure(
                    OUTCOME_UNKNOWN, say(graph, "stopped_unclear", cause=cause.message)
                )
            result.MergeFrom(cut_off.get(task_id, pb.ResultCard()))
            graph.move(task_id, CANCELLED, result=result)


def pass_time(graph: Graph) -> None:
    """Applies the deadlines that have come, and skips the tasks that can no longer run."""
    now = graph.now
    if now >= run_deadline(graph):
        stop(graph, pb.RUN_STATE_FAILED, "DEADLINE_EXCEEDED", say(graph, "late"))
    for wait in [wait for wait in graph.run.waits if now >= _expiry(graph, wait)]:
        close_wait(graph, wait, pb.VERDICT_EXPIRED)
        if not wait.task_id:
            stop(graph, pb.RUN_STATE_FAILED, "WAIT_EXPIRED", say(graph, "unanswered"))
        elif graph.tasks[wait.task_id].state != WAITING:
            continue  # Another of its waits has expired with this one.
        elif graph.tasks[wait.task_id].result.error.code == OUTCOME_UNKNOWN:
            result = failure(OUTCOME_UNKNOWN, say(graph, "unconfirmed"))
            graph.move(wait.task_id, FAILED, result=result)
        else:
            result = failure("WAIT_EXPIRED", say(graph, "unanswered"))
            graph.move(wait.task_id, FAILED, result=result)
    for task_id in [task_id for task_id, give_up in graph.unsent.items() if now >= give_up]:
        error = graph.tasks[task_id].result.error
        code = "DEADLINE_EXCEEDED" if error.code == WORKER_FULL else error.code
        graph.move(task_id, FAILED, result=failure(code, error.message, retryable=True))
    while graph.doomed:
        task_id, cause = next(iter(graph.doomed.items()))
        needs = graph.tasks[task_id].plan.depends_on
        result = failure("DEPENDENCY_FAILED", say(graph, "skipped", task=cause))
        if unwanted := [each for each in needs if is_unwanted(graph.tasks[each])]:
            result = failure(CONDITION_FALSE, say(graph, "needs_skipped", task=unwanted[0]))
        graph.move(task_id, SKIPPED, result=result)


def _expiry(graph: Graph, wait: pb.Wait) -> float:
    """A child's wait expires in the child, which then wakes its parent."""
    return graph.now + _DAY_SECONDS if wait.child_wait_id else seconds(wait.expire_time)


def next_deadline(graph: Graph) -> float:
    expiries = (_expiry(graph, wait) for wait in graph.run.waits)
    return min([run_deadline(graph), *expiries, *graph.unsent.values()])
