"""What follows from a decision, a result, an answer or the passing of time. There is no I/O here.

These rules are the same under every strategy. Each records events on the graph.
"""

import random
import time

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.schema import payloads

from .graph import (
    CANCELLED,
    DEGRADED,
    FAILED,
    PENDING,
    RETRYING,
    RUNNING,
    SKIPPED,
    SUCCEEDED,
    TASK_TRANSITIONS,
    WAITING,
    Graph,
    seconds,
    timestamp,
)
from .inputs import literal_input
from .phrases import say
from .roster import Roster
from .unread import unread_words

OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
BUDGET_SHARE_SPENT = "BUDGET_SHARE_SPENT"

_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 30


def failure(code: str, message: str, *, retryable: bool = False) -> pb.ResultCard:
    error = pb.Error(code=code, message=clip(message), retryable=retryable)
    return pb.ResultCard(status=pb.RESULT_STATUS_FAILED, error=error)


def add_decision(graph: Graph, decision: pb.Decision) -> None:
    decision.number = len(graph.run.decisions) + 1
    graph.record(decided=decision)


def decide(graph: Graph, roster: Roster, decision: pb.Decision) -> None:
    """Records a decision, and holds the run if a person must see it first."""
    is_held = decision.tasks and (graph.created.approve_plan or decision.needs_approval)
    for task in decision.tasks if is_held else ():
        # The person must see the caller's value where it replaces the plan's.
        values = literal_input(graph, task, roster.skill_of(task))
        if planned := payloads.load_object(task.input_json):
            task.input_json = payloads.dumps({k: values.get(k, v) for k, v in planned.items()})
    add_decision(graph, decision)
    if decision.kind == pb.DECISION_KIND_ASK:
        open_wait(graph, roster, pb.WAIT_KIND_QUESTION, pb.Question(text=decision.text))
    elif is_held:
        ask_about_plan(graph, roster)


def start_at_once(graph: Graph, roster: Roster) -> None:
    """Records the start of a new run's first tasks, which saves them a commit of their own.

    A task with side effects is left out: its start must be recorded only as it is sent.
    """
    if graph.held or graph.created.budget.ListFields():  # The driver shares a budget out.
        return
    for task_id in list(graph.ready)[: roster.settings.max_parallel]:
        info = roster.skill_of(graph.tasks[task_id]).info
        if info.approval or info.side_effects:
            break
        graph.move(task_id, RUNNING)


def ask_about_plan(graph: Graph, roster: Roster) -> None:
    question = pb.Question(text=say(graph, "approve_plan"))
    open_wait(graph, roster, pb.WAIT_KIND_PLAN_APPROVAL, question)


def ask_about_outcome(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    skill = roster.skill_of(graph.tasks[task_id]).key
    graph.move(task_id, WAITING, result=result)
    question = pb.Question(text=say(graph, "unclear", skill=skill, cause=result.error.message))
    open_wait(graph, roster, pb.WAIT_KIND_UNCLEAR_OUTCOME, question, task_id)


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
    others = [task.result for task in graph.standing() if task.result.HasField("reading")]
    words = unread_words(graph, [prepared, *others])
    # Whoever approved the plan saw the request, but not what a worker's model has made of it since.
    was_seen = _plan_was_approved(graph, graph.tasks[task_id])
    if not (skill.info.approval or (prepared.metrics.model_calls if was_seen else words)):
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
) -> None:
    now = time.time()
    wait = pb.Wait(
        wait_id=f"w{len(graph.run.waits) + len(graph.run.closed_waits) + 1}",
        kind=kind,
        task_id=task_id,
        question=question,
        input_json=input_json,
        open_time=timestamp(now),
        expire_time=timestamp(now + roster.settings.wait_seconds),
    )
    graph.record(wait_opened=wait)


def close_wait(
    graph: Graph, wait: pb.Wait, verdict: pb.Verdict.ValueType, text: str = "", by: str = ""
) -> None:
    resolution = pb.Resolution(
        verdict=verdict, text=text, decided_by=by, time=timestamp(time.time())
    )
    closed = pb.Wait(resolution=resolution)
    closed.MergeFrom(wait)
    graph.record(wait_closed=closed)


def settle(graph: Graph, roster: Roster, task_id: str, result: pb.ResultCard) -> None:
    """Moves a task on by what its attempt came to."""
    if result.status == pb.RESULT_STATUS_SUCCEEDED:
        graph.move(task_id, SUCCEEDED, result=result)
    elif result.status == pb.RESULT_STATUS_DEGRADED:
        graph.move(task_id, DEGRADED, result=result)
    elif result.status == pb.RESULT_STATUS_NEEDS_INPUT:
        graph.move(task_id, WAITING, result=result)
        open_wait(graph, roster, pb.WAIT_KIND_QUESTION, result.question, task_id)
    elif result.error.code == OUTCOME_UNKNOWN:
        ask_about_outcome(graph, roster, task_id, result)
    elif result.error.code == BUDGET_SHARE_SPENT:
        graph.move(task_id, RETRYING, result=result, retry_time=timestamp(time.time()))
    elif result.error.retryable and (due := _next_attempt(graph, roster, task_id)):
        graph.move(task_id, RETRYING, result=result, retry_time=timestamp(due))
    else:
        graph.move(task_id, FAILED, result=result)


