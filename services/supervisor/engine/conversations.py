"""A message's place in its conversation: it waits for those before it, and may supersede them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError

from ..run import messages as m
from ..run.graph import Graph
from ..run.memory import REMEMBERED_RUNS, turn_so_far
from ..run.phrases import say
from ..run.superseding import SUPERSEDED, awaits_approval, only_assents, supersedes
from ..store.queues import UNCLAIMED
from ..store.runs import Outdated, RunRow, RunStore, turns_in
from .bus import Bus, Feed
from .journal import Journal, StoredRun, step_from_outside


class Arrival(NamedTuple):
    history: Sequence[pb.Turn] = ()
    notices: Sequence[str] = ()
    reply: str = ""
    """If set, this is all the answer that the message needs."""


class Conversations:
    def __init__(self, store: RunStore, journal: Journal, bus: Bus) -> None:
        self._store = store
        self._journal = journal
        self._bus = bus

    async def history(self, graph: Graph) -> list[pb.Turn]:
        return [*graph.created.history, *await self._turns(await self._before(graph))]

    async def arrive(self, run: StoredRun) -> Arrival:
        """Returns when every earlier run has ended or waits for a person."""
        graph, notices = run.graph, []
        while True:
            rows = await self._before(graph)
            if running := [row for row in rows if row.state == pb.RUN_STATE_RUNNING]:
                await self._until_it_rests(running[-1])
                continue
            ids = (row.run_id for row in rows if row.state == pb.RUN_STATE_WAITING)
            waiting = list(filter(None, await asyncio.gather(*map(self._journal.read, ids))))
            held = [each.row.request_id for each in waiting if awaits_approval(each.graph)]
            if held and only_assents(graph.request):
                return Arrival(reply=say(graph, "approves_nothing", run=", ".join(held)))
            for earlier in waiting:
                if await asyncio.to_thread(supersedes, graph.request, run.roster, earlier.graph):
                    unclear = [
                        say(graph, "left_unclear", tool=wait.tool or wait.task_id)
                        for wait in earlier.graph.run.waits
                        if wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME
                    ]
                    with suppress(Outdated):
                        await self._close(earlier, graph)
                        notices.append(say(graph, "supersedes", run=earlier.row.request_id))
                        notices += unclear
                    break
            else:
                return Arrival([*graph.created.history, *await self._turns(rows)], notices)

    async def _before(self, graph: Graph) -> list[RunRow]:
        created = graph.created
        if not created.conversation_id:
            return []
        return await self._store.conversation(
            graph.tenant, created.user, created.conversation_id, REMEMBERED_RUNS, until=graph.run_id
        )

    async def _turns(self, rows: Sequence[RunRow]) -> list[pb.Turn]:
        turns = turns_in(rows)
        # This message may take up a question that an earlier run is still waiting on.
        for row in rows[-1:]:
            if row.state == pb.RUN_STATE_WAITING and (
                waiting := await self._journal.read(row.run_id)
            ):
                turns.append(turn_so_far(waiting.graph, waiting.roster))
        return turns

    async def _until_it_rests(self, row: RunRow) -> None:
        feed = Feed(self._store, self._bus, row.run_id, row.last_event)
        with feed.following():
            try:
                while (await feed.next())[-1].state == pb.RUN_STATE_RUNNING:
                    pass
            except CardmeshError as error:
                if error.reason != "UNKNOWN_RUN":
                    raise

    async def _close(self, earlier: StoredRun, new: Graph) -> None:
        if earlier.graph.run.state != pb.RUN_STATE_WAITING:
            raise Outdated
        reason = say(earlier.graph, "superseded", run=new.run.request_id)
        stop = m.Stopped(pb.RUN_STATE_CANCELLED, SUPERSEDED, reason)
        step = step_from_outside(earlier, stop, is_driven=earlier.row.owner != UNCLAIMED)
        if write := self._journal.prepare(earlier, step, earlier.row.owner):
            await self._journal.commit(earlier, write)
