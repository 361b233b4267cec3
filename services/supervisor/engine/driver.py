"""Seeing one run through.

The driver goes round one loop: record what has come in, record what may now start, commit both at
once, start it, and sleep until something else comes in. Slow work (a task, a decision, the report)
is a job beside the loop, which touches nothing and returns the change that it wants recorded.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import add_usage, remaining, run_state_name
from cardmesh.errors import CardmeshError
from cardmesh.models.meter import Meter

from ..jobs.decide import decide
from ..jobs.execute import Attempt
from ..jobs.report import Reporting, plain_ending, wants_prose
from ..observability import spans
from ..planning import foregone
from ..run import budgets, transitions
from ..run.graph import RUNNING, Graph, timestamp
from ..run.memory import REMEMBERED_RUNS, turn_so_far, turns_in
from ..wiring import Wiring
from .journal import Journal, through_outages

log = logging.getLogger(__name__)

Change = Callable[[Graph], None]
Job = Callable[[], Coroutine[Any, Any, Change]]

# Jobs go by their task's id. These two hold a character that no task id has.
_DECISION = "(decision)"
_REPORT = "(report)"
# A section waits this long for the next one or the ending, which can then share its commit.
_GATHER_SECONDS = 0.05


class Driver:
    def __init__(self, wiring: Wiring, journal: Journal) -> None:
        self._wiring = wiring
        self._journal = journal
        self._roster = journal.roster
        self._history: list[pb.Turn] = []
        self._jobs: dict[str, asyncio.Task[Change]] = {}
        self._changes: list[Change] = []
        self._wake = asyncio.Event()
        self._last_stored = 0
        self._draining = False
        self._halted = False
        # What is kept here is lost with its job, unless the driver records it.
        self._attempts: dict[str, Attempt] = {}
        self._undecided = pb.Usage()
        self._shares: dict[str, pb.Budget] = {}
        self._cleared: dict[str, pb.Usage] = {}
        """The tasks that were prepared and need no person after all, with what that spent."""

    @property
    def _graph(self) -> Graph:
        return self._journal.graph

    def drain(self) -> None:
        """Has `drive` start nothing more, and return once what is out has been recorded."""
        self._draining = True
        self._wake.set()

    async def drive(self) -> None:
        graph = self._graph
        with spans.under(graph, spans.RUN), self._wiring.bus.listening(graph.run_id, self._hear):
            try:
                if graph.run.state == pb.RUN_STATE_WAITING:
                    # It may have been answered before anyone listened. A running run would find
                    # that out with its next commit.
                    await self._journal.reload()
                await self._recall()
                # A new run's first tasks were recorded with it. No other has a task running.
                self._start({key: partial(self._execute, key) for key in sorted(graph.running)})
                while not self._graph.finished:
                    await self._go_round()
                    if self._draining and not self._jobs:
                        return
                    if not self._graph.finished:
                        await self._sleep()
                log.info("The run ended as %s", run_state_name(self._graph.run.state))
            finally:
                await self._cancel_jobs()

    async def _recall(self) -> None:
        graph, created = self._graph, self._graph.created
        if created.conversation_id:
            rows = await through_outages(
                lambda: self._wiring.store.runs.conversation(
                    graph.tenant, created.user, created.conversation_id, REMEMBERED_RUNS
                )
            )
            self._history = turns_in(rows)
            # This message may take up a question that an earlier run is still waiting on.
            others = [row for row in rows if row.run_id != graph.run_id]
            if others and others[-1].state == pb.RUN_STATE_WAITING:
                waiting = await through_outages(lambda: self._wiring.load(others[-1]))
                roster = await through_outages(lambda: self._wiring.roster_of(waiting))
                self._history.append(turn_so_far(waiting, roster))

    async def _go_round(self) -> None:
        self._wake.clear()
        if self._last_stored > self._graph.run.last_event:
            await self._journal.reload()
        if self._graph.stopping is not None and not self._halted:
            self._halted = True
            await self._cancel_jobs()
        changes, self._changes = self._changes, []
        for key in [key for key, job in self._jobs.items() if job.done()]:
            if not (job := self._jobs.pop(key)).cancelled():
                self._attempts.pop(key, None)
                changes.append(job.result())
        self._start(await self._journal.commit(partial(self._advance, changes)))

    def _start(self, jobs: dict[str, Job]) -> None:
        for key, start in jobs.items():
            self._jobs[key] = asyncio.create_task(self._guarded(key, start))
            self._jobs[key].add_done_callback(lambda _: self._wake.set())

    def _advance(self, changes: list[Change], graph: Graph) -> dict[str, Job]:
        """Records the changes and what follows from them. Returns the jobs to start."""
        for change in changes:
            if not graph.finished:
                change(graph)
        if graph.finished:
            return {}
        if graph.stopping is None:
            transitions.pass_time(graph, time.time())
        if graph.stopping is not None:
            return self._wind_up(graph)
        if self._draining or graph.held:
            return {}
        starting = self._start_tasks(graph)
        if graph.busy or graph.run.waits or self._jobs:
            return starting
        return self._conclude(graph)

    def _conclude(self, graph: Graph) -> dict[str, Job]:
        """Goes as far as it can with no job, so that all of that is one commit."""
        if graph.conclusion is None:
            if (decision := foregone(graph, self._roster)) is None:
                return {_DECISION: self._decide}
            decision.usage.cost_usd = 0
            with spans.deciding(graph) as span:
                spans.describe(span, decision)
            transitions.decide(graph, self._roster, decision)
        if (ending := plain_ending(graph, self._roster)) is None:
            return {_REPORT: self._report}
        self._finish(ending, graph)
        return {}

    def _start_tasks(self, graph: Graph) -> dict[str, Job]:
        now = time.time()
        due = (task_id for task_id, at in graph.retrying.items() if at <= now)
        idle = (task_id for task_id in chain(due, graph.ready) if task_id not in self._jobs)
        chosen = list(islice(idle, self._roster.settings.max_parallel - len(self._jobs)))
        if alone := [task_id for task_id in chosen if budgets.needs_it_all(graph.tasks[task_id])]:
            chosen = [] if self._jobs else alone[:1]
        taken = [self._shares[key] for key in self._jobs.keys() & self._shares.keys()]
        self._shares.update(zip(chosen, budgets.share(graph, taken, len(chosen)), strict=True))
        starting: dict[str, Job] = {}
        for task_id in chosen:
            if task_id not in self._cleared and transitions.must_be_prepared(
                graph, self._roster, task_id
            ):
                starting[task_id] = partial(self._prepare, task_id)
            else:
                graph.move(task_id, RUNNING)
                starting[task_id] = partial(self._execute, task_id)
        return starting

    def _wind_up(self, graph: Graph) -> dict[str, Job]:
        assert graph.stopping is not None
        if not self._halted:
            self._wake.set()  # The jobs are cancelled first, so that what they spent is known.
            return {}
        if self._jobs:
            return {}
        spent = {task_id: attempt.spent for task_id, attempt in self._attempts.items()}
        transitions.withdraw(graph, self._roster, spent)
        # Whoever cancels a run wants no report, but a run that ran out of time owes one.
        if graph.stopping.error.code in ("DEADLINE_EXCEEDED", "WAIT_EXPIRED") and graph.tasks:
            return {} if self._draining else {_REPORT: self._report}
        self._finish(graph.stopping, graph)
        return {}

    def _finish(self, ending: pb.RunEnding, graph: Graph) -> None:
        final = pb.RunEnding()
        final.CopyFrom(ending)
        add_usage(final.usage, self._undecided)
        if graph.stopping is not None:  # A stop that was recorded first has the last word.
            final.MergeFrom(graph.stopping)
        graph.record(finished=final)

    async def _sleep(self) -> None:
        graph = self._graph
        times = [] if graph.stopping else [transitions.next_deadline(graph)]
        if not self._draining and len(self._jobs) < self._roster.settings.max_parallel:
            due = {key: at for key, at in graph.retrying.items() if key not in self._jobs}
            if not (self._jobs and any(budgets.needs_it_all(graph.tasks[key]) for key in due)):
                times += due.values()
        delay = min(times, default=float("inf")) - time.time()
        with suppress(TimeoutError):
            async with asyncio.timeout(None if delay == float("inf") else delay):
                await self._wake.wait()

    def _hear(self, last: int, events: Sequence[pb.RunEvent]) -> None:
        self._last_stored = max(self._last_stored, last)
        if last > self._graph.run.last_event:
            self._wake.set()

    async def _cancel_jobs(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*self._jobs.values(), return_exceptions=True)

    async def _guarded(self, key: str, job: Job) -> Change:
        """A job that breaks fails its run. It must never leave the run hanging."""
        try:
            await self._wiring.lease.held()
            return await through_outages(job)
        except CardmeshError as error:
            code, message = error.reason, str(error)
        except Exception:
            log.exception("The work on %s failed unexpectedly", key)
            code, message = "INTERNAL", "internal error; the supervisor's log has the cause"
        ending = pb.RunEnding(state=pb.RUN_STATE_FAILED, error=pb.Error(code=code, message=message))
        if key == _REPORT:
            return partial(self._finish, ending)
        return lambda graph: transitions.stop(graph, ending.state, code, message)

    async def _decide(self) -> Change:
        graph = self._graph
        meter = Meter(remaining(graph.created.budget, graph.run.usage))
        self._undecided = meter.usage
        decision = await decide(self._wiring, graph, self._roster, self._history, meter)

        def change(graph: Graph) -> None:
            self._undecided = meter.usage if graph.stopping else pb.Usage()
            if graph.stopping is None:
                transitions.decide(graph, self._roster, decision)

        return change

    def _attempt(self, task_id: str) -> Attempt:
        budget = self._shares.get(task_id, pb.Budget())
        attempt = Attempt(self._wiring, self._graph, self._roster, task_id, self._history, budget)
        self._attempts[task_id] = attempt
        return attempt

    async def _prepare(self, task_id: str) -> Change:
        with spans.under(self._graph, spans.task_key(task_id)):
            result, input_json = await self._attempt(task_id).prepare()
        if result.status != pb.RESULT_STATUS_SUCCEEDED:
            return self._settling(task_id, result, may_repeat=True)

        def change(graph: Graph) -> None:
            if not transitions.ask_about_input(graph, self._roster, task_id, result, input_json):
                self._cleared[task_id] = result.metrics

        return change

    async def _execute(self, task_id: str) -> Change:
        graph = self._graph

        def on_progress(progress: pb.Progress) -> None:
            event = pb.RunEvent(
                time=timestamp(time.time()),
                state=pb.RUN_STATE_RUNNING,
                progress=pb.TaskProgress(task_id=task_id, progress=progress),
            )
            self._wiring.bus.publish(graph.run_id, 0, [event])

        with spans.under(graph, spans.task_key(task_id, graph.tasks[task_id].attempts)):
            result = await self._attempt(task_id).execute(on_progress)
        add_usage(result.metrics, self._cleared.pop(task_id, pb.Usage()))
        acts = self._roster.skill_of(graph.tasks[task_id]).info.side_effects
        return self._settling(task_id, result, may_repeat=not acts)

    def _settling(self, task_id: str, result: pb.ResultCard, *, may_repeat: bool) -> Change:
        graph = self._graph
        if may_repeat and budgets.lacked_the_rest(
            graph, task_id, result, self._shares.get(task_id)
        ):
            result.error.code = transitions.BUDGET_SHARE_SPENT
        return lambda graph: transitions.settle(graph, self._roster, task_id, result)

    async def _report(self) -> Change:
        def on_section(section: pb.ReportSection) -> None:
            def change(graph: Graph) -> None:
                if section.id not in graph.sections:
                    graph.record(section_written=section)

            self._changes.append(change)
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._wake.set)

        reporting = Reporting(self._wiring, self._graph, self._roster, self._history)
        prose = wants_prose(self._graph, self._roster)
        return partial(self._finish, await reporting.conclude(on_section, prose=prose))
