"""Workers' logs: a task's steps, and an agent's thread. Their entries mean nothing here."""

import hashlib
import json
from collections.abc import Sequence

import sqlalchemy as sa

from cardmesh.errors import CardmeshError

from .database import Database
from .tables import logs

_ENTRIES = (
    sa.select(logs.c.entry, logs.c.owner)
    .where(logs.c.log_id == sa.bindparam("id"), logs.c.position >= sa.bindparam("first"))
    .order_by(logs.c.position)
)


def id_of(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Logs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, log_id: str, owner: str) -> list[bytes]:
        """A run that takes up an earlier one's task takes over its log, and so keeps it alive."""
        rows = await self._database.rows(_ENTRIES, {"id": log_id, "first": 0})
        if any(row.owner != owner for row in rows):
            update = logs.update().filter_by(log_id=log_id).values(owner=owner)
            await self._database.run(lambda connection: connection.execute(update))
        return [row.entry for row in rows]

    async def append(
        self, log_id: str, owner: str, position: int, entries: Sequence[bytes]
    ) -> None:
        """Raises VERSION_CONFLICT if other entries have those places. Repeating it is harmless."""
        rows = [
            {"log_id": log_id, "position": at, "owner": owner, "entry": entry}
            for at, entry in enumerate(entries, position)
        ]
        insert = self._database.insert(logs).on_conflict_do_nothing().returning(logs.c.position)

        def work(connection: sa.Connection) -> None:
            if len(connection.execute(insert, rows).all()) < len(rows):
                stored = connection.scalars(_ENTRIES, {"id": log_id, "first": position}).all()
                if stored != list(entries):
                    raise CardmeshError(
                        "the log has grown; read it again", reason="VERSION_CONFLICT"
                    )

        if rows:
            await self._database.run(work)
