"""Files in an object store: moto's S3 server, on loopback."""

import asyncio
import os
import uuid
from types import SimpleNamespace

import httpx
import obstore
import pytest
from moto.server import ThreadedMotoServer

from cardmesh.errors import CardmeshError
from cardmesh.services.supervisor.store import Database, artifacts, tables
from cardmesh.services.supervisor.store.artifacts import Artifacts, unlink_artifacts
from cardmesh.services.supervisor.store.database import now
from cardmesh.services.supervisor.store.objects import ObjectStore
from cardmesh.transport.storage import CHUNK_BYTES
from tests.mesh import until
from tests.ports import free_port


class S3:
    def __init__(self):
        self.port = free_port()
        self.start()

    def start(self):
        self.server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self.server.start()


@pytest.fixture(scope="module")
def s3():
    running = S3()
    yield running
    running.server.stop()


@pytest.fixture
def stored(s3, tmp_path, monkeypatch):
    endpoint, bucket = f"http://127.0.0.1:{s3.port}", uuid.uuid4().hex
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    # Without credentials, obstore would ask the cloud's metadata service for some.
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    httpx.put(f"{endpoint}/{bucket}", trust_env=False).raise_for_status()
    url, database = f"s3://{bucket}/mesh", Database(f"sqlite:///{tmp_path}/runs.sqlite")
    with database.open():
        objects = ObjectStore(url)
        yield SimpleNamespace(
            database=database,
            objects=objects,
            files=Artifacts(database, objects),
            paths=lambda: [o["path"] for o in obstore.store.from_url(url).list().collect()],
        )


async def count(stored, table):
    return len(await stored.database.rows(table.select(), {}))


@pytest.mark.parametrize("size", [0, 5, 9 * CHUNK_BYTES + 1])
async def test_a_file_is_one_object_and_comes_back_in_chunks(stored, size):
    content, files = os.urandom(size), stored.files.of("acme")
    artifact = await files.put(content)
    assert await files.put(content) == artifact
    parts = [part async for part in files.stream(artifact.digest)]
    assert b"".join(parts) == content and all(len(part) <= CHUNK_BYTES for part in parts)
    assert [key.split("/")[0] for key in stored.paths()] == ["acme"]
    assert await count(stored, tables.chunks) == await count(stored, tables.loose_objects) == 0
    with pytest.raises(CardmeshError, match="no file has"):
        await stored.files.of("other").get(artifact.digest)


async def test_switching_keeps_old_files_and_switching_back_says_what_is_missing(stored):
    before, after = Artifacts(stored.database).of("acme"), stored.files.of("acme")
    old, new = await before.put(b"old"), await after.put(b"new")
    assert await after.get(old.digest) == b"old"
    with pytest.raises(CardmeshError, match="set `artifacts`"):
        await before.get(new.digest)
    await before.put(b"new")
    assert await before.get(new.digest) == b"new"


async def test_deleting_spares_a_new_upload_of_the_same_content_and_other_tenants(stored):
    artifact = await stored.files.of("acme", "run").put(b"same")
    await stored.files.of("other").put(b"same")
    await stored.database.run(lambda c: unlink_artifacts(c, "acme", "run", None))
    await stored.files.of("acme").put(b"same")
    assert len(stored.paths()) == 3
    await stored.files.delete_loose_objects()
    assert len(stored.paths()) == 2
    for tenant in ("acme", "other"):
        assert await stored.files.of(tenant).get(artifact.digest) == b"same"
    await stored.files.delete_unused(now(), 10)
    await stored.files.delete_loose_objects()
    assert stored.paths() == [] and await count(stored, tables.loose_objects) == 0


async def test_uploads_of_the_same_content_at_once_leave_one_object(stored):
    files = stored.files.of("acme")
    artifact, *_ = await asyncio.gather(*(files.put(b"same") for _ in range(4)))
    await stored.files.delete_loose_objects()
    assert len(stored.paths()) == 1 and await files.get(artifact.digest) == b"same"


async def test_an_upload_that_stalls_before_its_commit_leaks_nothing(stored, monkeypatch):
    put, written, go_on = stored.objects.put, asyncio.Event(), asyncio.Event()

    async def stall(key, file):
        await put(key, file)
        written.set()
        await go_on.wait()

    monkeypatch.setattr(stored.objects, "put", stall)
    upload = asyncio.create_task(stored.files.of("acme").put(b"slow"))
    await written.wait()
    await stored.files.delete_loose_objects()
    assert len(stored.paths()) == 1
    monkeypatch.setattr(artifacts, "now", lambda: now() + 3 * 3600 * 10**6)
    await stored.files.delete_loose_objects()
    assert stored.paths() == []
    go_on.set()
    with pytest.raises(CardmeshError, match="took too long"):
        await upload
    assert await count(stored, tables.artifacts) == 0


async def test_a_store_that_is_away_is_waited_out(stored, s3, caplog):
    files = stored.files.of("acme", "run")
    artifact = await files.put(b"kept")
    await stored.files.of("acme").put(b"unused")
    await stored.files.delete_unused(now(), 10)
    s3.server.stop()
    s3.server._server.server_close()
    try:
        for attempt in (files.put(b"new"), stored.files.delete_loose_objects()):
            with pytest.raises(CardmeshError, match="object store is unavailable") as caught:
                await attempt
            assert caught.value.reason == "UNAVAILABLE"
        reading = asyncio.ensure_future(anext(files.stream(artifact.digest, patient=True)))
        await until(lambda: "Waiting, because the object store" in caplog.text)
    finally:
        s3.start()
    assert await reading == b"kept"
    await stored.files.delete_loose_objects()
    assert len(stored.paths()) == 1


async def test_a_wrong_url_or_bucket_is_not_waited_out(stored, caplog):
    with pytest.raises(CardmeshError, match="`artifacts`"):
        ObjectStore("ftp://127.0.0.1/files")
    with pytest.raises(CardmeshError, match="`artifacts`") as caught:
        await Artifacts(stored.database, ObjectStore("s3://missing")).of("acme").put(b"x")
    assert caught.value.reason == "BAD_CONFIGURATION"
    assert "127.0.0.1" in caplog.text
    assert "127.0.0.1" not in str(caught.value)
