"""The recorded model calls of a run.

An agent sends its whole history with every call. So a prompt is stored as a chain of messages, each
under a hash of it and those before it, and a conversation's prompts share their beginnings.
"""

import hashlib
import secrets
import struct
from collections.abc import Sequence

import sqlalchemy as sa

from cardmesh import v1 as pb

from .database import Database
from .runs import RunRow
from .tables import logs

_LINK = struct.Struct("!q")


class Prompts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, run: RunRow, calls: Sequence[pb.ModelCall]) -> None:
        rows: dict[int, tuple[str, str, bytes]] = {}
        for call in calls:
            link = 0
            for text in (call.tools_json, *call.messages_json):
                entry = _LINK.pack(link) + text.encode()
                (link,) = _LINK.unpack_from(hashlib.sha256(entry).digest())
                rows[link] = f"messages/{run.memory}", run.memory, entry
            rest = pb.ModelCall(source=call.source, model=call.model, reply_json=call.reply_json)
            position = call.time.ToMicroseconds() * 1000 + secrets.randbelow(1000)
            rows[position] = (
                f"calls/{run.run_id}",
                run.run_id,
                _LINK.pack(link) + rest.SerializeToString(),
            )
        values = [
            {"log_id": log_id, "position": position, "owner": owner, "entry": entry}
            for position, (log_id, owner, entry) in sorted(rows.items())
        ]
        if values:
            insert = self._database.insert(logs).on_conflict_do_nothing()
            await self._database.run(lambda connection: connection.execute(insert, values))

    async def page(self, run: RunRow, start: int, size: int) -> list[pb.ModelCall]:
        query = sa.select(logs.c.position, logs.c.entry).where(logs.c.log_id == sa.bindparam("id"))
        some = query.order_by(logs.c.position).offset(start).limit(size)
        rows = await self._database.rows(some, {"id": f"calls/{run.run_id}"})
        chain = dict(await self._database.rows(query, {"id": f"messages/{run.memory}"}))
        calls = []
        for position, entry in rows:
            calls.append(call := pb.ModelCall.FromString(entry[_LINK.size :]))
            call.time.FromMicroseconds(position // 1000)
            texts = []
            while entry := chain.get(_LINK.unpack_from(entry)[0]):
                texts.append(entry[_LINK.size :].decode())
            call.tools_json = texts.pop() if texts else ""
            call.messages_json.extend(reversed(texts))
        return calls
