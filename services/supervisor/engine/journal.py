"""Changing a run: the one way by which events reach the store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError

from ..jobs.notify import messages_about
from ..observability import metrics, spans
from ..run.graph import Graph
from ..run.memory import turn_of
from ..run.roster import Roster
from ..store import Fenced, Outdated
from ..wiring import Wiring

log = logging.getLogger(__name__)

T = TypeVar("T")

_PAUSE_SECONDS = 0.25


class Journal:
    """A graph, kept in step with its stored events.

    Anyone may add to a run, from any replica. If another got there first, the change is worked out
    again on the graph as it now is, so a change must do nothing but record events.
    """

    def __init__(
        self, wiring: Wiring, graph: Graph, roster: Roster, owner: str | None = None
    ) -> None:
        self.graph = graph
        self.roster = roster
        self._wiring = wiring
        self.owner = owner

    async def commit(self, change: Callable[[Graph], T]) -> T:
        """Raises Fenced if the run has passed to another replica."""
        while True:
            graph, before = self.graph, self.graph.run.state
            outcome = change(graph)
            if not (events := graph.seal()):
                return outcome
            changed_state = graph.run.state != before
            news = messages_about(self._wiring.mesh, graph, events[-1]) if changed_state else []
            append = partial(
                self._wiring.store.runs.append,
                graph.run_id,
                graph.run,
                events,
                changed_state=changed_state,
                owner=self.owner,
                turn=turn_of(graph, self.roster),
                messages=news,
            )
            try:
                await self._persist(append)
            except Outdated:
                await self.reload()
            else:
                announce(self._wiring, graph, events)
                return outcome

    async def reload(self) -> None:
        graph = self.graph
        read = partial(self._wiring.store.runs.events, graph.run_id, owner=self.owner)
        if not (events := await self._persist(read)):
            raise Fenced
        self.graph = Graph(graph.run_id, graph.tenant, events)

    async def _persist(self, work: Callable[[], Awaitable[T]]) -> T:
        """A caller hears of a lost database. A run's owner has results to keep, and waits."""
        return await (work() if self.owner is None else through_outages(work))


def announce(wiring: Wiring, graph: Graph, events: Sequence[pb.RunEvent]) -> None:
    spans.tell(graph, events)
    metrics.count(graph, events)
    wiring.bus.publish(graph.run_id, events[-1].number, events)


async def through_outages(work: Callable[[], Awaitable[T]]) -> T:
    warned = False
    while True:
        try:
            return await work()
        except CardmeshError as error:
            if error.reason != "UNAVAILABLE":
                raise
            if not warned:
                log.warning("Waiting, because %s", error)
                warned = True
        await asyncio.sleep(_PAUSE_SECONDS)
