"""A run's state, as the fold of its events. The table of a task's transitions is here.

A run changes only by recording an event, and is rebuilt only by applying the same events again. A
recovered run is therefore exactly the run that was lost.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from cardmesh import v1 as pb
from cardmesh.cards import (
    CONDITION_FALSE,
    FINAL_RUN_STATES,
    STATES_WITH_RESULT,
    add_usage,
    task_state_name,
)
from cardmesh.schema import payloads

PENDING = pb.TASK_STATE_PENDING
RUNNING = pb.TASK_STATE_RUNNING
RETRYING = pb.TASK_STATE_RETRYING
WAITING = pb.TASK_STATE_WAITING
SUCCEEDED = pb.TASK_STATE_SUCCEEDED
DEGRADED = pb.TASK_STATE_DEGRADED
FAILED = pb.TASK_STATE_FAILED
SKIPPED = pb.TASK_STATE_SKIPPED
CANCELLED = pb.TASK_STATE_CANCELLED

# A state with no row is final. A pending task can retry, wait or fail because its input is worked
# out before approval is asked for. A task is pending again after a crash, or when its worker is
# back. One that unfolds, or follows a child run, may also move between any unfinished states.
TASK_TRANSITIONS = {
    PENDING: {RUNNING, RETRYING, WAITING, FAILED, SKIPPED, CANCELLED},
    RUNNING: {PENDING, RETRYING, WAITING, SUCCEEDED, DEGRADED, FAILED, CANCELLED},
    RETRYING: {PENDING, RUNNING, RETRYING, WAITING, FAILED, CANCELLED},
    WAITING: {PENDING, SUCCEEDED, FAILED, CANCELLED},
}
FILE_FIELD = "file:"
"""With a digest, the field of a question about which name a file goes under."""
_GRANTED = (pb.VERDICT_APPROVED, pb.VERDICT_EDITED)
CONCLUSIONS = {pb.DECISION_KIND_REPLY, pb.DECISION_KIND_FINISH, pb.DECISION_KIND_ESCALATE}


class IllegalTransition(Exception):
    """A bug: something tried to record what cannot have happened."""


def timestamp(seconds: float) -> Timestamp:
    stamp = Timestamp()
    stamp.FromMicroseconds(round(seconds * 1e6))
    return stamp


def seconds(stamp: Timestamp) -> float:
    return stamp.seconds + stamp.nanos / 1e9


def has_parts(plan: pb.PlannedTask) -> bool:
    return bool(plan.for_each) or plan.HasField("repeat")


def number_of(part: pb.Task) -> int:
    """An item's place in its list, or a round's number."""
    return int(part.task_id.removeprefix(part.part_of).strip("[]@"))


def is_unwanted(task: pb.Task) -> bool:
    return task.state == SKIPPED and task.result.error.code == CONDITION_FALSE


def name_file(created: pb.RunCreated, answer: pb.Answer) -> None:
    """Puts a file under the name that a person chose for it."""
    for file in created.files:
        if FILE_FIELD + file.digest == answer.question.field:
            file.filename, file.name = file.filename or file.name, answer.text.strip()


class Graph:
    def __init__(self, run_id: str, tenant: str, events: Iterable[pb.RunEvent] = ()) -> None:
        self.run_id = run_id
        """Internal, and unique across tenants. Callers know the run by its request id."""
        self.tenant = tenant
        self.run = pb.Run(usage=pb.Usage(cost_usd=0))
        self.created = pb.RunCreated()
        self.inputs: dict[str, Any] = {}
        self.tasks: dict[str, pb.Task] = {}
        self.answers: list[pb.Answer] = []
        self.sections: list[str] = []
        self.stopping: pb.RunEnding | None = None
        self.now = 0.0
        """The time of the step that is being worked out, which its events carry."""
        self.crashes = 0
        """How many replicas have died with the run since it last got anywhere."""

        self.ready: dict[str, None] = {}
        """Pending tasks whose dependencies are all in, in the order in which they became so."""
        self.doomed: dict[str, str] = {}
        """Pending tasks, each with a dependency that gave no result."""
        self.due: dict[str, None] = {}
        """Tasks whose `when`, `for_each` or `repeat` has to be worked out now."""
        self.running: set[str] = set()
        """Tasks that are with a worker."""
        self.children: dict[str, pb.ChildRun] = {}
        """Tasks that a child run is doing."""
        self.following: set[str] = set()
        """Those of them whose child is not waiting for a person."""
        self.part_count = 0
        self.retrying: dict[str, float] = {}
        """When each task that is between attempts is due."""
        self.unsent: dict[str, float] = {}
        """When each task that waits for its worker gives up."""
        self.refusals: dict[str, str] = {}
        """Why a task's last attempt was refused, if it was. A wait for its worker is no attempt."""
        self.failures: Counter[str] = Counter()
        self.interruptions: Counter[str] = Counter()
        self.clock_started: dict[str, float] = {}
        """Since when each task's deadline has been running. A wait for a person restarts it."""
        self.approved: dict[str, str] = {}
        """For each approved task, all its input but for other tasks' results."""
        self.attempt_started: dict[tuple[str, int], float] = {}

        self._unsaved: list[pb.RunEvent] = []
        self._blockers: Counter[str] = Counter()
        self._followers: dict[str, list[str]] = defaultdict(list)
        self._admitted: set[str] = set()
        self._parts: dict[str, list[str]] = {}
        self._open_parts: Counter[str] = Counter()
        for event in events:
            self.apply(event)

    @property
    def finished(self) -> bool:
        return self.run.state in FINAL_RUN_STATES

    @property
    def held(self) -> bool:
        """The whole run waits for a person, so no task may start."""
        return any(not wait.task_id for wait in self.run.waits)

    @property
    def busy(self) -> bool:
        under_way = self.running or self.following or self.retrying or self.unsent
        return bool(under_way or self.ready or self.due or self.doomed)

    @property
    def conclusion(self) -> pb.Decision | None:
        """The strategy's last word, once it has had it."""
        last = self.run.decisions[-1] if self.run.decisions else None
        return last if last is not None and last.kind in CONCLUSIONS else None

    @property
    def request(self) -> str:
        """What the user wants: the goal, with what they said when asked about it as a whole."""
        said = [answer.text for answer in self.answers if not answer.task_id]
        return "\n".join([self.created.original_goal or self.created.goal, *said])

    def standing(self) -> list[pb.Task]:
        """The tasks that count toward the outcome. A map or a repeat stands for its parts."""
        return [t for t in self.tasks.values() if not (t.replaced or t.part_of or is_unwanted(t))]

    def parts_of(self, task: pb.Task) -> list[pb.Task]:
        return [self.tasks[part] for part in self._parts.get(task.task_id, ())]

    def decision_of(self, task: pb.Task) -> pb.Decision:
        return self.run.decisions[task.decision - 1]

    def record(self, **kind: Any) -> None:
        """Applies a new event, which `seal` hands over for storing."""
        number = self.run.last_event + 1
        state = kind["finished"].state if "finished" in kind else pb.RUN_STATE_RUNNING
        event = pb.RunEvent(number=number, time=timestamp(self.now), state=state, **kind)
        self.apply(event)
        self._unsaved.append(event)

    def move(self, task_id: str, state: pb.TaskState.ValueType, **details: Any) -> None:
        task = self.tasks[task_id]
        attempt = task.attempts + 1 if state == RUNNING else task.attempts * (task.state == RUNNING)
        details = {"attempt": attempt, **details}
        self.record(task_changed=pb.TaskChanged(task_id=task_id, state=state, **details))

    def seal(self) -> list[pb.RunEvent]:
        """The new events. They are stored together, so only the last can leave the run waiting."""
        events, self._unsaved = self._unsaved, []
        stuck = self.run.waits and not (self.running or self.following if self.held else self.busy)
        if events and stuck and not self.stopping and not self.finished:
            events[-1].state = self.run.state = pb.RUN_STATE_WAITING
        return events

    def apply(self, event: pb.RunEvent) -> None:
        if event.number != self.run.last_event + 1 or self.finished:
            raise IllegalTransition(f"event {event.number} cannot follow {self.run.last_event}")
        match event.WhichOneof("kind"):
            case "created":
                self._created(event.created, event.time)
            case "decided":
                self._decided(event.decided, event.time)
            case "task_changed":
                self._task_changed(event.task_changed, event.time)
            case "wait_opened":
                self.run.waits.append(event.wait_opened)
            case "wait_closed":
                self._wait_closed(event.wait_closed)
            case "section_written":
                self._section_written(event.section_written)
            case "recovered" if self.running or not (self.retrying or self.unsent):
                self.crashes += 1  # A run that was only waiting to try again killed nothing.
            case "stopping":
                self.stopping = event.stopping
            case "finished":
                self._finished(event.finished, event.time)
        self.run.last_event = event.number
        self.run.state = event.state

    def _created(self, created: pb.RunCreated, at: Timestamp) -> None:
        self.created = deepcopy(created) if created.files else created  # One may be renamed.
        self.inputs = payloads.load_object(created.input_json)
        self.answers = list(created.answers)
        self.run.MergeFrom(
            pb.Run(
                request_id=created.request_id,
                trace_id=created.trace_id,
                team=created.team,
                goal=created.goal,
                user=created.user,
                conversation_id=created.conversation_id,
                language=created.language,
                labels=created.labels,
                inherits_from=created.inherits_from,
                parent_request_id=created.parent.request_id,
                create_time=at,
            )
        )

    def _decided(self, decision: pb.Decision, at: Timestamp) -> None:
        self.crashes = 0
        self.run.decisions.append(decision)
        self.run.decisions[-1].time.CopyFrom(at)
        add_usage(self.run.usage, decision.usage)
        self._notify(filter(None, [decision.fallback, *decision.notices]))
        for task_id in decision.replaces:
            # A task that was edited out, or that an answer makes needless, leaves the graph.
            if self.tasks[task_id].state == PENDING or not decision.tasks:
                del self.run.tasks[list(self.tasks).index(task_id)]
                del self.tasks[task_id]
                self._admitted.discard(task_id)
            else:
                self.tasks[task_id].replaced = True
        for planned in decision.tasks:
            self._add(planned, decision.number)
        self._index()

    def _add(self, planned: pb.PlannedTask, decision: int, part_of: str = "") -> pb.Task:
        if planned.task_id in self.tasks:
            raise IllegalTransition(f"task {planned.task_id} was added twice")
        task = self.tasks[planned.task_id] = self.run.tasks.add(
            task_id=planned.task_id,
            assignee=planned.assignee,
            skill=planned.skill,
            state=PENDING,
            plan=planned,
            decision=decision,
            part_of=part_of,
            usage=pb.Usage(cost_usd=0),
        )
        return task

    def _unfold(self, whole: pb.Task, numbers: Iterable[int]) -> None:
        self._admitted.add(whole.task_id)
        if not has_parts(whole.plan):
            return self._release(whole)
        planned = deepcopy(whole.plan)
        # An item of a map may still repeat.
        for name in ("when", "skip_failed", "for_each" if whole.plan.for_each else "repeat"):
            planned.ClearField(name)
        parts = self._parts.setdefault(whole.task_id, [])
        for number in numbers:
            planned.task_id = whole.task_id + (
                f"[{number}]" if whole.plan.for_each else f"@{number}"
            )
            parts.append(planned.task_id)
            self.part_count += 1
            self._open_parts[whole.task_id] += 1
            self._enter(self._add(planned, whole.decision, whole.task_id))
        if not self._open_parts[whole.task_id]:
            self.due[whole.task_id] = None

    def _index(self) -> None:
        """Counts what blocks each task, so that finishing one costs only its own edges."""
        self.ready, self.doomed = {}, {}
        self.due = {task_id: None for task_id in self.due if task_id in self._parts}
        self._blockers, self._followers = Counter(), defaultdict(list)
        for task in self.tasks.values():
            if task.state == PENDING:
                self._enter(task)

    def _enter(self, task: pb.Task) -> None:
        for before in (*task.plan.depends_on, *task.plan.after):
            if self.tasks[before].state in TASK_TRANSITIONS:
                self._blockers[task.task_id] += 1
                self._followers[before].append(task.task_id)
            else:
                self._weigh(task, self.tasks[before])
        self._release(task)

    def _weigh(self, task: pb.Task, before: pb.Task) -> None:
        if before.state not in STATES_WITH_RESULT and before.task_id not in task.plan.after:
            self.doomed.setdefault(task.task_id, before.task_id)

    def _release(self, task: pb.Task) -> None:
        if not self._blockers[task.task_id] and task.task_id not in self.doomed:
            is_open = (
                task.plan.when or has_parts(task.plan)
            ) and task.task_id not in self._admitted
            (self.due if is_open else self.ready)[task.task_id] = None

    def _task_changed(self, change: pb.TaskChanged, at: Timestamp) -> None:
        task_id, state = change.task_id, change.state
        task = self.tasks[task_id]
        taken_over = change.inherited and task.state == PENDING
        unfolds, has_child = change.HasField("unfolding"), change.HasField("child")
        goes_on = (unfolds or has_child) and {state, task.state} <= TASK_TRANSITIONS.keys()
        if state not in TASK_TRANSITIONS.get(task.state, ()) and not (taken_over or goes_on):
            before, after = task_state_name(task.state), task_state_name(state)
            raise IllegalTransition(f"task {task_id} cannot go from {before} to {after}")
        if change.HasField("worker_wait_deadline") and task.state == RUNNING:
            task.attempts -= 1
        task.state, task.inherited = state, change.inherited
        task.ClearField("worker_wait_deadline")
        self.unsent.pop(task_id, None)
        self.ready.pop(task_id, None)
        self.doomed.pop(task_id, None)
        self.retrying.pop(task_id, None)
        self.due.pop(task_id, None)
        self.children.pop(task_id, None)
        self.running.discard(task_id)
        self.following.discard(task_id)
        if has_child:
            task.child_request_id = change.child.request_id
        if change.HasField("result"):
            task.result.CopyFrom(change.result)
            if change.result.error.code in ("INVALID_RESULT", "INVALID_PLAN"):
                self.refusals[task_id] = change.result.error.message
            elif not change.HasField("worker_wait_deadline"):
                self.refusals.pop(task_id, None)
            if not change.inherited:
                self._count(task, change.result.metrics)
            if change.attempt and change.result.worker_version:
                task.worker_versions[change.attempt] = change.result.worker_version

        if state == RUNNING and not task.HasField("start_time"):
            task.start_time.CopyFrom(at)
        if state == RUNNING and change.attempt:
            task.attempts = change.attempt
            self.attempt_started[task_id, change.attempt] = seconds(at)
            self.clock_started.setdefault(task_id, seconds(at))
            if change.attempt == 1:
                task.start_time.CopyFrom(at)

        if unfolds:
            self._unfold(task, change.unfolding.parts)
        elif has_child and state in (RUNNING, WAITING):
            self.children[task_id] = change.child
            if state == RUNNING:
                self.following.add(task_id)
        elif state == RUNNING:
            self.running.add(task_id)
        elif change.HasField("worker_wait_deadline"):
            task.worker_wait_deadline.CopyFrom(change.worker_wait_deadline)
            self.unsent[task_id] = seconds(change.worker_wait_deadline)
        elif state == RETRYING:
            (self.interruptions if change.interrupted else self.failures)[task_id] += 1
            self.retrying[task_id] = seconds(change.retry_time)
            if not change.interrupted:
                self.crashes = 0  # A replica has lived through a whole attempt.
        elif state == WAITING:
            self.clock_started.pop(task_id, None)
        elif state == PENDING:
            self._release(task)
        else:
            self._ended(task, at)

    def _count(self, task: pb.Task, spent: pb.Usage) -> None:
        add_usage(self.run.usage, spent)
        counted: pb.Task | None = task
        while counted is not None:
            add_usage(counted.usage, spent)
            counted.usage.latency_ms += spent.latency_ms
            counted = self.tasks.get(counted.part_of)

    def _ended(self, task: pb.Task, at: Timestamp) -> None:
        self.crashes = 0
        task.finish_time.CopyFrom(at)
        for follower in (self.tasks[each] for each in self._followers.pop(task.task_id, ())):
            self._blockers[follower.task_id] -= 1
            if follower.state == PENDING:
                self._weigh(follower, task)
                self._release(follower)
        if task.part_of:
            self._open_parts[task.part_of] -= 1
            if not self._open_parts[task.part_of] and self.tasks[task.part_of].state == RUNNING:
                self.due[task.part_of] = None

    def _wait_closed(self, wait: pb.Wait) -> None:
        del self.run.waits[[each.wait_id for each in self.run.waits].index(wait.wait_id)]
        self.run.closed_waits.append(wait)
        if wait.child_wait_id:
            return
        resolution = wait.resolution
        if resolution.verdict == pb.VERDICT_ANSWERED:
            answer = pb.Answer(question=wait.question, text=resolution.text, task_id=wait.task_id)
            if wait.task_id or not wait.question.field:
                self.answers.append(answer)
            else:
                name_file(self.created, answer)
        if wait.pause_id:
            return
        if resolution.verdict == pb.VERDICT_ANSWERED:
            self.approved.pop(wait.task_id, None)  # The answer may change the input.
        elif resolution.verdict in _GRANTED and wait.kind == pb.WAIT_KIND_TASK_APPROVAL:
            prepared = self.tasks[wait.task_id].result.filled_json
            self.approved[wait.task_id] = resolution.input_json or prepared

    def _section_written(self, section: pb.ReportSection) -> None:
        self.sections.append(section.id)
        report, offset = self.run.report, len(self.run.report.markdown)
        report.markdown += section.content.markdown
        for name in ("citations", "commentary", "findings"):
            for span in getattr(section.content, name):
                (spans := getattr(report, name)).append(span)
                spans[-1].start += offset
                spans[-1].end += offset
        if report.maker != pb.MAKER_MODEL:
            report.maker = section.content.maker

    def _finished(self, ending: pb.RunEnding, at: Timestamp) -> None:
        run = self.run
        run.finish_time.CopyFrom(at)
        run.output_json = ending.output_json
        if ending.HasField("error"):
            run.error.CopyFrom(ending.error)
        add_usage(run.usage, ending.usage)
        run.usage.latency_ms = (seconds(at) - seconds(run.create_time)) * 1000
        self._notify(ending.notices)

    def _notify(self, notices: Iterable[str]) -> None:
        for notice in notices:
            if notice not in self.run.notices:
                self.run.notices.append(notice)
