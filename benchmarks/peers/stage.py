"""The processes of a benchmark: PostgreSQL, the model, the workers, the reporter, the systems."""

import json
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg

from benchmarks.peers import processes
from benchmarks.peers.script import Script
from benchmarks.peers.workloads import COUNTERS, LOOKUPS
from cardmesh.testing import ScriptedModel
from tests.infra.components.postgres import serve_postgres
from tests.infra.components.process import HOST, ServerProcess, free_ports

ROOT = Path(__file__).parents[2]
PEERS_PYTHON = ROOT / ".infra/peers/bin/python"
CARDMESH = [sys.executable, "-m", "cardmesh"]
SPECIALISTS = [lookup.worker for lookup in LOOKUPS]
WORKERS = [*COUNTERS, *SPECIALISTS]
_START_SECONDS = 300


class Server(ServerProcess):
    @property
    def pid(self) -> int:
        return self._process.pid


@dataclass(frozen=True)
class Stage:
    addresses: dict[str, str]
    pids: dict[str, int]
    model: ScriptedModel
    script: Script

    def cpu_seconds(self, system: str) -> dict[str, float]:
        """So far, for each process that takes part in a W run of the server called `system`."""
        return {
            "orchestrator": processes.cpu_seconds(self.pids[system]),
            "PostgreSQL": processes.family_cpu_seconds(self.pids["postgres"]),
            **{f"{name} worker": processes.cpu_seconds(self.pids[name]) for name in COUNTERS},
            "reporter": processes.cpu_seconds(self.pids["reporter"]),
            "caller": time.process_time(),
        }


def worker_command(name: str) -> list[str]:
    return [*CARDMESH, "worker", f"benchmarks.peers.workers:{name}"]


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def set_stage(peers: Sequence[str]) -> Iterator[Stage]:
    """Starts cardmesh and these modules of `systems`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cardmesh-bench-")))
        postgres = stack.enter_context(serve_postgres())
        script = Script()
        model = stack.enter_context(ScriptedModel(then=script))
        names = [*WORKERS, "reporter", "cardmesh", *peers]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        addresses = {name: f"{HOST}:{port}" for name, port in ports.items()}

        database = postgres.new_database()
        mesh_file, peers_file = folder / "mesh.yaml", folder / "peers.json"
        mesh_file.write_text(json.dumps(_mesh(addresses, database, model)))
        peers_file.write_text(json.dumps(_peers(addresses, postgres.new_database(), model)))

        commands = {name: worker_command(name) for name in WORKERS}
        commands["reporter"] = [*CARDMESH, "reporter", "-f", mesh_file]
        commands["cardmesh"] = [*CARDMESH, "supervisor", "-f", mesh_file]
        commands = {name: [*words, "--listen", addresses[name]] for name, words in commands.items()}
        for name in peers:
            module = "benchmarks.peers.systems"
            commands[name] = [PEERS_PYTHON, "-m", module, name, addresses[name], peers_file]

        env = processes.environment({"CARDMESH_HOME": folder / "home"})
        servers = {}
        for name, command in commands.items():
            ready, log = partial(accepts, ports[name]), folder / f"{name}.log"
            servers[name] = Server(command, ready=ready, log=log, env=env, cwd=ROOT)
            stack.callback(servers[name].stop)
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(partial(Server.start, timeout=_START_SECONDS), servers.values()))

        pids = {name: server.pid for name, server in servers.items()}
        with psycopg.connect(database) as connection:
            pids["postgres"] = processes.parent_of(connection.info.backend_pid)
        yield Stage(addresses, pids, model, script)


def _mesh(addresses: dict[str, str], database: str, model: ScriptedModel) -> dict[str, object]:
    return {
        "database": database,
        "workers": {name: {"address": addresses[name]} for name in WORKERS},
        "reporter": {"address": addresses["reporter"]},
        "teams": {
            "count": {"workers": COUNTERS},
            "trip": {"workers": SPECIALISTS, "models": {"default": model.settings}},
        },
    }


def _peers(addresses: dict[str, str], database: str, model: ScriptedModel) -> dict[str, object]:
    return {
        "database": database,
        "workers": {name: addresses[name] for name in WORKERS},
        "reporter": addresses["reporter"],
        "model": model.base_url,
    }
