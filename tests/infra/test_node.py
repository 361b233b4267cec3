"""The Node backend and worker in examples/node, which know only the protos."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from cardmesh import Client
from tests.mesh import CHECKOUT, Mesh, clean_environment, free_address

from .components.process import ServerProcess
from .components.programs import node_folder, run


@pytest.fixture(scope="module")
def env():
    return clean_environment(PATH=f"{node_folder()}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="module")
def example(tmp_path_factory, env):
    """An installed copy, with nothing of the project beside it but the protos."""
    root = tmp_path_factory.mktemp("node")
    for part in ("protos", "examples/node"):
        shutil.copytree(CHECKOUT / part, root / part, ignore=shutil.ignore_patterns("node_modules"))
    quietly = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    run(["npm", "install", *quietly], cwd=root / "examples/node", env=env)
    return root / "examples/node"


@pytest.fixture
def worker(example, env, tmp_path):
    """The worker's address, and a function that reads its log."""
    address, log = free_address(), tmp_path / "worker.log"

    def lines():
        return [json.loads(line) for line in log.read_text().splitlines() if line.endswith("}")]

    with ServerProcess(["node", "worker.js", address], ready=lines, log=log, cwd=example, env=env):
        yield address, lines


def eventually(find):
    give_up = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return found


def test_the_node_worker_passes_every_check(worker):
    command = [sys.executable, "-m", "cardmesh", "check-worker", worker[0], "--json"]
    ran = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert {finding["verdict"] for finding in json.loads(ran.stdout)} == {"passed"}, ran.stdout


def test_one_trace_runs_from_the_node_backend_to_the_node_worker(worker, example, env, tmp_path):
    address, lines = worker
    spans = tmp_path / "spans"
    mesh = Mesh(tmp_path, env={"CARDMESH_SPANS": str(spans), "SHIPPING_ADDRESS": address})
    reporter = f'reporter: {{address: "{mesh.reporter.address}"}}\n'
    mesh.file.write_text((example / "mesh.yaml").read_text() + reporter)
    with mesh, Client(mesh.supervisor.address) as client:
        env = env | {"CARDMESH_ADDRESS": mesh.supervisor.address}
        command = ["node", "backend.js", "2500"]
        ran = subprocess.run(command, cwd=example, env=env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        assert "10.5" in ran.stdout
        [sent] = [json.loads(line) for line in ran.stderr.splitlines() if line.startswith("{")]
        [received] = [line for line in lines() if line.get("request_id") == sent["request_id"]]
        assert sent["trace_id"] == received["trace_id"] == client.get(sent["request_id"]).trace_id

        def joined():
            """Whether the worker's parent span descends from the backend's span."""
            file = spans / f"{sent['trace_id']}.jsonl"
            written = file.read_text().split("\n")[:-1] if file.exists() else []
            parents = {span["span_id"]: span["parent_id"] for span in map(json.loads, written)}
            span = received["parent_span_id"]
            while span in parents:
                span = parents[span]
            return span == sent["span_id"]

        assert eventually(joined)
