"""Which replicas are alive. A lease holds for as long as its row exists."""

import sqlalchemy as sa

from .database import Database
from .queues import UNCLAIMED
from .tables import leases

_OF_REPLICAS = leases.c.lease_id != UNCLAIMED
_HELD = sa.select(leases.c.lease_id).where(_OF_REPLICAS)


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, lease_id: str, seconds: float) -> None:
        insert = self._database.insert(leases).on_conflict_do_nothing()
        insert = insert.values(lease_id=lease_id, expires_at=self._database.clock(seconds))

        def work(connection: sa.Connection) -> None:
            if self._database.is_sqlite:  # Whoever holds the file's lock is alone.
                connection.execute(leases.delete().where(_OF_REPLICAS))
            connection.execute(insert)

        await self._database.run(work)

    def renew(self, lease_id: str, seconds: float) -> bool:
        """False if the lease has been ended. This blocks, but never behind other work."""
        update = leases.update().filter_by(lease_id=lease_id)
        return bool(self._database.at_once(update.values(expires_at=self._database.clock(seconds))))

    def end_expired(self) -> None:
        self._database.at_once(leases.delete().where(leases.c.expires_at < self._database.clock()))

    async def end(self, lease_id: str) -> None:
        await self._database.run(lambda c: c.execute(leases.delete().filter_by(lease_id=lease_id)))

    async def held(self) -> set[str]:
        return {lease_id for (lease_id,) in await self._database.rows(_HELD, {})}
