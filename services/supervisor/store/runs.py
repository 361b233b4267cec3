"""Runs and their events."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES
from cardmesh.errors import CardmeshError, Retry

from .artifacts import link_artifacts, unlink_artifacts
from .batches import APPEND, CREATE, Batches
from .database import Database
from .outbox import Message, post
from .tables import events, labels, rosters, runs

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
)


class Outdated(Exception):
    """Someone else has added to the run since it was read."""


class Fenced(Exception):
    """The run has passed to another replica, or is gone."""


def unknown_run(request_id: str) -> CardmeshError:
    return CardmeshError(f"there is no run {request_id[:128]!r}", reason="UNKNOWN_RUN")


class RunRow(NamedTuple):
    run_id: str
    tenant: str
    request_id: str
    fingerprint: str
    state: pb.RunState.ValueType
    last_event: int
    turn: bytes | None
    team: str = ""


_ROW = sa.select(*(runs.c[name] for name in RunRow._fields))
# Written out, because SQLAlchemy drops the tables' names from a RETURNING clause for SQLite.
_OTHERS_UNFINISHED = sa.text(
    "(SELECT count(*) FROM cardmesh_runs AS other WHERE other.owner IS NOT NULL"
    " AND other.tenant = :of_tenant AND other.run_id <> :apart_from)"
)
# More runs than all replicas together can be storing at one moment.
_UNSEEN_RUNS = 256
_ADVANCE = runs.update().where(
    runs.c.run_id == sa.bindparam("id"), runs.c.last_event == sa.bindparam("expected")
)
_ADVANCE_OWNED = _ADVANCE.where(runs.c.owner == sa.bindparam("holder"))
_LAST_EVENTS = sa.select(runs.c.run_id, runs.c.last_event)
_LAST_EVENTS_IN = _LAST_EVENTS.where(runs.c.run_id.in_(sa.bindparam("ids", expanding=True)))
# One parameter, however many runs there are.
_LAST_EVENTS_ANY = _LAST_EVENTS.where(
    runs.c.run_id == sa.any_(sa.bindparam("ids", type_=sa.ARRAY(sa.Text)))
)


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored_rosters: set[str] = set()
        self._creations = Batches(database, CREATE, size=16)
        self._appends = Batches(database, APPEND, size=64)

    async def aclose(self) -> None:
        await self._creations.aclose()
        await self._appends.aclose()

    async def create(
        self,
        row: RunRow,
        run: pb.Run,
        first_events: Sequence[pb.RunEvent],
        roster: bytes,
        owner: str,
        inherits_from: str = "",
        *,
        limit: int,
        messages: Sequence[Message] = (),
        closing: tuple[pb.Run, Sequence[pb.RunEvent]] | None = None,
    ) -> bool:
        """Stores a new run, unless its tenant has one with that request id.

        Raises OVERLOADED if the tenant has `limit` unfinished runs. `closing` is the run that it
        inherits from and the events that stop that one; if it has moved on, this raises Outdated.
        """
        created = first_events[0].created
        values = {
            **row._asdict(),
            "team": run.team,
            "user_id": run.user,
            "conversation_id": run.conversation_id,
            "owner": owner,
            "created_at": run.create_time.ToMicroseconds(),
            **_progress(run, changed_state=True),
        }
        more = created.labels or created.files or inherits_from or messages
        if not more and created.team_digest in self._stored_rosters:
            plain = {"room": limit - _UNSEEN_RUNS, "events": _serialized(first_events)}
            if await self._creations.write(values | plain):
                return True

        others = _OTHERS_UNFINISHED.bindparams(of_tenant=row.tenant, apart_from=row.run_id)

        def work(connection: sa.Connection) -> bool:
            insert = self._database.insert(runs).on_conflict_do_nothing().returning(others)
            if (unfinished := connection.scalar(insert, values)) is None:
                return False
            if limit - _UNSEEN_RUNS <= unfinished < limit and not self._database.is_sqlite:
                # Near the limit, a tenant's runs are let in one at a time, so that it is exact.
                turn = sa.func.pg_advisory_xact_lock(sa.func.hashtext(row.tenant))
                connection.execute(sa.select(turn))
                unfinished = connection.scalar(sa.select(others))
            if unfinished >= limit:
                raise Retry(
                    f"the tenant {row.tenant} has {unfinished} unfinished runs, which is its limit;"
                    " try again when some have finished, or raise supervisor.max_runs_per_tenant",
                    reason="OVERLOADED",
                )
            if closing is not None:
                earlier, last_events = closing
                step = {"id": inherits_from, "expected": last_events[0].number - 1}
                if not connection.execute(_ADVANCE, step | _progress(earlier, True)).rowcount:
                    raise Outdated
                _insert_events(connection, inherits_from, last_events)
            if created.team_digest not in self._stored_rosters:
                copy = {"digest": created.team_digest, "roster": roster}
                connection.execute(self._database.insert(rosters).on_conflict_do_nothing(), copy)
            _insert_events(connection, row.run_id, first_events)
            if pairs := created.labels.items():
                rows = [{"run_id": row.run_id, "key": k, "value": v} for k, v in pairs]
                connection.execute(labels.insert(), rows)
            link_artifacts(connection, row.tenant, row.run_id, created.files, inherits_from)
            post(connection, messages)
            return True

        if stored := await self._database.run(work):
            self._stored_rosters.add(created.team_digest)
        return stored

    async def append(
        self,
        run_id: str,
        run: pb.Run,
        new: Sequence[pb.RunEvent],
        *,
        changed_state: bool,
        owner: str | None,
        turn: pb.Turn | None,
        messages: Sequence[Message] = (),
    ) -> None:
        """Adds events that follow the last stored one. Doing so twice is harmless.

        With an `owner`, only if that replica still has the run.
        """
        values = {"id": run_id, "expected": new[0].number - 1, **_progress(run, changed_state)}
        if turn is not None:
            values["turn"] = turn.SerializeToString()
        if owner is not None:
            values["holder"] = owner
            plain = {"run_id": run_id, "events": _serialized(new)}
            if not messages and await self._appends.write(values | plain):
                return

        def work(connection: sa.Connection) -> None:
            if connection.execute(_ADVANCE if owner is None else _ADVANCE_OWNED, values).rowcount:
                _insert_events(connection, run_id, new)
                post(connection, messages)
                return
            holder = connection.execute(
                sa.select(runs.c.owner).where(runs.c.run_id == run_id)
            ).first()
            if holder is None or (owner is not None and holder.owner not in (owner, None)):
                raise Fenced
            # An earlier try may have committed just as its connection was lost.
            if _read_events(connection, run_id, new[0].number - 1)[: len(new)] != list(new):
                raise Outdated

        await self._database.run(work)

    async def claim(self, run_id: str, owner: str) -> RunRow | None:
        """Makes `owner` the only replica that can drive the run. None if it needs no driving."""
        update = runs.update().where(runs.c.run_id == run_id, runs.c.owner.is_not(None))
        claim = update.values(owner=owner).returning(*_ROW.selected_columns)
        return _row(await self._database.run(lambda connection: connection.execute(claim).first()))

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

    async def get(self, tenant: str, request_id: str) -> RunRow:
        if (row := await self.find(tenant, request_id)) is None:
            raise unknown_run(request_id)
        return row

    async def is_live(self, run_id: str) -> bool:
        query = sa.select(runs.c.owner).where(runs.c.run_id == run_id)
        return await self._database.run(lambda connection: connection.scalar(query)) is not None

    async def events(
        self, run_id: str, after: int = 0, owner: str | None = None
    ) -> list[pb.RunEvent]:
        """With an `owner`, raises Fenced unless it still has the run."""

        def work(connection: sa.Connection) -> list[pb.RunEvent]:
            found = _read_events(connection, run_id, after)
            if owner is not None:
                holder = sa.select(runs.c.owner).where(runs.c.run_id == run_id)
                if connection.scalar(holder) != owner:
                    raise Fenced
            return found

        return await self._database.run(work)

    async def roster(self, digest: str) -> bytes:
        query = sa.select(rosters.c.roster).where(rosters.c.digest == digest)
        found: bytes = await self._database.run(lambda c: c.execute(query).scalar_one())
        return found

    async def conversation(
        self, tenant: str, user: str, conversation_id: str, limit: int | None = None
    ) -> list[RunRow]:
        """The conversation's latest runs, oldest first."""
        query = _ROW.where(
            runs.c.tenant == tenant,
            runs.c.user_id == user,
            runs.c.conversation_id == conversation_id,
        )
        query = query.order_by(runs.c.created_at.desc()).limit(limit)
        rows = await self._database.run(lambda connection: connection.execute(query).all())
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
        if before is not None:
            query = query.where(sa.tuple_(runs.c.created_at, runs.c.request_id) < before)
        query = query.order_by(runs.c.created_at.desc(), runs.c.request_id.desc()).limit(size)
        found = await self._database.run(lambda connection: list(connection.scalars(query)))
        return [pb.Run.FromString(summary) for summary in found]

    async def delete(self, row: RunRow, files_stored_before: int | None = None) -> None:
        def work(connection: sa.Connection) -> None:
            for table in (runs, events, labels):
                connection.execute(table.delete().where(table.c.run_id == row.run_id))
            unlink_artifacts(connection, row.tenant, row.run_id, files_stored_before)

        await self._database.run(work)


