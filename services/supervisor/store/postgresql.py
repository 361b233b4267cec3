"""Connecting to PostgreSQL, directly or through a pooler, and checking its set-up."""

import selectors
import time
from contextlib import ExitStack
from typing import Any

import sqlalchemy as sa

from cardmesh.errors import CardmeshError

CONNECT_OPTIONS = {
    "connect_timeout": 5,
    # Without these, a connection whose other end has vanished hangs for many minutes.
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}

_POOLER_SECONDS = 4
_RIGHTS = sa.text("""
SELECT current_user, current_database(),
    to_regclass('cardmesh_meta') IS NOT NULL
        OR coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
    to_regnamespace('dbos') IS NOT NULL OR has_database_privilege(current_database(), 'CREATE'),
    coalesce(current_schema(), 'public')
""")


def create_engine(url: str, size: int, stall_seconds: float, **options: Any) -> sa.Engine:
    """A pool of `size` connections, whose transactions end if they stall for `stall_seconds`."""
    engine = sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        connect_args=CONNECT_OPTIONS,
        pool_size=size,
        max_overflow=0,
        **options,
    )
    # Many rows go in one INSERT. Else psycopg opens a pipeline, where no timeout sees a stall.
    engine.dialect.use_insertmanyvalues_wo_returning = True
    # Else a replica that is paused in a transaction would keep its runs from being claimed.
    limit = f"idle_in_transaction_session_timeout = {max(1, round(stall_seconds * 1000))}"

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        # A pooler makes up the process id that it gives its client. Behind one, each transaction
        # may have another session, so nothing can be left in a session.
        (process,) = connection.execute("SELECT pg_backend_pid()").fetchone()
        if process != connection.info.backend_pid:
            connection.prepare_threshold = None
        else:
            connection.execute(f"SET {limit}")
        connection.commit()

    @sa.event.listens_for(engine, "begin")
    def limit_pooled(connection: sa.Connection) -> None:
        driver: Any = connection.connection.driver_connection
        if is_pooled(connection) and not driver.autocommit:
            connection.exec_driver_sql(f"SET LOCAL {limit}")

    return engine


def is_pooled(connection: sa.Connection) -> bool:
    driver: Any = connection.connection.driver_connection
    return driver.prepare_threshold is None


def check_connections(arguments: dict[str, Any], needed: int) -> None:
    """Refuses a pooler that has too few sessions, and so would leave queries hanging."""
    import psycopg

    with ExitStack() as stack:
        for held in range(needed):
            connection = psycopg.connect(**arguments)
            stack.callback(connection.close)
            if (process := _process_behind(connection.pgconn)) is None:
                raise CardmeshError(
                    f"the connection pooler served only {held} of the {needed} connections that a"
                    " supervisor needs; in PgBouncer, set pool_mode = transaction, or raise"
                    f" default_pool_size to {needed} for each replica",
                    reason="BAD_CONFIGURATION",
                )
            if process == connection.info.backend_pid:
                return


def _process_behind(wire: Any) -> int | None:
    """The id of the server's process, or None if no answer comes. psycopg has no such timeout."""
    wire.send_query(b"SELECT pg_backend_pid()")
    give_up = time.monotonic() + _POOLER_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(wire.socket, selectors.EVENT_READ)
        while wire.is_busy():
            if not selector.select(give_up - time.monotonic()):
                return None
            wire.consume_input()
    return int(wire.get_result().get_value(0, 0) or 0)


def check_rights(connection: sa.Connection) -> None:
    """Names each right that the user lacks for making the tables that are not there yet."""
    user, database, has_tables, has_dbos, schema = connection.execute(_RIGHTS).one()
    quote = connection.dialect.identifier_preparer.quote
    places = {f"SCHEMA {quote(schema)}": has_tables, f"DATABASE {quote(database)}": has_dbos}
    if grants := [f"GRANT CREATE ON {p} TO {quote(user)};" for p, has in places.items() if not has]:
        raise CardmeshError(
            f"the database user {user} lacks the right CREATE, which cardmesh needs to make its"
            f" tables; have an administrator run: {' '.join(grants)}",
            reason="BAD_CONFIGURATION",
        )
