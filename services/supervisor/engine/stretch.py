"""A stretch: driving one run from whatever woke it until it ends or can only wait.

The loop gives the core what has happened, commits the events that come out, starts the jobs that it
commands, and sleeps until something else happens. The first commit claims the run for this replica,
and the last gives it up.
"""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from cardmesh import v1 as pb
from cardmesh.cards import run_state_name
from cardmesh.schema import redaction

from ..jobs.context import Notify
from ..jobs.dispatch import INTERNAL_ERROR, Dispatcher
from ..observability import metrics, spans
from ..run import core
from ..run import messages as m
from ..run.graph import timestamp
from ..run.superseding import ONLY_ASSENTS
from ..store.database import through_outages
from ..store.queues import UNCLAIMED
from ..store.runs import Outdated
from .bus import Bus
from .conversations import Arrival, Conversations
from .fairness import Turns
from .heartbeat import replica_of
from .journal import Journal, StoredRun
from .live import LiveOutput

log = logging.getLogger(__name__)

# A section waits this long for the next one or the ending, which can then share its commit.
_GATHER_SECONDS = 0.05


class Fenced(Exception):
    """The run has passed to another replica or another stretch, or is gone."""


class _Out(NamedTuple):
    job: m.Job
    task: asyncio.Task[m.Happening]
    so_far: pb.ResultCard


class Stretch:
    def __init__(
        self,
        journal: Journal,
        dispatcher: Dispatcher,
        conversations: Conversations,
        bus: Bus,
        live: LiveOutput,
        turns: Turns,
        run: StoredRun,
        owner: str,
    ) -> None:
        self._journal = journal
        self._dispatcher = dispatcher
        self._conversations = conversations
        self._bus = bus
        self._live = live
        self._turns = turns
        self._run = run
        self._owner = owner
        self._history: Sequence[pb.Turn] = ()
        self._kept: dict[str, Any] = {}
        self._out: dict[str, _Out] = {}
        self._happenings: list[m.Happening] = []
        self._wake = asyncio.Event()
        self._last_stored = 0
        self._drain_by = math.inf

    def drain(self, seconds: float) -> None:
        """Starts nothing more, and hands the run on when its jobs are in, or after `seconds`."""
        self._drain_by = min(self._drain_by, time.time() + seconds)
        self._wake.set()

    async def drive(self) -> None:
        """Returns when the run has ended, or its next stretch is queued. Raises Fenced."""
        graph = self._run.graph
        with (
            spans.under(graph, spans.RUN),
            redaction.concealing(private=self._run.roster.takes_sensitive),
            metrics.driving(lambda: self._run.graph),
            self._bus.listening(graph.run_id, self._hear),
            self._live.writing(graph.run_id),
        ):
            try:
                await self._loop()
            except Fenced:
                raise
            except Exception:
                log.exception("Driving the run %s failed unexpectedly", graph.run.request_id)
                await self._give_up()
            finally:
                await self._cancel_jobs()
            if self._run.graph.finished:
                log.info("The run ended as %s", run_state_name(self._run.row.state))

    async def _loop(self) -> None:
        run = self._run
        if run.row.owner != UNCLAIMED or run.graph.running:
            spans.resend(run.graph, run.events)
            self._happenings.append(m.Recovered(replica_of(self._owner)))
        run.events = ()
        if run.graph.run.decisions:
            self._history = await through_outages(lambda: self._conversations.history(run.graph))
        while True:
            if self._out and time.time() >= self._drain_by:
                await self._cancel_jobs()
            step = await self._step()
            if step.idle or self._run.graph.finished:
                return
            for command in step.commands:
                if isinstance(command, m.CancelJobs):
                    await self._cancel_jobs()
                else:
                    self._start(command)
            delay = min(step.wake_at, self._drain_by) - time.time()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if delay == math.inf else delay):
                    await self._wake.wait()

    async def _step(self) -> core.Step:
        """Has the core work out what follows from all that has happened, and commits that."""
        async with self._turns.of(self._run.row.tenant):
            self._wake.clear()
            self._collect()
            happenings, self._happenings = self._happenings, []
            jobs = {key: out.job for key, out in self._out.items()}
            await self._live.share_before_commit(self._run.row.run_id)
            if self._last_stored > self._run.row.last_event:
                await self._read_again()
            while not (run := self._run).graph.finished:
                draining = self._drain_by < math.inf
                step = core.step(
                    run.graph, run.roster, happenings, time.time(), jobs, draining=draining
                )
                try:
                    if write := self._journal.prepare(run, step, self._owner):
                        await through_outages(partial(self._journal.commit, run, write))
                    return step
                except Outdated:
                    await self._read_again()
            raise Fenced

    async def _read_again(self) -> None:
        row = self._run.row
        run = await through_outages(lambda: self._journal.read(row.run_id))
        if run is None or (run.row.owner, run.row.stretch) != (row.owner, row.stretch):
            raise Fenced
        self._run, run.events = run, ()

    def _start(self, job: m.Job) -> None:
        so_far = pb.ResultCard()
        notify = partial(self._notify, self._run.graph.run.last_event)
        task = asyncio.create_task(self._do(job, so_far, notify))
        task.add_done_callback(lambda _: self._wake.set())
        self._out[job.key] = _Out(job, task, so_far)

    async def _do(self, job: m.Job, so_far: pb.ResultCard, notify: Notify) -> m.Happening:
        run, arrival = self._run, Arrival()
        if isinstance(job, m.Decide) and not run.graph.run.decisions:
            arrival = await through_outages(lambda: self._conversations.arrive(run))
            self._history = arrival.history
        if arrival.reply:
            kind, maker, reason = pb.DECISION_KIND_REPLY, pb.MAKER_MATCHER, ONLY_ASSENTS
            return m.Decided(pb.Decision(kind=kind, maker=maker, reason=reason, text=arrival.reply))
        context = self._journal.context(run.graph, run.roster)
        context = replace(context, history=self._history, kept=self._kept)
        happening = await self._dispatcher.run(job, context, so_far, notify)
        if isinstance(happening, m.Decided):
            happening.decision.notices.extend(arrival.notices)
        return happening

    def _collect(self) -> None:
        for key, out in list(self._out.items()):
            if out.task.done() and not out.task.cancelled():
                self._happenings.append(self._out.pop(key).task.result())

    async def _cancel_jobs(self) -> None:
        if not self._out:
            return
        for out in self._out.values():
            out.task.cancel()
        await asyncio.wait([out.task for out in self._out.values()])
        self._collect()
        self._happenings.append(m.JobsCancelled({k: out.so_far for k, out in self._out.items()}))
        self._out.clear()
        self._wake.set()

    async def _give_up(self) -> None:
        await self._cancel_jobs()
        await self._read_again()
        self._happenings = [m.Stopped(pb.RUN_STATE_FAILED, "INTERNAL", INTERNAL_ERROR)]
        self.drain(0)
        await self._step()

    def _notify(self, since: int, news: pb.TaskProgress | pb.ReportSection) -> None:
        if isinstance(news, pb.ReportSection):
            self._happenings.append(m.SectionWritten(news))
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._wake.set)
        elif not news.progress.message:
            self._live.add(self._run.row.run_id, since, news)
        else:
            now, state = timestamp(time.time()), pb.RUN_STATE_RUNNING
            event = pb.RunEvent(time=now, state=state, progress=news)
            self._bus.publish(self._run.row.run_id, 0, [event])

    def _hear(self, last: int, events: Sequence[pb.RunEvent]) -> None:
        self._last_stored = max(self._last_stored, last)
        if last > self._run.graph.run.last_event:
            self._wake.set()
