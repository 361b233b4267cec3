"""Files, by tenant and digest. A file lasts as long as some run refers to it.

Its content is in the database, or in an object whose key no other upload ever has, so deleting one
cannot harm a new upload of the same content. From before it is written until it has been deleted,
an object's key is either in its file's row or in `loose_objects`, so a crash leaks none.
"""

import asyncio
import hashlib
import io
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, TypeVar
from urllib.parse import quote

import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError, Retry
from cardmesh.transport.storage import CHUNK_BYTES, chunks_of

from .database import Database, now, through_outages
from .objects import UPLOAD_SECONDS, ObjectStore
from .tables import artifacts, chunks, loose_objects, run_artifacts

T = TypeVar("T")

DELETION_SECONDS = 10
"""How often to delete the objects that are due."""

_RANGE_BYTES = 8 * CHUNK_BYTES
_BATCH = 200
_CONDEMNED = 0
"""The `due_at` of an object that no upload may claim any more."""


class Artifacts:
    def __init__(self, database: Database, objects: ObjectStore | None = None) -> None:
        self._database = database
        self._objects = objects

    def of(self, tenant: str, run_id: str = "") -> "StoredFiles":
        return StoredFiles(self._database, self._objects, tenant, run_id)

    async def delete_loose_objects(self) -> None:
        """Any number of replicas may do this at once."""
        key, is_due = loose_objects.c.object_key, loose_objects.c.due_at <= now()
        due = sa.select(key).where(is_due).limit(_BATCH).with_for_update(skip_locked=True)
        condemn = loose_objects.update().where(key.in_(due)).values(due_at=_CONDEMNED)
        while self._objects and (keys := await self._keys(condemn.returning(key))):
            for each in keys:
                await self._objects.delete(each)
            await self._keys(loose_objects.delete().where(key.in_(keys)).returning(key))

    async def _keys(self, statement: sa.Executable) -> list[str]:
        return await self._database.run(lambda connection: list(connection.scalars(statement)))

    async def delete_unused(self, stored_before: int, limit: int) -> int:
        """Deletes old files that no run refers to, and says how many it looked at."""
        used = sa.exists().where(
            run_artifacts.c.tenant == artifacts.c.tenant,
            run_artifacts.c.digest == artifacts.c.digest,
        )
        query = sa.select(artifacts.c.tenant, artifacts.c.digest)
        query = query.where(artifacts.c.stored_at < stored_before, ~used).limit(limit)
        found = await self._database.run(lambda connection: connection.execute(query).all())
        for tenant, digest in found:
            await self._database.run(
                partial(delete_if_unused, tenant=tenant, digest=digest, stored_before=stored_before)
            )
        return len(found)


