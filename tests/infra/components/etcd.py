"""One etcd member. It has no gRPC reflection, and serves its API as JSON on the same port."""

import signal
from contextlib import contextmanager

from .process import HOST, ServerProcess, answers, free_ports
from .programs import program


@contextmanager
def serve_etcd(folder):
    """Yield the process, with its `address`. Its data and log go in `folder`."""
    address, peer = (f"{HOST}:{port}" for port in free_ports(2))
    with ServerProcess(
        [
            program("etcd"),
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls=http://{address}",
            f"--advertise-client-urls=http://{address}",
            f"--listen-peer-urls=http://{peer}",
            f"--initial-advertise-peer-urls=http://{peer}",
            f"--initial-cluster=default=http://{peer}",
        ],
        ready=lambda: answers(f"http://{address}/health"),
        log=folder / "etcd.log",
        cwd=folder,
        stop_signal=signal.SIGKILL,
    ) as server:
        server.address = address
        yield server
