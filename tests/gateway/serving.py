"""A gateway process in front of a test's mesh, and a worker to try it with."""

import asyncio
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from pydantic import BaseModel

from cardmesh import Context, Fail, Worker
from tests.mesh import Service


class Gateway(Service):
    @property
    def url(self):
        return f"http://{self.address}"

    def wait_until_ready(self):
        give_up = time.monotonic() + 90
        while True:
            assert self.process.poll() is None, self.log.read_text()
            try:
                httpx.get(f"{self.url}/healthz", trust_env=False, timeout=30).raise_for_status()
                return self
            except httpx.TransportError:
                assert time.monotonic() < give_up, self.log.read_text()
            time.sleep(0.1)


@contextmanager
def gateway_for(mesh, **env):
    arguments = ["gateway", "-f", mesh.file, "--address", mesh.supervisor.address]
    gateway = Gateway(arguments, mesh.folder / "gateway.log", mesh.env | env)
    try:
        yield gateway.start().wait_until_ready()
    finally:
        gateway.kill()


def new_key(mesh, rights=("run", "read", "approve", "admin")):
    command = [sys.executable, "-m", "cardmesh", "keys", "create", "tester", "-f", mesh.file]
    options = [f"--right={right}" for right in rights]
    return subprocess.check_output([*command, *options], env=mesh.env, text=True).strip()


class Note(BaseModel):
    text: str = ""
    count: int = 0


def desk():
    """A worker whose skill `hold` lasts until its event `release` is set."""
    worker = Worker("desk", "Keeps notes")
    worker.release = asyncio.Event()

    @worker.skill()
    async def echo(note: Note) -> Note:
        """Repeats a note."""
        return note

    @worker.skill()
    async def hold(note: Note) -> Note:
        """Keeps a note for a while."""
        await worker.release.wait()
        return note

    @worker.skill()
    async def read(note: Note, ctx: Context) -> Note:
        """Reads the letter."""
        if not (letter := await ctx.file("letter")):
            raise Fail("there is no letter")
        return Note(text=letter.content.decode())

    return worker