@dataclass(frozen=True)
class StoredFiles:
    """One run's files, or with no run, all of a tenant's."""

    database: Database
    objects: ObjectStore | None
    tenant: str
    run_id: str

    async def put(self, content: bytes) -> pb.Artifact:
        return await self.put_file(io.BytesIO(content))

    async def put_file(self, file: IO[bytes]) -> pb.Artifact:
        """Stores all of a file, with only a few parts of it in memory at a time."""
        size = file.seek(0, io.SEEK_END)
        artifact = pb.Artifact(digest=await asyncio.to_thread(_digest, file), size_bytes=size)
        if self.objects is None:
            await self.database.run(partial(self._put_chunks, artifact, file))
        elif not await self.database.run(partial(self._reuse, artifact)):
            object_key = f"{quote(self.tenant, safe='')}/{uuid.uuid4().hex}"
            due_at = now() + 2 * UPLOAD_SECONDS * 10**6
            announce = loose_objects.insert().values(object_key=object_key, due_at=due_at)
            await self.database.run(lambda connection: connection.execute(announce))
            await self.objects.put(object_key, file)
            await self.database.run(partial(self._claim, artifact, object_key))
        return artifact

    def _put_chunks(
        self, artifact: pb.Artifact, file: IO[bytes], connection: sa.Connection
    ) -> None:
        key = {"tenant": self.tenant, "digest": artifact.digest}
        if object_key := self._hold(artifact, None, connection):  # From a store no longer named.
            connection.execute(artifacts.update().filter_by(**key).values(object_key=None))
            _condemn(connection, object_key)
        if not connection.scalar(sa.select(sa.func.count()).select_from(chunks).filter_by(**key)):
            file.seek(0)
            for position, content in enumerate(chunks_of(file)):
                row = key | {"position": position, "content": content}
                connection.execute(chunks.insert(), row)

    def _reuse(self, artifact: pb.Artifact, connection: sa.Connection) -> bool:
        touch = artifacts.update().filter_by(tenant=self.tenant, digest=artifact.digest)
        if is_stored := bool(connection.execute(touch.values(stored_at=now())).rowcount):
            self._link(artifact, connection)
        return is_stored

    def _claim(self, artifact: pb.Artifact, object_key: str, connection: sa.Connection) -> None:
        claim = loose_objects.delete().filter_by(object_key=object_key)
        if not connection.execute(claim.where(loose_objects.c.due_at != _CONDEMNED)).rowcount:
            raise Retry("the upload took too long; try again", reason="UNAVAILABLE")
        if self._hold(artifact, object_key, connection) != object_key:
            _condemn(connection, object_key)  # Another upload of the same content came first.

    def _hold(
        self, artifact: pb.Artifact, object_key: str | None, connection: sa.Connection
    ) -> str | None:
        """Makes or locks the file's row, so that nobody deletes it. Returns the row's object."""
        key = {"tenant": self.tenant, "digest": artifact.digest}
        touch = self.database.insert(artifacts).on_conflict_do_update(
            index_elements=list(key), set_={"stored_at": now()}
        )
        row = {"size_bytes": artifact.size_bytes, "stored_at": now(), "object_key": object_key}
        held: str | None = connection.scalar(touch.returning(artifacts.c.object_key), key | row)
        self._link(artifact, connection)
        return held

    def _link(self, artifact: pb.Artifact, connection: sa.Connection) -> None:
        if self.run_id:
            row = {"run_id": self.run_id, "tenant": self.tenant, "digest": artifact.digest}
            connection.execute(self.database.insert(run_artifacts).on_conflict_do_nothing(), row)

    async def link(self, digests: Collection[str]) -> None:
        """Gives the run files that another run of its tenant has."""
        rows = [{"run_id": self.run_id, "tenant": self.tenant, "digest": each} for each in digests]
        if rows:
            link = self.database.insert(run_artifacts).on_conflict_do_nothing()
            await self.database.run(lambda connection: connection.execute(link, rows))

    async def size(self, digest: str) -> int:
        return (await self._find(digest))[0]

    async def stream(self, digest: str, *, patient: bool = False) -> AsyncIterator[bytes]:
        """If `patient`, it waits out outages, and goes on from where it was."""

        async def fetch(work: Callable[[], Awaitable[T]]) -> T:
            return await (through_outages(work) if patient else work())

        size, object_key = await fetch(partial(self._find, digest))
        if object_key is None:
            for position in range(-(-size // CHUNK_BYTES)):
                yield await fetch(partial(self._chunk, digest, position))
            return
        for start in range(0, size, _RANGE_BYTES):
            end = min(size, start + _RANGE_BYTES)
            part = await fetch(partial(self._range, digest, object_key, start, end))
            for offset in range(0, len(part), CHUNK_BYTES):
                yield bytes(part[offset : offset + CHUNK_BYTES])

    async def get(self, digest: str) -> bytes:
        return b"".join([chunk async for chunk in self.stream(digest)])

    async def _find(self, digest: str) -> tuple[int, str | None]:
        """The file's size, and its object."""
        query = sa.select(artifacts.c.size_bytes, artifacts.c.object_key)
        query = query.filter_by(tenant=self.tenant, digest=digest)
        if self.run_id:
            linked = (run_artifacts.c.run_id == self.run_id, run_artifacts.c.digest == digest)
            query = query.where(sa.exists().where(*linked))
        if not (digest.isalnum() and (rows := await self.database.rows(query, {}))):
            raise _unknown(digest)
        return rows[0].size_bytes, rows[0].object_key

    async def _range(self, digest: str, object_key: str, start: int, end: int) -> memoryview:
        part = await self.objects.read(object_key, start, end) if self.objects else None
        if part is None or len(part) != end - start:
            await self._find(digest)  # It may have been deleted meanwhile.
            raise CardmeshError(
                f"the file {digest} was stored as the object {object_key}; set `artifacts` in the"
                " mesh file to the store that has it",
                reason="BAD_CONFIGURATION",
            )
        return part

    async def _chunk(self, digest: str, position: int) -> bytes:
        query = sa.select(chunks.c.content)
        query = query.filter_by(tenant=self.tenant, digest=digest, position=position)
        content: bytes | None = await self.database.run(lambda c: c.scalar(query))
        if content is None:
            raise _unknown(digest)
        return content


def link_artifacts(
    connection: sa.Connection,
    tenant: str,
    run_id: str,
    files: Sequence[pb.Artifact],
    inherits_from: str,
) -> None:
    """Gives a new run the caller's files, and all those of the run that it inherits from."""
    digests = {file.digest for file in files}
    if inherits_from:
        query = sa.select(run_artifacts.c.digest).filter_by(run_id=inherits_from)
        digests.update(connection.scalars(query))
    if not digests:
        return
    query = sa.select(artifacts.c.digest).filter_by(tenant=tenant)
    held = connection.scalars(
        query.where(artifacts.c.digest.in_(digests)).with_for_update(read=True)
    )
    if missing := digests - set(held):
        raise _unknown(min(missing))
    rows = [{"run_id": run_id, "tenant": tenant, "digest": digest} for digest in digests]
    connection.execute(run_artifacts.insert(), rows)


def unlink_artifacts(
    connection: sa.Connection, tenant: str, run_id: str, stored_before: int | None
) -> None:
    unlink = run_artifacts.delete().filter_by(run_id=run_id).returning(run_artifacts.c.digest)
    for digest in sorted(connection.scalars(unlink)):
        delete_if_unused(connection, tenant, digest, stored_before)


def delete_if_unused(
    connection: sa.Connection, tenant: str, digest: str, stored_before: int | None
) -> None:
    key = {"tenant": tenant, "digest": digest}
    stored_at = connection.scalar(
        sa.select(artifacts.c.stored_at).filter_by(**key).with_for_update()
    )
    if stored_at is None or (stored_before is not None and stored_at >= stored_before):
        return
    if connection.execute(run_artifacts.select().filter_by(**key).limit(1)).first() is None:
        delete = artifacts.delete().filter_by(**key).returning(artifacts.c.object_key)
        if object_key := connection.scalar(delete):
            _condemn(connection, object_key)
        connection.execute(chunks.delete().filter_by(**key))


def _condemn(connection: sa.Connection, object_key: str) -> None:
    connection.execute(loose_objects.insert().values(object_key=object_key, due_at=_CONDEMNED))


def _digest(file: IO[bytes]) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    for part in chunks_of(file):
        digest.update(part)
    return digest.hexdigest()


def _unknown(digest: str) -> CardmeshError:
    message = f"no file has the digest {digest[:64]!r}; store it with PutArtifact first"
    return CardmeshError(message, reason="UNKNOWN_ARTIFACT")
