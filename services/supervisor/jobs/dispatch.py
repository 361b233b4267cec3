"""Carrying out one of the core's jobs, and saying what came of it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import assert_never

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.models.meter import Meter

from ..observability import spans
from ..run import messages as m
from ..run.ending import wants_prose
from ..store.database import through_outages
from .context import Notify, RunContext
from .decide import Decider
from .execute import Executor
from .report import Reporter
from .unfold import Unfolder

log = logging.getLogger(__name__)

INTERNAL_ERROR = "internal error; the supervisor's log has the cause"


@dataclass(frozen=True)
class Dispatcher:
    decider: Decider
    executor: Executor
    unfolder: Unfolder
    follow: Callable[[m.Follow, RunContext], Awaitable[m.Happening]]
    """A child run is started as a caller's is, so this comes from the layer above."""
    reporter: Reporter

    async def run(
        self, job: m.Job, run: RunContext, so_far: pb.ResultCard, notify: Notify
    ) -> m.Happening:
        """Never raises: a job that breaks must fail its run, and not leave it hanging.

        The job keeps in `so_far` what would be lost if it were cancelled.
        """
        try:
            return await through_outages(lambda: self._run(job, run, so_far, notify))
        except CardmeshError as error:
            cause = pb.Error(code=error.reason, message=str(error))
        except Exception:
            log.exception("The work on %s failed unexpectedly", job.key)
            cause = pb.Error(code="INTERNAL", message=INTERNAL_ERROR)
        return m.JobFailed(job, cause, so_far.metrics)

    async def _run(
        self, job: m.Job, run: RunContext, so_far: pb.ResultCard, notify: Notify
    ) -> m.Happening:
        graph = run.graph
        match job:
            case m.Decide(budget):
                meter: Meter = Meter(budget, lambda: so_far.metrics.CopyFrom(meter.usage))
                return m.Decided(await self.decider.decide(run, meter))
            case m.Prepare(task_id):
                with spans.under(graph, spans.task_key(task_id)):
                    return await self.executor.prepare(job, run, so_far)
            case m.Execute(task_id):
                with spans.under(graph, spans.task_key(task_id, graph.tasks[task_id].attempts)):
                    return await self.executor.execute(job, run, so_far, notify)
            case m.Unfold():
                return await self.unfolder.unfold(job, run)
            case m.Follow():
                return await self.follow(job, run)
            case m.AwaitWorker():
                return await self.executor.await_worker(job, run)
            case m.Report():
                prose = wants_prose(graph, run.roster)
                return m.Reported(job, await self.reporter.conclude(run, notify, prose=prose))
            case _:
                assert_never(job)
