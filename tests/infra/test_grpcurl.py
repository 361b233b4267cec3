"""A caller with no stubs and no proto files, which knows only what reflection tells it."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from cardmesh.cli.local.shipped import mesh_files
from tests.mesh import Service, clean_environment

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "observability.md"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grpcurl")
    env = clean_environment(CARDMESH_HOME=str(folder))
    supervisor = Service(["supervisor", "-f", mesh_files()["variety"]], folder / "log", env)
    try:
        yield supervisor.start().wait_until_ready().address
    finally:
        supervisor.process.terminate()  # It stops its workers.
        supervisor.process.wait()


def test_the_manuals_one_call_starts_a_run_and_returns_its_report(grpcurl, address):
    [printed] = re.findall(r"^grpcurl (.*?CreateRun)$", MANUAL.read_text("utf-8"), re.M | re.S)
    arguments = shlex.split(printed.replace("\\\n", "").replace("127.0.0.1:7400", address))
    run = json.loads(subprocess.check_output([grpcurl, *arguments]))["run"]
    assert (run["state"], run["request_id"]) == ("RUN_STATE_SUCCEEDED", "order-1042")
    assert run["trace_id"] == "4bf92f3577b34da6a3ce929d0e0e4736"
    assert "232 days" in run["report"]["markdown"]


def test_a_refusal_can_be_read_too(grpcurl, address):
    request = json.dumps({"team": "nobody", "goal": "anything"})
    method = "cardmesh.v1.SupervisorService/CreateRun"
    ran = subprocess.run(
        [grpcurl, "-plaintext", "-d", request, address, method], capture_output=True, text=True
    )
    assert "NotFound" in ran.stderr and '"reason": "UNKNOWN_TEAM"' in ran.stderr
