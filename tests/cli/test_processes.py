"""Temporary meshes: how long they live, and that they leave nothing behind."""

import signal
import socket
import subprocess

import grpc
import pytest

from cardmesh import v1 as pb
from cardmesh.v1.supervisor_pb2_grpc import SupervisorServiceStub
from tests.mesh import free_address


def test_ctrl_c_cancels_the_run_and_leaves_no_process(project):
    held = project.hold("interrupted")
    held.send_signal(signal.SIGINT)
    assert held.wait() == 130
    assert project.services() == {}
    assert project.json("show", "interrupted", cwd="/")["state"] == "RUN_STATE_CANCELLED"


def test_services_end_with_a_killed_command_and_the_run_is_not_lost(project):
    held = project.hold("killed")
    assert len(project.services()) == 4
    held.kill()
    project.until(lambda: not project.services())
    (project.folder / "killed").touch()
    assert "released" in project("watch", "killed").stdout


def test_a_temporary_mesh_stays_for_attached_commands_and_detached_runs(project):
    first, second = project.hold("first"), project.hold("second")
    services = project.services()
    (project.folder / "first").touch()
    assert first.wait() == 0

    gate = project.folder / "third"
    third = project(*project.plan("hold", path=str(gate)), "--detach").stdout.strip()
    (project.folder / "second").touch()
    assert second.wait() == 0
    assert project.json("show", third)["state"] == "RUN_STATE_RUNNING"
    assert project.services() == services

    gate.touch()
    project.until(lambda: not project.services())
    assert len(project.json("list", "--state", "succeeded")["runs"]) == 3


def test_a_detached_mesh_ends_though_a_ca_is_set_for_another_mesh(project):
    project("run", "office", "double 7", "--detach", env={"CARDMESH_TLS_CA": "elsewhere.pem"})
    project.until(lambda: not project.services())


def test_a_drain_time_that_is_no_number_is_one_line(project):
    failed = project("run", "office", "double 7", env={"CARDMESH_DRAIN_SECONDS": "20s"}, status=2)
    (line,) = failed.stderr.splitlines()
    assert "CARDMESH_DRAIN_SECONDS must be a number" in line


def test_a_supervisor_starts_its_workers_and_they_end_when_it_is_killed(project):
    supervisor = project.up("supervisor")
    assert "14" in project("run", "office", "double 7").stdout
    assert len(project.services()) == 2
    supervisor.kill()
    project.until(lambda: not project.services())


def test_a_run_waits_for_a_worker_that_its_supervisor_is_still_starting(project):
    desk = project.folder / "desk.py"
    gate = "import os, time\nwhile not os.path.exists(__file__ + '.go'): time.sleep(0.02)\n"
    desk.write_text(gate + desk.read_text())
    address = free_address()
    project.start("supervisor", "--listen", address, stderr=subprocess.DEVNULL)
    with grpc.insecure_channel(address) as channel:
        grpc.channel_ready_future(channel).result(90)
        request = pb.CreateRunRequest(team="office", goal="double 7", request_id="early")
        started = SupervisorServiceStub(channel).CreateRun.future(request)
        with pytest.raises(grpc.FutureTimeoutError):
            started.result(1)
        (project.folder / "desk.py.go").touch()
        started.result(90)
    assert "14" in project("watch", "early").stdout


def test_a_worker_that_cannot_start_gives_its_cause_in_one_line(project):
    (project.folder / "desk.py").write_text("import json\nimport no_such_library\n")
    (line,) = project("run", "office", "double 7", status=2).stderr.splitlines()
    assert "desk.py, line 2" in line and "no_such_library" in line
    assert project.services() == {}


def test_a_port_in_use_is_one_line(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        (line,) = project("up", "--listen", listen, status=2).stderr.splitlines()
    assert f"cannot listen on {listen}" in line
    assert project.services() == {}