def _next_attempt(graph: Graph, roster: Roster, task_id: str) -> float | None:
    info = roster.skill_of(graph.tasks[task_id]).info
    failures = graph.failures[task_id]
    if failures >= (info.retries if info.HasField("retries") else roster.settings.retries):
        return None
    pause = min(_BACKOFF_SECONDS * 2 ** min(failures, 16), _LONGEST_BACKOFF_SECONDS)
    due = time.time() + pause * random.uniform(1, 1.5)
    return due if due < task_deadline(graph, task_id) else None


def task_deadline(graph: Graph, task_id: str) -> float:
    """When the time for all of a task's attempts is up."""
    allowed = graph.tasks[task_id].plan.deadline_seconds or float("inf")
    return graph.clock_started.get(task_id, time.time()) + allowed


def run_deadline(graph: Graph) -> float:
    return seconds(graph.created.deadline) if graph.created.HasField("deadline") else float("inf")


def recover(graph: Graph, roster: Roster, replica: str) -> None:
    """Deals with the tasks that were out when the run's last supervisor stopped."""
    graph.record(recovered=pb.RunRecovered(replica=replica))
    cause = say(graph, "interrupted")
    for task_id in sorted(graph.running):
        # The event that started the task is the marker: it was stored before anything was sent.
        if roster.skill_of(graph.tasks[task_id]).info.side_effects:
            ask_about_outcome(graph, roster, task_id, failure(OUTCOME_UNKNOWN, cause))
        else:
            graph.move(task_id, PENDING, result=failure("INTERRUPTED", cause, retryable=True))


def stop(graph: Graph, state: pb.RunState.ValueType, code: str, message: str) -> None:
    """Tells the run to stop. The first reason stands."""
    if graph.stopping is None and not graph.finished:
        error = pb.Error(code=code, message=clip(message))
        graph.record(stopping=pb.RunEnding(state=state, error=error))


def withdraw(graph: Graph, roster: Roster, spent: dict[str, pb.Usage]) -> None:
    """Ends every open wait and task of a run that is stopping."""
    assert graph.stopping is not None
    cause = graph.stopping.error
    for wait in list(graph.run.waits):
        close_wait(graph, wait, pb.VERDICT_WITHDRAWN)
    for task_id, task in graph.tasks.items():
        if task.state in TASK_TRANSITIONS:
            result = failure(cause.code, cause.message)
            out = task_id in graph.running and roster.skill_of(task).info.side_effects
            if out or (task.state == WAITING and task.result.error.code == OUTCOME_UNKNOWN):
                result.error.code = OUTCOME_UNKNOWN
            result.metrics.CopyFrom(spent.get(task_id, pb.Usage()))
            graph.move(task_id, CANCELLED, result=result)


def abandon(
    graph: Graph, roster: Roster, state: pb.RunState.ValueType, code: str, message: str
) -> None:
    """Ends a run that has no driver to wind it up."""
    if not graph.finished:
        stop(graph, state, code, message)
        withdraw(graph, roster, {})
        graph.record(finished=graph.stopping)


def pass_time(graph: Graph, now: float) -> None:
    """Applies the deadlines that have come, and skips the tasks that can no longer run."""
    if now >= run_deadline(graph):
        stop(graph, pb.RUN_STATE_FAILED, "DEADLINE_EXCEEDED", say(graph, "late"))
    for wait in [wait for wait in graph.run.waits if now >= seconds(wait.expire_time)]:
        close_wait(graph, wait, pb.VERDICT_EXPIRED)
        if not wait.task_id:
            stop(graph, pb.RUN_STATE_FAILED, "WAIT_EXPIRED", say(graph, "unanswered"))
        elif wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME:
            result = failure(OUTCOME_UNKNOWN, say(graph, "unconfirmed"))
            graph.move(wait.task_id, FAILED, result=result)
        else:
            result = failure("WAIT_EXPIRED", say(graph, "unanswered"))
            graph.move(wait.task_id, FAILED, result=result)
    while graph.doomed:
        task_id, cause = next(iter(graph.doomed.items()))
        result = failure("DEPENDENCY_FAILED", say(graph, "skipped", task=cause))
        graph.move(task_id, SKIPPED, result=result)


def next_deadline(graph: Graph) -> float:
    return min([run_deadline(graph), *(seconds(wait.expire_time) for wait in graph.run.waits)])
