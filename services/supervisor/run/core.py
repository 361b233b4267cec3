"""The heart of the supervisor: a run and what happened go in, and events and commands come out.

The caller stores the events, and only then carries out the commands. So a task is on record as
started before it is sent, and a result is on record before anything that needs it starts. If the
events cannot be stored because another writer got there first, the caller reads the run again and
repeats the step.
"""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import chain, islice
from typing import NamedTuple, assert_never

from cardmesh import v1 as pb
from cardmesh.cards import add_usage, remaining

from . import budgets, children, files, transitions, unfolding
from . import messages as m
from .ending import ending_of, needs_reporting, obvious_finish, stopped_ending
from .graph import PENDING, RUNNING, Graph
from .inheritance import inherit
from .plans import add_returned_plan
from .resuming import resume
from .roster import Roster

_SHORT_PAUSE_SECONDS = 3
"""A back-off up to this long is waited out in memory."""
_UNFOLDS_AT_ONCE = 64


class Step(NamedTuple):
    events: Sequence[pb.RunEvent]
    commands: Sequence[m.Command] = ()
    wake_at: float = math.inf
    """When to take another step, if nothing happens before."""
    idle: bool = False
    """The run can only wait, and needs no replica until `wake_at`."""


def step(
    graph: Graph,
    roster: Roster,
    happenings: Sequence[m.Happening],
    now: float,
    jobs: Mapping[str, m.Job] | None = None,
    *,
    draining: bool = False,
) -> Step:
    """Moves `graph` on by `happenings`, and by all that follows from them at the time `now`.

    `jobs` are those that are still out. None means that someone else drives the run, and then only
    the happenings are recorded. While `draining`, no job starts. Raises CardmeshError for a
    response to a wait that cannot be accepted.
    """
    graph.now = now
    stepper = _Stepper(graph, roster, jobs or {}, draining)
    for happening in happenings:
        if not graph.finished:
            stepper.record(happening)
    if jobs is None:
        return Step(graph.seal())
    if not graph.finished:
        stepper.go_on()
    events = graph.seal()
    if graph.finished:
        return Step(events)
    wake_at, is_waiting = stepper.wake_at(), graph.run.state == pb.RUN_STATE_WAITING
    idle = not stepper.jobs and (draining or is_waiting or wake_at > now + _SHORT_PAUSE_SECONDS)
    if idle and draining and not is_waiting:
        wake_at = now  # Another replica goes on with it.
    return Step(events, stepper.commands, wake_at, idle)


