"""The connection to the database, and the version of its format."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import filelock
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert as postgresql_insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert

from cardmesh.errors import CardmeshError, Retry
from cardmesh.transport.errors import shutting_down

from . import postgresql, tables
from .queues import Queues
from .upgrade import MIGRATIONS

log = logging.getLogger(__name__)

T = TypeVar("T")

_STORE_CONNECTIONS = 6
_DBOS_CONNECTIONS = 6
_CONNECTIONS = _STORE_CONNECTIONS + _DBOS_CONNECTIONS + 3  # The lease has one, and batches two.
_PAUSE_SECONDS = 0.25
_STALLED = "25P03"  # idle_in_transaction_session_timeout
_SETUP_LOCK = 0x6361_7264  # Any number that no other user of the database locks.


def now() -> int:
    return time.time_ns() // 1000


class Database:
    def __init__(self, url: str, stall_seconds: float = 30) -> None:
        """PostgreSQL ends a transaction, freeing its locks, if it stalls for `stall_seconds`."""
        self.url = url.replace("postgres://", "postgresql://", 1)
        self.is_sqlite = url.startswith("sqlite")
        self.secret = b""
        """Known to every replica, and to nobody else."""
        self.dbos_engine: sa.Engine | None = None
        """DBOS's connections. For SQLite it makes its own."""
        if self.is_sqlite:
            self._engine = sa.create_engine(url, connect_args={"timeout": 30})
            self._single = self._spare = self._engine
        else:
            pool = partial(postgresql.create_engine, self.url, stall_seconds=stall_seconds)
            self._engine = pool(_STORE_CONNECTIONS)
            self._single = self._engine.execution_options(isolation_level="AUTOCOMMIT")
            self._spare = pool(1, isolation_level="AUTOCOMMIT")
            self.dbos_engine = pool(_DBOS_CONNECTIONS)
        self.queues = Queues(self._engine)
        self._is_pooled = False
        self._where = self._engine.url.render_as_string(hide_password=True)
        # SQLite has one writer at a time, and a queue is quicker than its own sleeping lock.
        self._threads = ThreadPoolExecutor(1 if self.is_sqlite else _STORE_CONNECTIONS, "store")

    @contextmanager
    def open(self, *, exclusive: bool = True) -> Iterator[None]:
        """Makes or upgrades the tables. A supervisor is `exclusive`: it locks a SQLite file."""
        with ExitStack() as stack:
            if self.is_sqlite and exclusive:
                stack.enter_context(self._locked(Path(self._engine.url.database or "")))
            for engine in filter(None, (self._engine, self._spare, self.dbos_engine)):
                stack.callback(engine.dispose)
            stack.callback(self._threads.shutdown)
            try:
                if exclusive and not self.is_sqlite:
                    postgresql.check_connections(self.psycopg_arguments(), _CONNECTIONS)
                self._set_up()
            except (sa.exc.DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
                cause = _cause(getattr(error, "orig", error))
                message = f"cannot open the database {self._where}: {cause}"
                raise CardmeshError(message, reason="BAD_CONFIGURATION") from None
            yield

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        """Runs `work` in one transaction. If this raises UNAVAILABLE, it may have committed."""
        return await self._in_thread(partial(self._transact, work))

    async def rows(self, query: sa.Executable, values: dict[str, Any]) -> list[Any]:
        """One query's rows, in one round trip."""

        def work() -> list[Any]:
            with outages(), self._single.connect() as connection:
                return list(connection.execute(query, values))

        return await self._in_thread(work)

    def psycopg_arguments(self) -> dict[str, Any]:
        """What opens a connection like the engine's own."""
        _, arguments = self._engine.dialect.create_connect_args(self._engine.url)
        unprepared = {"prepare_threshold": None} if self._is_pooled else {}
        return {**arguments, **postgresql.CONNECT_OPTIONS, **unprepared}

    def scalar_at_once(self, query: sa.Executable) -> Any:
        """Runs one query in this thread, which must not be the event loop's."""
        return self._threads.submit(self._transact, lambda c: c.scalar(query)).result()

    def at_once(self, statement: sa.Update | sa.Delete) -> int:
        """Runs one statement in this thread, on a connection of its own, and counts its rows."""
        with outages(), self._spare.begin() as connection:
            return connection.execute(statement).rowcount

    def clock(self, seconds_ahead: float = 0) -> sa.ColumnElement[int]:
        """The database's own time, which all replicas share."""
        ahead = round(seconds_ahead * 1e6)
        if self.is_sqlite:
            return sa.literal(now() + ahead, sa.BigInteger)
        seconds = sa.extract("epoch", sa.func.clock_timestamp())
        return sa.cast(seconds * 1_000_000, sa.BigInteger) + sa.literal(ahead, sa.BigInteger)

    def insert(self, table: sa.Table) -> Any:
        """An INSERT that has ON CONFLICT."""
        return (sqlite_insert if self.is_sqlite else postgresql_insert)(table)

    def _in_thread(self, work: Callable[[], T]) -> Awaitable[T]:
        try:
            return asyncio.wrap_future(self._threads.submit(work))
        except RuntimeError:  # A call that its caller gave up on has outlived the server.
            raise shutting_down("UNAVAILABLE") from None

    def _transact(self, work: Callable[[sa.Connection], T]) -> T:
        with outages(), self._engine.begin() as connection:
            return work(connection)

    @contextmanager
    def _locked(self, path: Path) -> Iterator[None]:
        lock = filelock.FileLock(f"{path}.lock", blocking=False)
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock.acquire()
        except filelock.Timeout:
            message = f"another supervisor is using {path}; stop it, or use PostgreSQL for replicas"
            raise CardmeshError(message, reason="DATABASE_IN_USE") from None
        except OSError as error:
            message = f"cannot open the database {path}: {error.strerror}"
            raise CardmeshError(message, reason="BAD_CONFIGURATION") from None
        try:
            yield
        finally:
            lock.release()

    def _set_up(self) -> None:
        meta = tables.meta
        with self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # Else each CREATE commits by itself.
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
                postgresql.check_rights(connection)
                self._is_pooled = postgresql.is_pooled(connection)
            if not sa.inspect(connection).has_table(meta.name):
                tables.metadata.create_all(connection, checkfirst=False)
                first = {"format": str(tables.FORMAT_VERSION), "secret": secrets.token_hex(32)}
                connection.execute(
                    meta.insert(), [{"key": k, "value": v} for k, v in first.items()]
                )
            stored = {row.key: row.value for row in connection.execute(meta.select())}
            if int(stored["format"]) > tables.FORMAT_VERSION:
                raise CardmeshError(
                    f"the database has format {stored['format']}, and this cardmesh reads up to"
                    f" {tables.FORMAT_VERSION}; upgrade cardmesh",
                    reason="DATABASE_TOO_NEW",
                )
            for version in range(int(stored["format"]), tables.FORMAT_VERSION):
                MIGRATIONS[version](connection)
                step = meta.update().where(meta.c.key == "format").values(value=str(version + 1))
                connection.execute(step)
            if lost := tables.metadata.tables.keys() - sa.inspect(connection).get_table_names():
                raise CardmeshError(
                    f"the database {self._where} has no table {min(lost)};"
                    " restore it from a backup, or start with an empty one",
                    reason="BAD_CONFIGURATION",
                )
            self.secret = bytes.fromhex(stored["secret"])
        if self.is_sqlite:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")


@contextmanager
def outages() -> Iterator[None]:
    """Turns the errors that will pass into UNAVAILABLE."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        passing = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
        if getattr(error.orig, "sqlstate", None) == _STALLED or error.connection_invalidated:
            passing = True
        if not passing:
            raise
        raise unavailable(error.orig) from None


async def through_outages(work: Callable[[], Awaitable[T]]) -> T:
    """Does `work` again and again for as long as the database or object store is away."""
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


def unavailable(error: BaseException | None) -> Retry:
    return Retry(f"the database is unavailable: {_cause(error)}", reason="UNAVAILABLE")


def _cause(error: BaseException | None) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
