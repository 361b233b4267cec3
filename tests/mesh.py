"""A real mesh for tests.

The supervisor and the reporter are processes. Workers are served over gRPC from the test's own
event loop, so that a skill can be a closure that counts its calls or waits for an event.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from cardmesh import AsyncClient
from cardmesh.cards import run_state_name, task_state_name
from cardmesh.config import MeshFile
from cardmesh.worker.server import serve
from tests.ports import free_port

CHECKOUT = Path(__file__).resolve().parents[1]


def free_address():
    return f"127.0.0.1:{free_port()}"


async def until(condition, seconds=90):
    """Waits for something that sends no signal."""
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


def clean_environment(**more):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("CARDMESH_", "OTEL_"))}
    return kept | more


class Service:
    """One `cardmesh` service as a process, which comes back at the same address."""

    def __init__(self, arguments, log, env):
        self.address = free_address()
        self.log = log
        self.env = env
        self.process = None
        self._command = [sys.executable, "-m", "cardmesh", *map(str, arguments)]

    def start(self):
        with self.log.open("ab") as log:
            command = [*self._command, "--listen", self.address]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        return self

    def wait_until_ready(self):
        give_up = time.monotonic() + 90
        while True:
            assert self.process.poll() is None, self.log.read_text()
            with grpc.insecure_channel(self.address) as channel:
                try:
                    check = health_pb2_grpc.HealthStub(channel).Check
                    check(health_pb2.HealthCheckRequest(), timeout=5)
                    return self
                except grpc.RpcError:
                    assert time.monotonic() < give_up, self.log.read_text()
            time.sleep(0.05)

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    async def crash_and_restart(self):
        self.kill()
        await asyncio.to_thread(self.start().wait_until_ready)


class Mesh:
    """`settings` are top-level keys of the mesh file, and `env` reaches every process."""

    def __init__(self, folder, env=None, **settings):
        self.folder = folder
        self.file = folder / "mesh.yaml"
        self.settings = settings
        self.env = clean_environment(CARDMESH_HOME=str(folder / "home"), **env or {})
        self.services = []
        self.reporter = self.service("reporter")
        self.supervisor = self.service("supervisor")
        self.configure({"nobody": {"address": "127.0.0.1:1"}}, {"team": {}})

    def service(self, *command):
        log = self.folder / f"{command[0]}-{len(self.services)}.log"
        self.services.append(Service([*command, "-f", self.file], log, self.env))
        return self.services[-1]

    def __enter__(self):
        try:
            for service in [each.start() for each in self.services]:
                service.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for service in self.services:
            service.kill()

    def configure(self, workers, teams):
        reporter = {"address": self.reporter.address}
        content = {"workers": workers, "teams": teams, "reporter": reporter, **self.settings}
        draft = self.folder / "draft.yaml"
        draft.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        draft.replace(self.file)

    @asynccontextmanager
    async def team(self, *workers, absent=(), **settings):
        """Makes these workers the mesh's one team, "team", and yields a client."""
        async with AsyncExitStack() as stack:
            entries = {name: {"address": free_address()} for name in absent}
            for worker in workers:
                served = serve(worker, "127.0.0.1:0", MeshFile(self.file))
                entries[worker.name] = {"address": await stack.enter_async_context(served)}
            self.configure(entries, {"team": settings})
            yield await stack.enter_async_context(AsyncClient(self.supervisor.address))


def task(task_id, skill, **fields):
    """An entry of a plan file, from "worker.skill"."""
    assignee, _, name = skill.partition(".")
    return {"task_id": task_id, "assignee": assignee, "skill": name, **fields}


def state(run):
    return run_state_name(run.state)


def states(run):
    return {each.task_id: task_state_name(each.state) for each in run.tasks}
