"""What was seen of one run, and the promises that it is checked against."""

from collections import Counter
from dataclasses import dataclass, field

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, run_state_name

SIDE_EFFECT = "pay"
"""The id of the task that has one."""


@dataclass
class History:
    request_id: str
    cancelled: bool = False
    expected: dict[str, str] = field(default_factory=dict)
    """Each task's right result."""
    accepted: pb.Run | None = None
    watched: list[pb.RunEvent] = field(default_factory=list)
    """As they arrived during the faults, across replicas."""
    stored: list[pb.RunEvent] = field(default_factory=list)
    run: pb.Run | None = None
    executions: list[dict] = field(default_factory=list)
    """The workers' own account."""
    announced: list[str] = field(default_factory=list)


def violations(history):
    if history.run is None or history.run.state not in FINAL_RUN_STATES:
        return ["lost: it never finished"]
    checks = (_outcome, _events, _reruns, _side_effects, _trace, _webhooks)
    return [fault for check in checks for fault in check(history)]


def _outcome(history):
    run = history.run
    if run.create_time != history.accepted.create_time:
        yield "lost: the run on record is not the one that was accepted"
    allowed = {pb.RUN_STATE_SUCCEEDED, *[pb.RUN_STATE_CANCELLED] * history.cancelled}
    if run.state not in allowed:
        yield f"outcome: {run_state_name(run.state)}, {run.error.message}"
    done = {t.task_id: t.result.data_json for t in run.tasks if t.state == pb.TASK_STATE_SUCCEEDED}
    wanted = history.expected if run.state == pb.RUN_STATE_SUCCEEDED else done
    if any(done.get(task_id) != history.expected[task_id] for task_id in wanted):
        yield f"outcome: the results are {done}"


def _events(history):
    numbers = [event.number for event in history.stored]
    if numbers != list(range(1, history.run.last_event + 1)):
        yield f"gap: the stored events are {numbers}"
    if history.watched != history.stored:
        yield f"gap: the watcher saw {[event.number for event in history.watched]} of {numbers}"


def _changes(history, state):
    changes = [event.task_changed for event in history.stored if event.HasField("task_changed")]
    return [change for change in changes if change.state == state]


def _reruns(history):
    started = {(c.task_id, c.attempt) for c in _changes(history, pb.TASK_STATE_RUNNING)}
    recorded = {c.task_id: c.attempt for c in _changes(history, pb.TASK_STATE_SUCCEEDED)}
    executed = Counter((each["task_id"], each["attempt"]) for each in history.executions)
    for (task_id, attempt), count in executed.items():
        if count > 1 or (task_id, attempt) not in started:
            yield f"rerun: attempt {attempt} of {task_id} ran {count} times, beyond the record"
        if 0 < recorded.get(task_id, 0) < attempt:
            yield f"rerun: {task_id} ran again after its result was recorded"
    for task_id, attempt in recorded.items():
        if attempt and (task_id, attempt) not in executed:  # Zero is a result that a person gave.
            yield f"invented: attempt {attempt} of {task_id} has a result, and never ran"
    keys = {(each["task_id"], each["key"]) for each in history.executions}
    if not len(keys) == len(dict(keys)) == len({key for _, key in keys}):
        yield "key: tasks and idempotency keys do not match one to one"


def _side_effects(history):
    if (count := sum(each["task_id"] == SIDE_EFFECT for each in history.executions)) > 1:
        yield f"side effect: it happened {count} times"


def _trace(history):
    traces = {each["trace_id"] for each in history.executions}
    if len(traces | {history.run.trace_id, history.accepted.trace_id}) > 1:
        yield f"trace: {history.run.trace_id} has work in {sorted(traces)}"


def _webhooks(history):
    if run_state_name(history.run.state) not in history.announced:
        yield "webhook: its end was never announced"
