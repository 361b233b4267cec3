"""The child's end of the socket that ties a service to the process that started it."""

import json
import os
import signal
import socket
import threading
import time
from contextlib import suppress

VARIABLE = "CARDMESH_LIFELINE"
_GRACE_SECONDS = 3


class ParentSocket:
    """Ends this process when its parent ends, however that happens. Idle if there is none."""

    def __init__(self) -> None:
        descriptor = os.environ.pop(VARIABLE, None)
        self._socket = socket.socket(fileno=int(descriptor)) if descriptor else None
        if self._socket:
            self._socket.set_inheritable(False)
            threading.Thread(target=_end_with, args=[self._socket], daemon=True).start()

    @property
    def has_parent(self) -> bool:
        return self._socket is not None

    def tell(self, **news: str) -> None:
        """Tells the parent the service's `address`, or its `error` and `reason`."""
        if self._socket:
            with suppress(OSError):
                self._socket.sendall(json.dumps(news).encode() + b"\n")


def _end_with(parent: socket.socket) -> None:
    with suppress(OSError):
        parent.recv(1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)