class _Stepper:
    def __init__(
        self, graph: Graph, roster: Roster, jobs: Mapping[str, m.Job], draining: bool
    ) -> None:
        self.jobs = dict(jobs)
        self.commands: list[m.Command] = []
        self._graph = graph
        self._roster = roster
        self._draining = draining
        self._cleared: list[m.Execute] = []
        """Tasks that were prepared, and need no person after all."""
        self._unrecorded = pb.Usage()
        """What was spent that no event counts yet."""

    def record(self, happening: m.Happening) -> None:
        graph, roster = self._graph, self._roster
        match happening:
            case m.Created(created):
                graph.record(created=created)
                files.ask_where(graph, roster)
            case m.Inherited(earlier, keep_degraded):
                inherit(graph, roster, earlier, keep_degraded=keep_degraded)
            case m.Resumed(request, by):
                resume(graph, roster, request, by)
            case m.Stopped(state, code, message):
                transitions.stop(graph, state, code, message)
            case m.Decided(decision) if graph.stopping is None:
                transitions.decide(graph, roster, decision)
            case m.Decided(decision):
                add_usage(self._unrecorded, decision.usage)
            case m.Prepared(job) | m.Unfolded(job) | m.Folded(job) if job.key not in graph.tasks:
                pass  # A person has edited it out meanwhile.
            case m.Prepared(job, result, input_json):
                if not transitions.ask_about_input(graph, roster, job.key, result, input_json):
                    self._cleared.append(m.Execute(job.key, job.budget, result.metrics))
            case m.Returned(job, result):
                transitions.settle(graph, roster, job.key, self._as_recorded(job, result))
            case m.Planned(job, result, tasks):
                add_returned_plan(graph, roster, job.key, self._as_recorded(job, result), tasks)
            case m.Unfolded(job, parts):
                unfolding.unfold(graph, roster, job.key, parts)
            case m.Folded(job, result):
                unfolding.fold(graph, job.key, result)
            case m.ChildMoved(task_id, child):
                children.take_in(graph, roster, task_id, child)
            case m.ChildEnded(job, child, result):
                if child is not None:
                    children.take_in(graph, roster, job.key, child)
                result = self._as_recorded(job, result)
                children.end(graph, roster, job.key, result, began=child is not None)
            case m.Unsent(job, result):
                transitions.wait_for_worker(graph, roster, job.key, self._as_recorded(job, result))
            case m.WorkerLost(job, result):
                transitions.lose_worker(graph, roster, job.key, self._as_recorded(job, result))
            case m.WorkerBack(job):
                if job.key in graph.unsent:
                    graph.move(job.key, PENDING)
            case m.SectionWritten(section):
                if section.id not in graph.sections:
                    graph.record(section_written=section)
            case m.Reported(job, ending):
                add_usage(self._unrecorded, job.spent)
                self._finish(ending)
            case m.JobFailed(job, error, spent):
                add_usage(self._unrecorded, spent)
                if isinstance(job, m.Report):
                    self._finish(pb.RunEnding(state=pb.RUN_STATE_FAILED, error=error))
                else:
                    transitions.stop(graph, pb.RUN_STATE_FAILED, error.code, error.message)
                if isinstance(job, m.Follow) and job.stops:
                    result = transitions.failure(transitions.OUTCOME_UNKNOWN, error.message)
                    children.end(graph, roster, job.key, result, began=True)
            case m.JobsCancelled(cut_off):
                add_usage(self._unrecorded, cut_off.get(m.Decide.key, pb.ResultCard()).metrics)
                end = transitions.withdraw if graph.stopping else transitions.interrupt
                end(graph, roster, cut_off)
            case m.Recovered(replica):
                if graph.run.state != pb.RUN_STATE_WAITING:
                    transitions.recover(graph, roster, replica)
            case _:
                assert_never(happening)

    def go_on(self) -> None:
        """Records what follows from the run as it stands, and commands the jobs that may start."""
        graph = self._graph
        if graph.stopping is None:
            transitions.pass_time(graph)
        kinds = {type(job) for job in self.jobs.values()}
        in_vain = self._draining or (m.AwaitWorker in kinds and not graph.unsent)
        if graph.stopping is not None:
            self._wind_up()
        elif in_vain and kinds and kinds <= {m.AwaitWorker, m.Follow}:
            self.commands.append(m.CancelJobs())
        elif not self._draining:
            if not graph.held:
                self._start_tasks()
            for task_id in sorted(graph.following - self.jobs.keys()):
                self._start(m.Follow(task_id, graph.children[task_id].budget))
            if not (graph.busy or graph.run.waits or self.jobs):
                self._conclude()

    def wake_at(self) -> float:
        graph = self._graph
        if graph.stopping is not None:
            return math.inf
        due = {key: at for key, at in graph.retrying.items() if key not in self.jobs}
        must_be_alone = any(budgets.needs_it_all(graph.tasks[key]) for key in due)
        if self._draining or graph.held or not self._room() or (must_be_alone and self._out()):
            due = {}
        return min([transitions.next_deadline(graph), *due.values()])

    def _start(self, job: m.Job) -> None:
        if isinstance(job, m.Execute):
            self._graph.move(job.key, RUNNING)
        self.jobs[job.key] = job
        self.commands.append(job)

    def _sent(self) -> list[m.Prepare | m.Execute]:
        return [job for job in self.jobs.values() if isinstance(job, m.Prepare | m.Execute)]

    def _out(self) -> int:
        return len(self._sent()) + len(self._graph.following)

    def _room(self) -> int:
        return max(0, self._roster.settings.max_parallel - self._out())

    def _start_tasks(self) -> None:
        graph = self._graph
        for job in self._cleared:
            self._start(job)
        for task_id in sorted(graph.unsent.keys() - self.jobs.keys()):
            self._start(m.AwaitWorker(task_id))
        for task_id in [key for key in islice(graph.due, _UNFOLDS_AT_ONCE) if key not in self.jobs]:
            self._start(m.Unfold(task_id))
        due = (task_id for task_id, at in graph.retrying.items() if at <= graph.now)
        free = (task_id for task_id in chain(due, graph.ready) if task_id not in self.jobs)
        chosen = list(islice(free, self._room()))
        if alone := [task_id for task_id in chosen if budgets.needs_it_all(graph.tasks[task_id])]:
            chosen = [] if self._out() else alone[:1]
        taken = [job.budget for job in self._sent()]
        if chosen and graph.created.budget.ListFields():
            taken += [child.budget for child in graph.children.values()]
        for task_id, budget in zip(chosen, budgets.share(graph, taken, len(chosen)), strict=True):
            if self._roster.skill_of(graph.tasks[task_id]).info.team:
                children.start(graph, task_id, budget)
            elif transitions.must_be_prepared(graph, self._roster, task_id):
                self._start(m.Prepare(task_id, budget))
            else:
                self._start(m.Execute(task_id, budget))

    def _as_recorded(
        self, job: m.Prepare | m.Execute | m.Follow, result: pb.ResultCard
    ) -> pb.ResultCard:
        """The result with the cost of preparing it, and marked if its budget was only a share."""
        graph, result = self._graph, deepcopy(result)
        may_repeat = True
        if isinstance(job, m.Execute):
            add_usage(result.metrics, job.spent)
            may_repeat = not self._roster.skill_of(graph.tasks[job.key]).info.side_effects
        if may_repeat and budgets.lacked_the_rest(graph, job.key, result, job.budget):
            result.error.code = transitions.BUDGET_SHARE_SPENT
        return result

    def _conclude(self) -> None:
        """Goes as far as it can with no job, so that all of that is one commit."""
        graph, roster = self._graph, self._roster
        if graph.conclusion is None:
            if (decision := obvious_finish(graph, roster)) is None:
                return self._start(m.Decide(remaining(graph.created.budget, graph.run.usage)))
            transitions.decide(graph, roster, decision)
        if needs_reporting(graph, roster):
            return self._start(m.Report())
        self._finish(ending_of(graph, roster, []))

    def _wind_up(self) -> None:
        graph = self._graph
        assert graph.stopping is not None
        if self.jobs:
            # The jobs are cancelled before their tasks end, so that what they spent is known.
            if not all(map(_winds_up, self.jobs.values())):
                self.commands.append(m.CancelJobs())
            return
        transitions.withdraw(graph, self._roster, {})
        if graph.children:
            for task_id, child in () if self._draining else graph.children.items():
                self._start(m.Follow(task_id, child.budget, stops=True))
            return
        # Whoever cancels a run wants no report, but a run that ran out of time owes one.
        is_late = graph.stopping.error.code in ("DEADLINE_EXCEEDED", "WAIT_EXPIRED")
        if not (is_late and graph.tasks and graph.crashes < transitions.MAX_CRASHES):
            self._finish(pb.RunEnding())
        elif not self._draining:
            self._start(m.Report(after_stop=True, spent=self._unrecorded))

    def _finish(self, ending: pb.RunEnding) -> None:
        final = deepcopy(ending)
        add_usage(final.usage, self._unrecorded)
        if self._graph.stopping is None and (unread := files.unread(self._graph, self._roster)):
            final.notices.append(unread)
        if self._graph.stopping is not None:  # A stop that was recorded first has the last word.
            final.MergeFrom(stopped_ending(self._graph))
        self._graph.record(finished=final)


def _winds_up(job: m.Job) -> bool:
    return job.after_stop if isinstance(job, m.Report) else isinstance(job, m.Follow) and job.stops
