"""A log in the supervisor's store, as the one attempt that is writing it sees it."""

import asyncio
from typing import Protocol

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, Retry


class LogStore(Protocol):
    async def read_log(self, name: pb.LogName) -> list[bytes]: ...

    async def append_log(self, request: pb.AppendLogRequest) -> None: ...


class Log:
    def __init__(self, store: LogStore | None, name: pb.LogName) -> None:
        """With no `store`, nothing outlasts this object."""
        self._store = store
        self._name = name
        self._length = 0
        self._unsaved: list[bytes] = []
        self._saving = asyncio.Lock()

    async def read(self) -> list[bytes]:
        entries = await self._store.read_log(self._name) if self._store else []
        self._length = len(entries)
        return entries

    def add(self, entry: bytes) -> None:
        self._unsaved.append(entry)

    async def save(self) -> None:
        """Returns when all that was added is stored. Fails if someone else has added meanwhile."""
        async with self._saving:
            entries = self._unsaved[:]
            if entries and self._store:
                request = pb.AppendLogRequest(
                    log=self._name, position=self._length, entries=entries
                )
                try:
                    await self._store.append_log(request)
                except CardmeshError as error:
                    if error.reason != "VERSION_CONFLICT":
                        raise
                    raise Retry("another attempt has added to this task's record") from None
            self._length += len(entries)
            del self._unsaved[: len(entries)]
