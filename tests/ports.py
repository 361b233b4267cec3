"""Ports for servers that are started later, or started again.

They lie below the range from which the system picks, so no outgoing connection can take one in the
meantime. Each test process has a block of its own.
"""

import os
import socket
from itertools import cycle

_BLOCK = 1000
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw") or os.getpid())
_FIRST = 12000 + _WORKER % 20 * _BLOCK
_ports = cycle(range(_FIRST, _FIRST + _BLOCK))


def free_port():
    for _ in range(_BLOCK):
        port = next(_ports)
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port
    raise RuntimeError(f"no port is free from {_FIRST} to {_FIRST + _BLOCK}")
