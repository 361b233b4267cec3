"""What is measured on a process from its start. Each function takes one sample."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.peers import processes
from benchmarks.peers.caller import WrongResult
from benchmarks.peers.stage import ROOT, accepts, worker_command
from benchmarks.peers.table import Sample
from cardmesh import v1 as pb
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub
from tests.infra.components.process import HOST, free_ports

_POLL_SECONDS = 0.005
_GIVE_UP_SECONDS = 120


def worker() -> Sample:
    (port,) = free_ports(1)
    address = f"{HOST}:{port}"
    command = [*worker_command("first"), "--listen", address]
    env = processes.environment({})
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            # A channel that found the port closed would back off for longer than the wait.
            while not (accepts(port) and _is_serving(address)):
                if process.poll() is not None or time.perf_counter() - started > _GIVE_UP_SECONDS:
                    process.kill()
                    raise WrongResult(f"the worker did not start:\n{process.stderr.read()}")
                time.sleep(_POLL_SECONDS)
            seconds = time.perf_counter() - started
            _do_a_task(address)
            return {"s until ready": seconds, "MB": processes.megabytes(process.pid)}
        finally:
            process.kill()


def commands() -> Sample:
    return {"s for --help": _seconds_for("--help"), "s for demo": _seconds_for("demo")}


def _is_serving(address: str) -> bool:
    with grpc.insecure_channel(address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        reply = check(health_pb2.HealthCheckRequest(), timeout=_GIVE_UP_SECONDS)
    return reply.status == reply.SERVING


def _do_a_task(address: str) -> None:
    card = pb.TaskCard(skill="step", input_json='{"count": 0, "seconds": 0}')
    with grpc.insecure_channel(address) as channel:
        *_, last = WorkerServiceStub(channel).Execute(pb.ExecuteRequest(card=card))
    if last.result.status != pb.RESULT_STATUS_SUCCEEDED:
        raise WrongResult(f"the worker gave:\n{last.result}")


def _seconds_for(argument: str) -> float:
    command = [Path(sys.executable).with_name("cardmesh"), argument]
    with tempfile.TemporaryDirectory() as folder:
        env = processes.environment({"CARDMESH_HOME": Path(folder) / "home"})
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
    if done.returncode:
        raise WrongResult(f"`cardmesh {argument}` failed:\n{done.stderr}")
    return seconds


STARTUPS = {"worker": worker, "commands": commands}
