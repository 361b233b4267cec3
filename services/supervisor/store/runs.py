"""Runs and their events."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES
from cardmesh.errors import CardmeshError, Retry

from . import search
from .artifacts import link_artifacts, unlink_artifacts
from .batches import APPEND, CREATE, Batches
from .database import Database
from .logs import id_of
from .queues import UNCLAIMED, Queued
from .tables import events, labels, leases, logs, rosters, runs

_SUMMARY_FIELDS = (
    "request_id",
    "trace_id",
    "state",
    "usage",
    "team",
    "goal",
    "user",
    "conversation_id",
    "error",
    "notices",
    "create_time",
    "finish_time",
    "last_event",
    "labels",
    "inherits_from",
    "language",
    "parent_request_id",
)


class Outdated(Exception):
    """Someone else has added to the run, or taken it, since it was read."""


def unknown_run(request_id: str) -> CardmeshError:
    return CardmeshError(f"there is no run {request_id[:128]!r}", reason="UNKNOWN_RUN")


class RunRow(NamedTuple):
    run_id: str
    tenant: str
    request_id: str
    fingerprint: str
    state: pb.RunState.ValueType
    last_event: int
    team: str
    owner: str | None = UNCLAIMED
    stretch: str = ""
    turn: bytes | None = None
    user_id: str = ""
    conversation_id: str = ""

    @property
    def memory(self) -> str:
        """What owns the logs that the runs of its conversation share."""
        parts = self.tenant, self.user_id, self.conversation_id
        return id_of(*parts) if self.conversation_id else self.run_id


class Write(NamedTuple):
    """One commit to a run."""

    before: RunRow
    """The row as the writer last knew it. If it has changed since, the write is refused."""
    after: RunRow
    run: pb.Run
    events: Sequence[pb.RunEvent]
    queued: Sequence[Queued] = ()


_ROW = sa.select(*(runs.c[name] for name in RunRow._fields))
_ROW_BY_ID = _ROW.where(runs.c.run_id == sa.bindparam("id"))
_ARRIVAL = sa.func.coalesce(runs.c.arrived_at, runs.c.created_at)
_UNFINISHED = sa.select(sa.func.count()).where(
    runs.c.owner.is_not(None), runs.c.tenant == sa.bindparam("tenant")
)
# More runs than all replicas together can be storing at one moment, and can store in a second.
_UNSEEN_RUNS = 256
_RUNS_PER_SECOND = 2000
_ADVANCE = runs.update().where(
    runs.c.run_id == sa.bindparam("id"),
    runs.c.last_event == sa.bindparam("expected"),
    runs.c.owner == sa.bindparam("holder"),
    runs.c.stretch == sa.bindparam("held_by"),
)
_LAST_EVENTS = sa.select(runs.c.run_id, runs.c.last_event)
_LAST_EVENTS_IN = _LAST_EVENTS.where(runs.c.run_id.in_(sa.bindparam("ids", expanding=True)))
# One parameter, however many runs there are.
_LAST_EVENTS_ANY = _LAST_EVENTS.where(
    runs.c.run_id == sa.any_(sa.bindparam("ids", type_=sa.ARRAY(sa.Text)))
)


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored_rosters: set[str] = set()
        self._creations = Batches(database, CREATE, size=16)
        self._appends = Batches(database, APPEND, size=64)
        self._counted: dict[str, tuple[int, float]] = {}
        """How many unfinished runs each tenant had, and when."""

    async def aclose(self) -> None:
        await self._creations.aclose()
        await self._appends.aclose()

    async def create(
        self, new: Write, roster: bytes, inherits_from: str, closing: Write | None, limit: int
    ) -> bool:
        """Stores a new run, unless there is one with its id or its tenant's request id.

        Raises OVERLOADED if the tenant has `limit` unfinished runs. `closing` ends the run that it
        takes the place of; if that one has moved on, this raises Outdated.
        """
        row, run, created = new.after, new.run, new.events[0].created
        values = {
            **row._asdict(),
            **_columns(new),
            "created_at": run.create_time.ToMicroseconds(),
            "words": search.words_of(created),
        }
        # Counting takes as long as there are runs, so it is done only if the limit may be near.
        count, at = self._counted.get(row.tenant, (limit, 0))
        has_room = count + _UNSEEN_RUNS + (time.monotonic() - at) * _RUNS_PER_SECOND < limit
        is_child = created.HasField("parent")  # Its parent was let in, and needs it.
        is_plain = not (
            created.labels or created.files or inherits_from or new.queued[1:] or is_child
        )
        is_plain &= (
            has_room and not row.conversation_id and created.team_digest in self._stored_rosters
        )
        if is_plain and await self._creations.write(values | {"events": _serialized(new.events)}):
            return True

        def work(connection: sa.Connection) -> bool:
            insert = self._database.insert(runs).on_conflict_do_nothing().returning(runs.c.run_id)
            if row.conversation_id:
                # Under the lock, a run that comes later in the order is also committed later.
                self._lock(connection, row.memory)
                insert = insert.values(arrived_at=self._database.clock())
            if connection.scalar(insert, values) is None:
                return False
            if closing is not None and not self._advance(connection, closing):
                raise Outdated
            if not (has_room or is_child):
                self._check_room(connection, row.tenant, limit)
            if created.team_digest not in self._stored_rosters:
                copy = {"digest": created.team_digest, "roster": roster}
                connection.execute(self._database.insert(rosters).on_conflict_do_nothing(), copy)
            _insert_events(connection, row.run_id, new.events)
            if pairs := created.labels.items():
                rows = [{"run_id": row.run_id, "key": k, "value": v} for k, v in pairs]
                connection.execute(labels.insert(), rows)
            link_artifacts(connection, row.tenant, row.run_id, created.files, inherits_from)
            self._database.queues.add(connection, new.queued)
            return True

        if stored := await self._database.run(work):
            self._stored_rosters.add(created.team_digest)
        return stored

    def _lock(self, connection: sa.Connection, name: str) -> None:
        """Until the transaction ends. On SQLite, there is only ever one."""
        if not self._database.is_sqlite:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))

    def _check_room(self, connection: sa.Connection, tenant: str, limit: int) -> None:
        """The count includes the run that is being stored."""
        at, count = (
            time.monotonic(),
            connection.execute(_UNFINISHED, {"tenant": tenant}).scalar_one(),
        )
        if limit - _UNSEEN_RUNS < count <= limit:
            # Near the limit, a tenant's runs are let in one at a time, so that it is exact.
            self._lock(connection, tenant)
            count = connection.execute(_UNFINISHED, {"tenant": tenant}).scalar_one()
        self._counted[tenant] = count, at
        if count > limit:
            raise Retry(
                f"the tenant {tenant} has {count - 1} unfinished runs, which is its limit;"
                " try again when some have finished, or raise supervisor.max_runs_per_tenant",
                reason="OVERLOADED",
            )

    async def append(self, write: Write) -> None:
        """Raises Outdated if the run's row is not as it was. Making a write twice is harmless."""
        before, after = write.before, write.after
        if not write.queued:
            key = {"run_id": after.run_id, "expected": before.last_event, "holder": before.owner}
            plain = key | _columns(write) | {"events": _serialized(write.events)}
            if await self._appends.write(plain):
                return

        def work(connection: sa.Connection) -> None:
            if self._advance(connection, write):
                return
            # An earlier try may have committed just as its connection was lost.
            row = _row(connection.execute(_ROW_BY_ID, {"id": after.run_id}).first())
            stored = _read_events(connection, after.run_id, before.last_event)
            is_same = stored[: len(write.events)] == list(write.events)
            if not (row and is_same and (row.owner, row.stretch) == (after.owner, after.stretch)):
                raise Outdated

        await self._database.run(work)

    def _advance(self, connection: sa.Connection, write: Write) -> bool:
        before = write.before
        key = {"id": before.run_id, "expected": before.last_event, "holder": before.owner}
        update = connection.execute(_ADVANCE, key | {"held_by": before.stretch} | _columns(write))
        if update.rowcount:
            _insert_events(connection, before.run_id, write.events)
            self._database.queues.add(connection, write.queued)
        return bool(update.rowcount)

    async def read(self, run_id: str) -> tuple[RunRow, list[pb.RunEvent]] | None:
        """A run's row, with its events up to the row's last. None if it has been deleted."""

        def work(connection: sa.Connection) -> tuple[RunRow, list[pb.RunEvent]] | None:
            row = _row(connection.execute(_ROW_BY_ID, {"id": run_id}).first())
            found = _read_events(connection, run_id, 0) if row else []
            return (row, found[: row.last_event]) if row and found else None

        return await self._database.run(work)

    def count_waiting(self, lease_id: str) -> int:
        """The runs that wait for a person. All replicas but one get 0, so that sums are right."""
        first = sa.select(sa.func.min(leases.c.lease_id)).where(leases.c.lease_id != UNCLAIMED)
        query = sa.select(sa.func.count()).where(
            first.scalar_subquery() == lease_id,
            runs.c.owner == UNCLAIMED,
            runs.c.state == pb.RUN_STATE_WAITING,
        )
        return int(self._database.scalar_at_once(query))

    async def last_events(self, run_ids: Sequence[str]) -> dict[str, int]:
        """The number of each run's last event. A deleted run is left out."""
        query = _LAST_EVENTS_IN if self._database.is_sqlite else _LAST_EVENTS_ANY
        return dict(await self._database.rows(query, {"ids": list(run_ids)}))

    async def finished_before(self, moment: int, limit: int) -> list[RunRow]:
        query = _ROW.where(runs.c.finished_at < moment).limit(limit)
        rows = await self._database.run(lambda connection: connection.execute(query).all())
        return [RunRow(*row) for row in rows]

    async def find(self, tenant: str, request_id: str) -> RunRow | None:
        if not request_id.isprintable():
            return None
        query = _ROW.where(runs.c.tenant == tenant, runs.c.request_id == request_id)
        return _row(await self._database.run(lambda connection: connection.execute(query).first()))

    async def unfinished(self, run_id: str) -> RunRow | None:
        found = map(_row, await self._database.rows(_ROW_BY_ID, {"id": run_id}))
        return next((row for row in found if row and row.owner is not None), None)

    async def events(self, run_id: str, after: int = 0) -> list[pb.RunEvent]:
        return await self._database.run(lambda connection: _read_events(connection, run_id, after))

    async def roster(self, digest: str) -> bytes:
        query = sa.select(rosters.c.roster).where(rosters.c.digest == digest)
        found: bytes = await self._database.run(lambda c: c.execute(query).scalar_one())
        return found

    async def conversation(
        self,
        tenant: str,
        user: str,
        conversation_id: str,
        limit: int | None = None,
        until: str = "",
    ) -> list[RunRow]:
        """The conversation's latest runs, oldest first, or those before the run `until`."""
        query = _ROW.where(
            runs.c.tenant == tenant,
            runs.c.user_id == user,
            runs.c.conversation_id == conversation_id,
        )
        if until:
            last = sa.select(_ARRIVAL).where(runs.c.run_id == until).correlate(None)
            query = query.where(last.scalar_subquery() > _ARRIVAL)
        rows = await self._database.rows(query.order_by(_ARRIVAL.desc()).limit(limit), {})
        return [RunRow(*row) for row in reversed(rows)]

    async def successes(self, tenant: str, team: str, limit: int) -> list[tuple[str, str]]:
        """The run id and goal of the team's latest runs that succeeded."""
        query = sa.select(runs.c.run_id, runs.c.summary).where(
            runs.c.tenant == tenant, runs.c.team == team, runs.c.state == pb.RUN_STATE_SUCCEEDED
        )
        query = query.order_by(runs.c.created_at.desc()).limit(limit)
        rows = await self._database.run(lambda connection: connection.execute(query).all())
        return [(run_id, pb.Run.FromString(summary).goal) for run_id, summary in rows]

    async def page(
        self,
        tenant: str,
        request: pb.ListRunsRequest,
        before: tuple[int, str] | None,
        size: int,
        teams: Sequence[str] = (),
    ) -> list[pb.Run]:
        """Summaries, newest first, from just past the creation time and request id in `before`."""
        query = sa.select(runs.c.summary).where(runs.c.tenant == tenant)
        wanted = {
            runs.c.team: request.team,
            runs.c.user_id: request.user,
            runs.c.conversation_id: request.conversation_id,
        }
        query = query.where(*(column == value for column, value in wanted.items() if value))
        if teams:
            query = query.where(runs.c.team.in_(teams))
        if request.states:
            query = query.where(runs.c.state.in_(list(request.states)))
        if request.HasField("created_after"):
            query = query.where(runs.c.created_at >= request.created_after.ToMicroseconds())
        if request.HasField("created_before"):
            query = query.where(runs.c.created_at < request.created_before.ToMicroseconds())
        for key, value in request.labels.items():
            labelled = (
                labels.c.run_id == runs.c.run_id,
                labels.c.key == key,
                labels.c.value == value,
            )
            query = query.where(sa.exists().where(*labelled))
        if searched := search.conditions(request):
            query = query.where(*searched)
            catch_up = partial(
                search.catch_up, tenant=tenant, only_unfinished=request.has_open_wait
            )
            while await self._database.run(catch_up):
                pass
        if before is not None:
            query = query.where(sa.tuple_(runs.c.created_at, runs.c.request_id) < before)
        query = query.order_by(runs.c.created_at.desc(), runs.c.request_id.desc()).limit(size)
        found = await self._database.run(lambda connection: list(connection.scalars(query)))
        return [pb.Run.FromString(summary) for summary in found]

    async def delete(self, row: RunRow, files_stored_before: int | None = None) -> None:
        """Agents' threads go with the last run to expire, or with any that is deleted by hand.

        They cannot forget one turn, but they stay while another run of the conversation needs them.
        """
        others = sa.exists().where(
            runs.c.tenant == row.tenant,
            runs.c.user_id == row.user_id,
            runs.c.conversation_id == row.conversation_id,
            sa.true() if files_stored_before is not None else runs.c.owner.is_not(None),
        )

        def work(connection: sa.Connection) -> None:
            for table in (runs, events, labels):
                connection.execute(table.delete().where(table.c.run_id == row.run_id))
            is_needed = row.conversation_id and connection.scalar(sa.select(others))
            owners = [row.run_id] if is_needed else [row.run_id, row.memory]
            connection.execute(logs.delete().where(logs.c.owner.in_(owners)))
            unlink_artifacts(connection, row.tenant, row.run_id, files_stored_before)

        await self._database.run(work)


