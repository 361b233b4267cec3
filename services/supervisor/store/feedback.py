"""What users have said about their reports."""

import asyncio
import secrets

import sqlalchemy as sa

from cardmesh import v1 as pb

from .database import Database, now
from .tables import feedback

_OF_USER = sa.select(feedback.c.feedback).filter_by(
    tenant=sa.bindparam("tenant"), user_id=sa.bindparam("user")
)
_LATEST = _OF_USER.order_by(feedback.c.feedback_id.desc()).limit(sa.bindparam("count"))
_KEPT_SECONDS = 0.5
"""Every report asks for its user's feedback. A change at another replica may show this late."""


class Feedback:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest: dict[tuple[str, str, int], list[pb.Feedback]] = {}

    async def add(self, tenant: str, run: pb.Run, text: str) -> pb.Feedback:
        key = f"{now():013x}{secrets.token_hex(2)}"
        entry = pb.Feedback(feedback_id=key, request_id=run.request_id, user=run.user, text=text)
        entry.team = run.team
        entry.create_time.GetCurrentTime()
        insert = feedback.insert().values(
            tenant=tenant, feedback_id=key, user_id=run.user, feedback=entry.SerializeToString()
        )
        await self._change(insert)
        return entry

    async def page(self, tenant: str, user: str, after: str, size: int) -> list[pb.Feedback]:
        query = _OF_USER.where(feedback.c.feedback_id > after).order_by(feedback.c.feedback_id)
        return await self._read(query.limit(size), tenant=tenant, user=user)

    async def latest(self, tenant: str, user: str, count: int) -> list[pb.Feedback]:
        """Oldest first."""
        kept, key = self._latest, (tenant, user, count)
        if key not in kept:
            kept[key] = await self._read(_LATEST, tenant=tenant, user=user, count=count)
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, kept.pop, key, None)
        return kept[key][::-1]

    async def find(self, tenant: str, feedback_id: str) -> pb.Feedback | None:
        query = sa.select(feedback.c.feedback).filter_by(tenant=tenant, feedback_id=feedback_id)
        return next(iter(await self._read(query)), None)

    async def delete(self, tenant: str, feedback_id: str) -> None:
        await self._change(feedback.delete().filter_by(tenant=tenant, feedback_id=feedback_id))

    async def _change(self, statement: sa.Executable) -> None:
        await self._database.run(lambda connection: connection.execute(statement))
        self._latest = {}  # A read that is under way fills the old one.

    async def _read(self, query: sa.Select[bytes], **values: object) -> list[pb.Feedback]:
        found = await self._database.rows(query, values)
        return [pb.Feedback.FromString(entry) for (entry,) in found]
