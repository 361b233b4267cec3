"""What callers can do to runs. Any replica can do any of it to any run."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, run_state_name
from cardmesh.errors import CardmeshError

from ..engine.bus import Feed
from ..engine.journal import Journal, announce
from ..engine.workflows import Engine
from ..jobs.notify import messages_about
from ..run import transitions
from ..run.graph import Graph
from ..run.resuming import resume
from ..run.roster import Roster
from ..store import Fenced, Outdated, RunRow
from ..wiring import Wiring
from .intake import NewRun, fingerprint


class Runs:
    def __init__(self, wiring: Wiring, engine: Engine | None) -> None:
        """With no `engine`, runs can be read, cancelled and deleted, but no work starts."""
        self._wiring = wiring
        self._engine = engine
        self._store = wiring.store.runs

    async def start(
        self,
        tenant: str,
        request_id: str,
        request: pb.CreateRunRequest | pb.RetryRunRequest,
        prepare: Callable[[], Awaitable[NewRun]],
    ) -> pb.Run:
        """Starts the run, or finds the one that the same request started before."""
        mark, refusal = fingerprint(request), None
        try:
            new = await prepare()
            # A caller that hangs up must not leave a run stored and never started.
            if events := await asyncio.shield(self._accept(new, mark)):
                graph = Graph(new.graph.run_id, tenant, events)
                return await self._view(graph, request.wait, just_stored=True)
        except Outdated:  # Someone else answered the question first.
            return await self.start(tenant, request_id, request, prepare)
        except CardmeshError as error:
            refusal = error  # It may have been accepted before the team or the run changed.
        row = await self._store.find(tenant, request_id)
        if row is None:
            raise refusal or CardmeshError("the run was deleted meanwhile", reason="UNKNOWN_RUN")
        if row.fingerprint != mark:
            message = f"the id {request_id} belongs to another request; use a new id"
            raise CardmeshError(message, reason="REQUEST_ID_TAKEN")
        return await self.get(row, request.wait)

    async def _accept(self, new: NewRun, mark: str) -> Sequence[pb.RunEvent]:
        engine, graph, earlier = self._driving(), new.graph, new.earlier
        transitions.start_at_once(graph, new.roster)
        events = graph.seal()
        run, source = graph.run, earlier.run_id if earlier else ""
        row = RunRow(graph.run_id, graph.tenant, run.request_id, mark, run.state, len(events), None)
        mesh, owner = self._wiring.mesh, self._wiring.lease.id
        # A run that answers a waiting one takes its place.
        closing = None
        if earlier is not None and not earlier.finished:
            reason = f"the run {row.request_id} took over"
            transitions.stop(earlier, pb.RUN_STATE_CANCELLED, "CONTINUED", reason)
            closing = earlier.run, earlier.seal()
        stored = await self._store.create(
            row,
            run,
            events,
            new.roster.stored,
            owner,
            source,
            limit=mesh.settings.supervisor.max_runs_per_tenant + bool(closing),
            messages=messages_about(mesh, graph, events[-1]),
            closing=closing,
        )
        if not stored:
            return ()
        announce(self._wiring, graph, events)
        engine.start(graph, new.roster, owner)
        if earlier is not None and closing is not None:
            announce(self._wiring, earlier, closing[1])
            await self._view(earlier, wait=True)
        return events

    async def get(self, row: RunRow, wait: bool = False) -> pb.Run:
        return await self._view(await self._wiring.load(row), wait)

    async def watch(
        self, row: RunRow, after: int, send: Callable[[pb.RunEvent], Awaitable[object]]
    ) -> None:
        # Starting from the last stored event at the latest shows whether there is more to come.
        feed = Feed(
            self._wiring.store, self._wiring.bus, row.run_id, min(after, row.last_event - 1)
        )
        with feed.following():
            while True:
                for event in await feed.next():
                    if not 0 < event.number <= after:
                        await send(event)
                    if event.state in FINAL_RUN_STATES:
                        return

    async def resume(self, row: RunRow, request: pb.ResumeRunRequest, by: str) -> pb.Run:
        self._driving()
        graph = await self._change(
            await self._wiring.load(row), lambda graph, roster: resume(graph, roster, request, by)
        )
        return await self._view(graph, request.wait)

    async def cancel(self, row: RunRow, reason: str) -> pb.Run:
        return await self._stop(await self._wiring.load(row), "CANCELLED", reason or "cancelled")

    async def delete(self, row: RunRow) -> None:
        if row.state not in FINAL_RUN_STATES:
            message = f"the run {row.request_id} is {run_state_name(row.state)}; cancel it first"
            raise CardmeshError(message, reason="WRONG_STATE")
        await self._store.delete(row)

    async def delete_conversation(self, tenant: str, user: str, conversation_id: str) -> int:
        rows = await self._store.conversation(tenant, user, conversation_id)
        for row in rows:
            if row.state not in FINAL_RUN_STATES:
                await self.cancel(row, "its conversation was deleted")
            await self._store.delete(row)
        return len(rows)

    async def _stop(self, graph: Graph, code: str, message: str) -> pb.Run:
        def stop(graph: Graph, roster: Roster) -> None:
            if self._engine is None:
                transitions.abandon(graph, roster, pb.RUN_STATE_CANCELLED, code, message)
            else:
                transitions.stop(graph, pb.RUN_STATE_CANCELLED, code, message)

        return await self._view(await self._change(graph, stop), wait=True)

    async def _change(self, graph: Graph, change: Callable[[Graph, Roster], None]) -> Graph:
        journal = Journal(self._wiring, graph, await self._wiring.roster_of(graph))
        try:
            await asyncio.shield(journal.commit(lambda graph: change(graph, journal.roster)))
        except Fenced:
            raise CardmeshError("the run was deleted meanwhile", reason="UNKNOWN_RUN") from None
        return journal.graph

    async def _view(self, graph: Graph, wait: bool, *, just_stored: bool = False) -> pb.Run:
        if wait and graph.run.state == pb.RUN_STATE_RUNNING:
            self._driving()
            feed = Feed(self._wiring.store, self._wiring.bus, graph.run_id, graph.run.last_event)
            with feed.following(catch_up=not just_stored):
                while graph.run.state == pb.RUN_STATE_RUNNING:
                    for event in await feed.next():
                        if event.number:
                            graph.apply(event)
        return graph.run

    def _driving(self) -> Engine:
        if self._engine is None:
            raise CardmeshError("this supervisor only shows stored runs", reason="WRONG_STATE")
        return self._engine
