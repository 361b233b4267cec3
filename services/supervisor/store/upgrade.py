"""Bringing an older stored format up to date, and taking over the work that it left unfinished.

Replicas of the older release go on running while an upgrade rolls out, so a migration only adds.
"""

from collections.abc import Callable

import sqlalchemy as sa

from .queues import UNCLAIMED, Queues, delivery_of, stretch_of
from .tables import (
    artifacts,
    leases,
    live_output,
    logs,
    loose_objects,
    outbox,
    runs,
    runs_without_words,
)

LEASE_SUFFIX = "/2"
"""Tells the lease of a replica that uses the queues from that of a replica of format 1."""

OWNED_BY_FORMAT_1 = (runs.c.owner != UNCLAIMED) & ~runs.c.owner.endswith(LEASE_SUFFIX)

_BATCH = 200


def _to_format_2(connection: sa.Connection) -> None:
    added = "stretch", "queued_event", "arrived_at", "words", "has_open_wait", "has_failed_task"
    for column in (*(runs.c[name] for name in added), artifacts.c.object_key):
        definition = sa.schema.CreateColumn(column).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")
    loose_objects.create(connection)
    runs_without_words.create(connection)
    live_output.create(connection)
    logs.create(connection)
    # A replica of format 1 takes over every run whose owner has no lease.
    connection.execute(leases.insert(), {"lease_id": UNCLAIMED, "expires_at": 2**62})


MIGRATIONS: dict[int, Callable[[sa.Connection], None]] = {1: _to_format_2}
"""For each older format, what turns it into the next."""


def adopt_format_1(connection: sa.Connection, queues: Queues) -> bool:
    """Queues some of the runs and webhooks that replicas of format 1 left. True if there were any.

    Such a replica leaves a run by stopping, or by adding to one without queueing a stretch for it.
    """
    abandoned = OWNED_BY_FORMAT_1 & runs.c.owner.not_in(sa.select(leases.c.lease_id))
    moved = (runs.c.owner == UNCLAIMED) & (runs.c.last_event != runs.c.queued_event)
    query = sa.select(runs.c.run_id, runs.c.tenant).where(runs.c.owner.is_not(None))
    query = query.where(abandoned | moved).limit(_BATCH).with_for_update(skip_locked=True)
    left = connection.execute(query).all()
    for run_id, tenant in left:
        stretch = stretch_of(run_id, tenant)
        values = {"owner": UNCLAIMED, "stretch": stretch.workflow_id, "words": None}
        update = runs.update().values(values | {"queued_event": runs.c.last_event})
        connection.execute(update.filter_by(run_id=run_id))
        queues.add(connection, [stretch])

    unsent = connection.execute(outbox.select().limit(_BATCH).with_for_update(skip_locked=True))
    messages = unsent.all()
    for row in messages:
        key = {"endpoint": row.endpoint, "message_id": row.message_id}
        connection.execute(outbox.delete().filter_by(**key))
        delivery = delivery_of(**key, body=row.body.decode(), made_at=row.created_at / 1e6)
        queues.add(connection, [delivery])
    return bool(left or messages)
