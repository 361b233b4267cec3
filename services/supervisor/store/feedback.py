"""What users have said about their reports."""

import secrets

import sqlalchemy as sa

from cardmesh import v1 as pb

from .database import Database, now
from .tables import feedback


class Feedback:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, tenant: str, run: pb.Run, text: str) -> pb.Feedback:
        key = f"{now():013x}{secrets.token_hex(2)}"
        entry = pb.Feedback(feedback_id=key, request_id=run.request_id, user=run.user, text=text)
        entry.team = run.team
        entry.create_time.GetCurrentTime()
        insert = feedback.insert().values(
            tenant=tenant, feedback_id=key, user_id=run.user, feedback=entry.SerializeToString()
        )
        await self._database.run(lambda connection: connection.execute(insert))
        return entry

    async def page(self, tenant: str, user: str, after: str, size: int) -> list[pb.Feedback]:
        query = self._of(tenant, user).where(feedback.c.feedback_id > after)
        return await self._read(query.order_by(feedback.c.feedback_id).limit(size))

    async def latest(self, tenant: str, user: str, count: int) -> list[pb.Feedback]:
        """Oldest first."""
        query = self._of(tenant, user).order_by(feedback.c.feedback_id.desc()).limit(count)
        return (await self._read(query))[::-1]

    async def find(self, tenant: str, feedback_id: str) -> pb.Feedback | None:
        query = sa.select(feedback.c.feedback).filter_by(tenant=tenant, feedback_id=feedback_id)
        return next(iter(await self._read(query)), None)

    async def delete(self, tenant: str, feedback_id: str) -> None:
        delete = feedback.delete().filter_by(tenant=tenant, feedback_id=feedback_id)
        await self._database.run(lambda connection: connection.execute(delete))

    def _of(self, tenant: str, user: str) -> sa.Select[bytes]:
        return sa.select(feedback.c.feedback).filter_by(tenant=tenant, user_id=user)

    async def _read(self, query: sa.Select[bytes]) -> list[pb.Feedback]:
        found = await self._database.scalars(query)
        return [pb.Feedback.FromString(entry) for entry in found]
