"""Files, by tenant and digest. A file lasts as long as some run refers to it."""

import asyncio
import hashlib
import io
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.transport.storage import CHUNK_BYTES, chunks_of

from .database import Database, now
from .tables import artifacts, chunks, run_artifacts


class Artifacts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, tenant: str, run_id: str = "") -> "StoredFiles":
        return StoredFiles(self._database, tenant, run_id)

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
    tenant: str
    run_id: str

    async def put(self, content: bytes) -> pb.Artifact:
        return await self.put_file(io.BytesIO(content))

    async def put_file(self, file: IO[bytes]) -> pb.Artifact:
        """Stores all of a file, with one chunk of it in memory at a time."""

        def parts() -> Iterator[bytes]:
            file.seek(0)
            return chunks_of(file)

        size = file.seek(0, io.SEEK_END)
        digest = await asyncio.to_thread(_digest, parts())
        key = {"tenant": self.tenant, "digest": digest}
        insert = self.database.insert

        def work(connection: sa.Connection) -> None:
            # This locks the file's row, so that nobody deletes it before it is linked.
            touch = insert(artifacts).on_conflict_do_update(
                index_elements=list(key), set_={"stored_at": now()}
            )
            connection.execute(touch, {**key, "size_bytes": size, "stored_at": now()})
            if not connection.scalar(
                sa.select(sa.func.count()).select_from(chunks).filter_by(**key)
            ):
                for position, content in enumerate(parts()):
                    connection.execute(
                        chunks.insert(), key | {"position": position, "content": content}
                    )
            if self.run_id:
                link = insert(run_artifacts).on_conflict_do_nothing()
                connection.execute(link, {**key, "run_id": self.run_id})

        await self.database.run(work)
        return pb.Artifact(digest=digest, size_bytes=size)

    async def link(self, digests: Collection[str]) -> None:
        """Gives the run files that another run of its tenant has."""
        rows = [{"run_id": self.run_id, "tenant": self.tenant, "digest": each} for each in digests]
        if rows:
            link = self.database.insert(run_artifacts).on_conflict_do_nothing()
            await self.database.run(lambda connection: connection.execute(link, rows))

    async def size(self, digest: str) -> int:
        query = sa.select(artifacts.c.size_bytes).filter_by(tenant=self.tenant, digest=digest)
        if self.run_id:
            linked = (run_artifacts.c.run_id == self.run_id, run_artifacts.c.digest == digest)
            query = query.where(sa.exists().where(*linked))
        size = await self.database.run(lambda c: c.scalar(query)) if digest.isalnum() else None
        if size is None:
            raise _unknown(digest)
        return int(size)

    async def stream(self, digest: str) -> AsyncIterator[bytes]:
        for position in range(-(-await self.size(digest) // CHUNK_BYTES)):
            yield await self._chunk(digest, position)

    async def get(self, digest: str) -> bytes:
        return b"".join([chunk async for chunk in self.stream(digest)])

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
        connection.execute(artifacts.delete().filter_by(**key))
        connection.execute(chunks.delete().filter_by(**key))


def _digest(parts: Iterator[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _unknown(digest: str) -> CardmeshError:
    message = f"no file has the digest {digest[:64]!r}; store it with PutArtifact first"
    return CardmeshError(message, reason="UNKNOWN_ARTIFACT")
