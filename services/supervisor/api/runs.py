"""What callers can do to runs. Any replica can do any of it to any run."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, run_state_name
from cardmesh.errors import CardmeshError
from cardmesh.transport.threads import to_the_end

from ..engine.bus import Bus, Feed
from ..engine.fairness import Turns
from ..engine.journal import Journal, StoredRun, step_from_outside
from ..engine.live import LiveOutput
from ..run import messages as m
from ..run.graph import Graph
from ..run.resuming import wait_to_settle
from ..store.queues import UNCLAIMED
from ..store.runs import Outdated, RunRow, RunStore, unknown_run
from .intake import NewRun, fingerprint


class Runs:
    def __init__(
        self,
        store: RunStore,
        journal: Journal,
        bus: Bus,
        live: LiveOutput,
        turns: Turns,
        *,
        drives: bool,
    ) -> None:
        """Unless this replica `drives`, runs can only be read, cancelled and deleted."""
        self._store = store
        self._journal = journal
        self._bus = bus
        self._live = live
        self._turns = turns
        self._drives = drives

    async def start(
        self,
        tenant: str,
        request_id: str,
        request: pb.CreateRunRequest | pb.RetryRunRequest,
        prepare: Callable[[], Awaitable[NewRun | RunRow]],
    ) -> pb.Run:
        """Starts the run that `prepare` gives, or finds the one that the same request started."""
        mark = fingerprint(request)
        try:
            async with self._turns.of(tenant, enqueues=True):
                outcome: NewRun | RunRow | CardmeshError | None = await prepare()
                # A caller that hangs up must not leave a run stored and never announced.
                if isinstance(outcome, NewRun) and not await to_the_end(self._add(outcome, mark)):
                    outcome = None
        except Outdated:  # Someone else answered the question first.
            outcome = None
        except CardmeshError as error:
            outcome = error  # It may have been accepted before the team or the run changed.
        if isinstance(outcome, NewRun):
            graph = Graph(outcome.graph.run_id, tenant, outcome.events)
            return await self._view(graph, request.wait, just_stored=True)
        if row := await self._store.find(tenant, request_id):
            if row.fingerprint != mark:
                message = f"the id {request_id} belongs to another request; use a new id"
                raise CardmeshError(message, reason="REQUEST_ID_TAKEN")
            return await self.get(row, request.wait)
        if isinstance(outcome, CardmeshError):
            raise outcome
        if outcome is None:
            return await self.start(tenant, request_id, request, prepare)
        return await self.get(outcome, request.wait)

    async def add(self, child: NewRun) -> None:
        """Stores a child run, unless it is there already."""
        await to_the_end(self._add(child, ""))

    async def _add(self, new: NewRun, mark: str) -> bool:
        """Stores the run, with its first stretch on the queue. False if it is already there."""
        self._check_drives()
        graph, earlier, closing = new.graph, new.earlier, None
        blank = pb.RUN_STATE_UNSPECIFIED
        row = RunRow(
            graph.run_id, graph.tenant, graph.run.request_id, mark, blank, 0, graph.run.team
        )._replace(user_id=graph.run.user, conversation_id=graph.run.conversation_id)
        if earlier is not None and not earlier.graph.finished:
            # A run that answers a waiting one takes its place.
            reason = f"the run {row.request_id} took over"
            stop = m.Stopped(pb.RUN_STATE_CANCELLED, "CONTINUED", reason)
            closing = earlier, step_from_outside(earlier, stop, is_driven=False)
        run = StoredRun(row, graph, new.roster, new.events)
        return await self._journal.create(run, earlier.row.run_id if earlier else "", closing)

    async def read(self, row: RunRow) -> StoredRun:
        if (run := await self._journal.read(row.run_id)) is None:
            raise CardmeshError("the run was deleted meanwhile", reason="UNKNOWN_RUN")
        return run

    async def get(self, row: RunRow, wait: bool = False) -> pb.Run:
        return await self._view((await self.read(row)).graph, wait)

    async def watch(
        self, run: StoredRun, after: int, send: Callable[[pb.RunEvent], Awaitable[object]]
    ) -> None:
        # Starting from the last stored event at the latest shows whether there is more to come.
        feed = Feed(self._store, self._bus, run.row.run_id, min(after, run.row.last_event - 1))
        with feed.following(), self._live.following(run.graph, feed.nudge) as output:
            while True:
                for event in await output.among(await feed.next()):
                    if not 0 < event.number <= after:
                        await send(event)
                    if event.state in FINAL_RUN_STATES:
                        return

    async def resume(self, row: RunRow, request: pb.ResumeRunRequest, by: str) -> pb.Run:
        self._check_drives()
        return await self._view(await to_the_end(self._resume(row, request, by)), request.wait)

    async def _resume(self, row: RunRow, request: pb.ResumeRunRequest, by: str) -> Graph:
        run = await self.read(row)
        wait = wait_to_settle(run.graph, request.wait_id)
        if not wait.child_wait_id:
            return await self._record(row, m.Resumed(request, by), run)
        child_id = run.graph.tasks[wait.task_id].child_request_id
        if (child := await self._store.find(row.tenant, child_id)) is None:
            raise unknown_run(child_id)
        theirs = deepcopy(request)
        theirs.wait_id = wait.child_wait_id
        moved = await self._resume(child, theirs, by)
        return await self._record(row, m.ChildMoved(wait.task_id, moved.run))

    async def tell_parent(self, run_id: str) -> None:
        """Has a child run's parent take in how the child stands now."""
        if (child := await self._journal.read(run_id)) is not None:
            parent = child.graph.created.parent
            row = await self._store.find(child.row.tenant, parent.request_id)
            if row is not None and row.state not in FINAL_RUN_STATES:
                await self._record(row, m.ChildMoved(parent.task_id, child.graph.run))

    async def until(
        self, graph: Graph, is_enough: Callable[[pb.Run], bool], *, is_fresh: bool = False
    ) -> None:
        """Moves `graph` on by the run's new events, until it has finished or that is enough."""
        feed = Feed(self._store, self._bus, graph.run_id, graph.run.last_event)
        with feed.following(catch_up=not is_fresh):
            while not (graph.finished or is_enough(graph.run)):
                for event in await feed.next():
                    if event.number:
                        graph.apply(event)

    async def cancel(self, row: RunRow, reason: str) -> pb.Run:
        stop = m.Stopped(pb.RUN_STATE_CANCELLED, "CANCELLED", reason or "cancelled")
        return await self._view(await to_the_end(self._record(row, stop)), wait=True)

    async def delete(self, row: RunRow) -> None:
        if row.state not in FINAL_RUN_STATES:
            message = f"the run {row.request_id} is {run_state_name(row.state)}; cancel it first"
            raise CardmeshError(message, reason="WRONG_STATE")
        parent = (await self.read(row)).graph.run.parent_request_id
        if parent and await self._store.find(row.tenant, parent):
            message = f"the run {row.request_id} is a child run; delete its parent, {parent}"
            raise CardmeshError(message, reason="WRONG_STATE")
        await self._delete(row)

    async def _delete(self, row: RunRow) -> None:
        """With its child runs, and theirs."""
        events = await self._store.events(row.run_id)
        started = [e.task_changed for e in events if e.task_changed.HasField("child")]
        for request_id in {change.child.request_id for change in started if change.attempt}:
            if child := await self._store.find(row.tenant, request_id):
                await self._delete(child)
        await self._store.delete(row)

    async def delete_conversation(self, tenant: str, user: str, conversation_id: str) -> int:
        rows = await self._store.conversation(tenant, user, conversation_id)
        for row in rows:
            if row.state not in FINAL_RUN_STATES:
                await self.cancel(row, "its conversation was deleted")
            await self._delete(row)
        return len(rows)

    async def _record(
        self,
        row: RunRow,
        happening: m.Resumed | m.Stopped | m.ChildMoved,
        read: StoredRun | None = None,
    ) -> Graph:
        """Adds to a run. Its stretch hears of that, and if it has none, one is queued."""
        while True:
            run, read = read or await self.read(row), None
            if run.graph.finished and isinstance(happening, m.Resumed):
                wait_to_settle(run.graph, happening.request.wait_id)  # It says why not.
            step = step_from_outside(
                run, happening, is_driven=self._drives and run.row.owner != UNCLAIMED
            )
            with suppress(Outdated):
                if step.events and (write := self._journal.prepare(run, step, run.row.owner)):
                    await self._journal.commit(run, write)
                return run.graph

    async def _view(self, graph: Graph, wait: bool, *, just_stored: bool = False) -> pb.Run:
        if wait and graph.run.state == pb.RUN_STATE_RUNNING:
            self._check_drives()
            await self.until(
                graph, lambda run: run.state != pb.RUN_STATE_RUNNING, is_fresh=just_stored
            )
        return graph.run

    def _check_drives(self) -> None:
        if not self._drives:
            raise CardmeshError("this supervisor only shows stored runs", reason="WRONG_STATE")
