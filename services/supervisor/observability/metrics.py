"""The supervisor's metrics.

Outcomes are counted from events, by the replica that committed them. Reading a run again, after a
crash or for a replay, counts nothing. Work in flight is not counted up and down, which a crash
would leave wrong for ever: each scrape looks at the runs that this replica is driving, and asks
the store how many are waiting.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, maker_name, run_state_name, task_state_name
from cardmesh.config.settings import MeshSettings
from cardmesh.errors import Retry
from cardmesh.telemetry.metrics import Counter, Timer, enabled, gauge

from ..run.graph import RETRYING, RUNNING, TASK_TRANSITIONS, Graph, has_parts, seconds

_STARTED = Counter("runs.started", "Requests accepted.")
_RUNS = Counter("runs", "Runs that have ended, by final state.")
_RUN_TIME = Timer("run.duration", "From acceptance to the end, less waits for people.")
_TASKS = Counter("tasks", "Tasks that have ended, by final state.")
_ATTEMPT_TIME = Timer("attempt.duration", "From sending a task to its result.")
_RETRIES = Counter("task.retries", "Failed attempts that are to be followed by another.")
_DECISIONS = Counter("decisions", "Decisions, by who made them.")
_REVISIONS = Counter("revisions", "Plans revised after a failure or a conflict.")
_RECOVERIES = Counter("recoveries", "Running runs taken up after their supervisor stopped.")

_driven: set[Callable[[], Graph]] = set()


def begin(settings: MeshSettings, count_waiting: Callable[[], int]) -> None:
    """Starts series at zero, as Prometheus sees no increase in a series' first sample."""
    _RECOVERIES.add(0)
    for team in settings.teams:
        _STARTED.add(0, team=team)
        _REVISIONS.add(0, team=team)
        for state in FINAL_RUN_STATES:
            _RUNS.add(0, team=team, state=run_state_name(state))
    final = set(pb.TaskState.values()) - {pb.TASK_STATE_UNSPECIFIED, *TASK_TRANSITIONS}
    for worker in settings.workers:
        _RETRIES.add(0, worker=worker)
        for ending in final:
            _TASKS.add(0, worker=worker, state=task_state_name(ending))
    gauge("runs.in_flight", "Unfinished runs.", "state", lambda: _runs_in_flight(count_waiting))
    gauge("tasks.in_flight", "Tasks with a worker.", "worker", lambda: _tasks_in_flight(settings))


@contextmanager
def driving(graph: Callable[[], Graph]) -> Iterator[None]:
    """The run that `graph` gives is in flight here."""
    _driven.add(graph)
    try:
        yield
    finally:
        _driven.discard(graph)


def count(graph: Graph, events: Sequence[pb.RunEvent]) -> None:
    """Counts events that have just been committed."""
    if not enabled():
        return
    team = graph.run.team
    for event in events:
        match event.WhichOneof("kind"):
            case "created":
                _STARTED.add(team=team)
            case "decided" if not event.decided.inherited:
                _DECISIONS.add(team=team, maker=maker_name(event.decided.maker))
                if event.decided.revision and event.decided.tasks:
                    _REVISIONS.add(team=team)
            case "task_changed" if not event.task_changed.inherited:
                _count_task(graph, event.task_changed, seconds(event.time))
            case "recovered":
                _RECOVERIES.add()
            case "finished":
                _RUNS.add(team=team, state=run_state_name(event.state))
                _RUN_TIME.record(_working_seconds(graph.run), team=team)


def _count_task(graph: Graph, change: pb.TaskChanged, at: float) -> None:
    task = graph.tasks[change.task_id]
    if change.attempt and change.state != RUNNING:
        took = at - graph.attempt_started[task.task_id, change.attempt]
        _ATTEMPT_TIME.record(took, worker=task.assignee, skill=task.skill)
        if change.state == RETRYING and not change.interrupted:
            _RETRIES.add(worker=task.assignee)
    if change.state not in TASK_TRANSITIONS and not has_parts(task.plan):
        _TASKS.add(worker=task.assignee, state=task_state_name(change.state))


def _working_seconds(run: pb.Run) -> float:
    """The time during which no wait was open. Waits may overlap."""
    waits = sorted((seconds(w.open_time), seconds(w.resolution.time)) for w in run.closed_waits)
    worked, since = 0.0, seconds(run.create_time)
    for opened, closed in waits:
        worked += max(opened - since, 0)
        since = max(since, closed)
    return worked + seconds(run.finish_time) - since


def _graphs() -> list[Graph]:
    return [graph() for graph in _driven.copy()]  # The event loop changes the set meanwhile.


def _runs_in_flight(count_waiting: Callable[[], int]) -> dict[str, int]:
    levels = {"running": len(_driven)}
    with suppress(Retry):
        levels["waiting"] = count_waiting()
    return levels


def _tasks_in_flight(settings: MeshSettings) -> dict[str, int]:
    levels = dict.fromkeys(settings.workers, 0)
    for graph in _graphs():
        for task_id in graph.running.copy():
            worker = graph.tasks[task_id].assignee
            levels[worker] = levels.get(worker, 0) + 1
    return levels
