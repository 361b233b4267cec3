"""The values that workers keep."""

import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError

from .database import Database
from .tables import worker_state


class WorkerState:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, tenant: str, user: str, worker: str, key: str) -> pb.GetStateResponse:
        query = worker_state.select().filter_by(tenant=tenant, user_id=user, worker=worker, key=key)
        row = await self._database.run(lambda connection: connection.execute(query).first())
        if row is None:
            return pb.GetStateResponse()
        return pb.GetStateResponse(value_json=row.value_json.decode(), version=row.version)

    async def put(self, tenant: str, user: str, worker: str, request: pb.PutStateRequest) -> int:
        key = {"tenant": tenant, "user_id": user, "worker": worker, "key": request.key}
        value = request.value_json.encode()
        following = {"value_json": value, "version": worker_state.c.version + 1}
        insert = self._database.insert(worker_state).values(**key, value_json=value, version=1)
        statement: sa.Insert | sa.Update
        if not request.HasField("expected_version"):
            statement = insert.on_conflict_do_update(index_elements=list(key), set_=following)
        elif request.expected_version == 0:
            statement = insert.on_conflict_do_nothing()
        else:
            update = worker_state.update().filter_by(**key, version=request.expected_version)
            statement = update.values(following)
        written = statement.returning(worker_state.c.version)
        version = await self._database.run(lambda connection: connection.scalar(written))
        if version is None:
            message = f"the state {request.key!r} has changed; read it again"
            raise CardmeshError(message, reason="VERSION_CONFLICT")
        return int(version)
