"""Webhook messages that have yet to be delivered."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from .database import Database, now
from .tables import outbox


class Message(NamedTuple):
    endpoint: str
    message_id: str
    body: bytes
    attempts: int = 0


def post(connection: sa.Connection, messages: Sequence[Message]) -> None:
    """Stores messages in the transaction of the change that they announce."""
    if messages:
        times = {"created_at": now(), "due_at": 0}
        connection.execute(outbox.insert(), [each._asdict() | times for each in messages])


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def borrow(self, endpoint: str, count: int, seconds: float) -> list[Message]:
        """Messages that are due. No replica is given them again for `seconds`."""
        clock = self._database.clock
        due = sa.select(outbox.c.message_id).filter_by(endpoint=endpoint)
        due = due.where(outbox.c.due_at <= clock()).order_by(outbox.c.due_at, outbox.c.created_at)
        due = due.limit(count).with_for_update(skip_locked=True)

        def work(connection: sa.Connection) -> list[Message]:
            if not (chosen := list(connection.scalars(due))):
                return []
            update = (
                outbox.update()
                .where(outbox.c.endpoint == endpoint, outbox.c.message_id.in_(chosen))
                .values(due_at=clock(seconds), attempts=outbox.c.attempts + 1)
                .returning(*(outbox.c[name] for name in Message._fields))
            )
            return [Message(*row) for row in connection.execute(update)]

        return await self._database.run(work)

    async def postpone(self, message: Message, seconds: float) -> None:
        update = outbox.update().filter_by(endpoint=message.endpoint, message_id=message.message_id)
        update = update.values(due_at=self._database.clock(seconds))
        await self._database.run(lambda connection: connection.execute(update))

    async def remove(self, message: Message) -> None:
        delete = outbox.delete().filter_by(endpoint=message.endpoint, message_id=message.message_id)
        await self._database.run(lambda connection: connection.execute(delete))

    async def abandon(self, before: int) -> int:
        delete = outbox.delete().where(outbox.c.created_at < before)
        return await self._database.run(lambda connection: connection.execute(delete).rowcount)