def _row(found: Sequence[Any] | None) -> RunRow | None:
    return None if found is None else RunRow(*found)


def turns_in(rows: Sequence[RunRow]) -> list[pb.Turn]:
    return [pb.Turn.FromString(row.turn) for row in rows if row.turn is not None]


def _columns(write: Write) -> dict[str, Any]:
    """What a write sets in the run's row."""
    row, run = write.after, write.run
    usage = pb.Usage(cost_usd=0) if run.parent_request_id else run.usage  # The parent counts it.
    values: dict[str, Any] = {
        "state": row.state,
        "last_event": row.last_event,
        "owner": row.owner,
        "stretch": row.stretch,
        "turn": row.turn,
        "has_open_wait": bool(run.waits),
        "model_calls": usage.model_calls,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd if usage.HasField("cost_usd") else None,
    }
    if search.fails_a_task(write.events):
        values["has_failed_task"] = True
    if row.stretch != write.before.stretch:
        values["queued_event"] = row.last_event
    if row.state != write.before.state:
        fields = {f.name: value for f, value in run.ListFields() if f.name in _SUMMARY_FIELDS}
        values["summary"] = pb.Run(**fields).SerializeToString()
    if row.state in FINAL_RUN_STATES:
        values["finished_at"] = run.finish_time.ToMicroseconds()
    return values


def _serialized(new: Sequence[pb.RunEvent]) -> list[bytes]:
    return [event.SerializeToString() for event in new]


def _insert_events(connection: sa.Connection, run_id: str, new: Sequence[pb.RunEvent]) -> None:
    rows = [{"run_id": run_id, "number": e.number, "event": e.SerializeToString()} for e in new]
    if rows:
        connection.execute(events.insert(), rows)


def _read_events(connection: sa.Connection, run_id: str, after: int) -> list[pb.RunEvent]:
    query = sa.select(events.c.event).where(events.c.run_id == run_id, events.c.number > after)
    return [pb.RunEvent.FromString(e) for e in connection.scalars(query.order_by(events.c.number))]