def _row(found: Sequence[Any] | None) -> RunRow | None:
    return None if found is None else RunRow(*found)


def _progress(run: pb.Run, changed_state: bool) -> dict[str, Any]:
    usage = run.usage
    values: dict[str, Any] = {
        "state": run.state,
        "last_event": run.last_event,
        "model_calls": usage.model_calls,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd if usage.HasField("cost_usd") else None,
    }
    if changed_state:
        fields = {f.name: value for f, value in run.ListFields() if f.name in _SUMMARY_FIELDS}
        values["summary"] = pb.Run(**fields).SerializeToString()
    if run.state in FINAL_RUN_STATES:
        values |= {"owner": None, "finished_at": run.finish_time.ToMicroseconds()}
    return values


def _serialized(new: Sequence[pb.RunEvent]) -> list[bytes]:
    return [event.SerializeToString() for event in new]


def _insert_events(connection: sa.Connection, run_id: str, new: Sequence[pb.RunEvent]) -> None:
    rows = [{"run_id": run_id, "number": e.number, "event": e.SerializeToString()} for e in new]
    connection.execute(events.insert(), rows)


def _read_events(connection: sa.Connection, run_id: str, after: int) -> list[pb.RunEvent]:
    query = sa.select(events.c.event).where(events.c.run_id == run_id, events.c.number > after)
    return [pb.RunEvent.FromString(e) for e in connection.scalars(query.order_by(events.c.number))]
