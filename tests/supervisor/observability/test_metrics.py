"""Switching metrics on and off. What they count is tested against Prometheus, in tests/infra."""

import socket
import subprocess
import sys

import pytest

from cardmesh import CardmeshError
from cardmesh.telemetry import metrics
from tests.mesh import clean_environment, free_address

from .demo import run_demo

PROGRAM = """
import sys
from cardmesh import telemetry
from cardmesh.telemetry.metrics import Counter

telemetry.setup("test")
Counter("things", "Things.").add()
print(sorted({"prometheus_client", "opentelemetry.sdk.metrics"} & sys.modules.keys()))
"""


def test_nothing_of_the_metrics_is_imported_unless_they_are_served():
    def imported(**env):
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.check_output(command, env=clean_environment(**env), text=True).strip()

    assert imported() == "[]"
    assert "prometheus_client" in imported(CARDMESH_METRICS_LISTEN="127.0.0.1:0")


@pytest.mark.parametrize("listen", ["9464", ":9464", "127.0.0.1:http", "127.0.0.1:70000"])
def test_a_malformed_address_is_refused_with_the_right_form(monkeypatch, listen):
    monkeypatch.setenv(metrics.LISTEN, listen)
    with pytest.raises(CardmeshError, match=r"CARDMESH_METRICS_LISTEN: write .* as HOST:PORT"):
        metrics.setup("test")


def test_a_port_in_use_names_the_variable(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv(metrics.LISTEN, f"127.0.0.1:{taken.getsockname()[1]}")
        with pytest.raises(CardmeshError, match=r"in use; .* with CARDMESH_METRICS_LISTEN"):
            metrics.setup("test")


def test_the_services_of_a_local_mesh_do_not_fight_over_the_port(tmp_path):
    run = run_demo(tmp_path, CARDMESH_METRICS_LISTEN=free_address())
    assert run["state"] == "RUN_STATE_SUCCEEDED"
