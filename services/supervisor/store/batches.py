"""The common writes on PostgreSQL, for many runs in one statement and one commit.

A write that finds the database idle goes at once. Those that arrive meanwhile go together, so the
busier a supervisor is, the less each costs. Nobody is answered before the commit. Each
statement has a connection of its own on the event loop, as every task waits for one of them.

These statements only take the plain case. A row that they leave out is written the long way, which
also finds out why.
"""

import asyncio
import json
from collections import deque
from typing import TYPE_CHECKING, Any

from .database import Database, unavailable
from .queues import APPLICATION, STRETCH, VERSION

if TYPE_CHECKING:
    from psycopg import AsyncConnection

_CLOSE_SECONDS = 2
_PROGRESS = """owner text, stretch text, state bigint, last_event bigint, model_calls bigint,
    input_tokens bigint, output_tokens bigint, cost_usd float8, summary text, events text[],
    has_open_wait boolean, has_failed_task boolean"""
_ADD_EVENTS = """added AS (
    INSERT INTO cardmesh_events (run_id, number, event)
    SELECT run_id, last_event - cardinality(events) + position, decode(event, 'hex')
    FROM given JOIN written USING (run_id), unnest(events) WITH ORDINALITY AS e(event, position)
)
SELECT run_id FROM written"""

# dbos.enqueue_workflow is DBOS's way to enqueue from SQL. It does what `Queues.add` does.
CREATE = f"""
WITH given AS (
    SELECT * FROM json_to_recordset(CAST(%s AS json)) AS given(
        run_id text, tenant text, request_id text, fingerprint text, team text, user_id text,
        conversation_id text, created_at bigint, words text, {_PROGRESS})
), stored AS (
    INSERT INTO cardmesh_runs (
        run_id, tenant, request_id, fingerprint, team, user_id, conversation_id, created_at,
        owner, stretch, queued_event, state, last_event, model_calls, input_tokens, output_tokens,
        cost_usd, summary, words, has_open_wait, has_failed_task)
    SELECT
        run_id, tenant, request_id, fingerprint, team, user_id, conversation_id, created_at,
        owner, stretch, last_event, state, last_event, model_calls, input_tokens, output_tokens,
        cost_usd, decode(summary, 'hex'), words, has_open_wait, has_failed_task IS TRUE
    FROM given
    ORDER BY tenant, request_id
    ON CONFLICT DO NOTHING
    RETURNING run_id, tenant, stretch
), written AS MATERIALIZED (
    SELECT run_id FROM stored WHERE dbos.enqueue_workflow(
        '{STRETCH}', '{STRETCH}', ARRAY[to_json(run_id)], workflow_id => stretch,
        queue_partition_key => tenant, app_version => '{VERSION}',
        application_name => '{APPLICATION}') IS NOT NULL
), {_ADD_EVENTS}"""

APPEND = f"""
WITH given AS (
    SELECT * FROM json_to_recordset(CAST(%s AS json)) AS given(
        run_id text, expected bigint, holder text, turn text, finished_at bigint, {_PROGRESS})
), written AS (
    UPDATE cardmesh_runs AS runs SET
        state = given.state,
        last_event = given.last_event,
        model_calls = given.model_calls,
        input_tokens = given.input_tokens,
        output_tokens = given.output_tokens,
        cost_usd = given.cost_usd,
        summary = coalesce(decode(given.summary, 'hex'), runs.summary),
        turn = decode(given.turn, 'hex'),
        has_open_wait = given.has_open_wait,
        has_failed_task = coalesce(given.has_failed_task, runs.has_failed_task),
        finished_at = given.finished_at,
        owner = given.owner
    FROM given
    WHERE runs.run_id = given.run_id AND runs.run_id = ANY(ARRAY(SELECT run_id FROM given))
        AND runs.last_event = given.expected AND runs.owner = given.holder
        AND runs.stretch = given.stretch
    RETURNING runs.run_id
), {_ADD_EVENTS}"""


class Batches:
    def __init__(self, database: Database, statement: str, size: int) -> None:
        self._database = database
        self._statement = statement
        self._size = size
        self._waiting: deque[tuple[dict[str, Any], asyncio.Future[bool]]] = deque()
        self._writer: asyncio.Task[None] | None = None
        self._connection: AsyncConnection[Any] | None = None

    async def aclose(self) -> None:
        if self._writer is not None:
            await asyncio.wait([self._writer], timeout=_CLOSE_SECONDS)
        if self._connection is not None:
            await self._connection.close()

    async def write(self, row: dict[str, Any]) -> bool:
        """Whether the row was written. If this raises UNAVAILABLE, it may have been."""
        if self._database.is_sqlite:
            return False
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((row, done))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        return await done

    async def _write_all(self) -> None:
        while batch := self._take():
            rows = json.dumps([row for row, _ in batch.values()], default=bytes.hex)
            try:
                written = await self._execute(rows)
            except Exception as error:
                for _, done in batch.values():
                    if not done.done():
                        done.set_exception(error)
            else:
                for run_id, (_, done) in batch.items():
                    if not done.done():
                        done.set_result(run_id in written)

    async def _execute(self, rows: str) -> set[str]:
        import psycopg  # A supervisor on SQLite starts sooner without it.

        try:
            if self._connection is None or self._connection.closed:
                self._connection = await psycopg.AsyncConnection.connect(
                    autocommit=True, **self._database.psycopg_arguments()
                )
            cursor = await self._connection.execute(self._statement, [rows])
            return {run_id for (run_id,) in await cursor.fetchall()}
        except (psycopg.OperationalError, psycopg.InterfaceError) as error:
            raise unavailable(error) from None

    def _take(self) -> dict[str, tuple[dict[str, Any], asyncio.Future[bool]]]:
        """The next rows, at most one for each run."""
        batch: dict[str, tuple[dict[str, Any], asyncio.Future[bool]]] = {}
        while self._waiting and len(batch) < self._size:
            if (run_id := self._waiting[0][0]["run_id"]) in batch:
                break
            batch[run_id] = self._waiting.popleft()
        return batch
