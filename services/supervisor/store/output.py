"""Passing unfinished text between replicas. Unlike NOTIFY, a table works behind any pooler."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from .database import Database
from .tables import live_output

_ABANDONED_SECONDS = 3600
_AMONG = live_output.c.run_id == sa.any_(sa.bindparam("ids", type_=sa.ARRAY(sa.Text)))


class SharedOutput:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, contents: Mapping[str, bytes]) -> None:
        insert = self._database.insert(live_output).values(set_at=self._database.clock())
        changes = {name: insert.excluded[name] for name in ("content", "set_at")}
        insert = insert.on_conflict_do_update(index_elements=["run_id"], set_=changes)
        rows = [{"run_id": key, "content": contents[key]} for key in sorted(contents)]

        def work(connection: sa.Connection) -> None:
            connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            connection.execute(insert, rows)

        await self._database.run(work)

    async def get(self, run_ids: Collection[str]) -> dict[str, bytes]:
        query = sa.select(live_output.c.run_id, live_output.c.content).where(_AMONG)
        return dict(await self._database.rows(query, {"ids": list(run_ids)}))

    async def delete(self, run_ids: Collection[str]) -> None:
        """Also deletes what dead replicas left."""
        is_old = live_output.c.set_at < self._database.clock(-_ABANDONED_SECONDS)
        delete = live_output.delete().where(_AMONG | is_old)
        await self._database.run(lambda c: c.execute(delete, {"ids": list(run_ids)}))
