"""Using a local mesh: the one that is running, or a temporary one.

A temporary mesh belongs to a keeper process (`cardmesh keep`) and not to the command that needed
it, so that the command can end while others, or detached runs, still use the mesh.
"""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from cardmesh.cli.local.children import CARDMESH, log_tail, open_log
from cardmesh.cli.local.folder import Folder, Host
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError

_POLL_SECONDS = 0.02
_STOP_SECONDS = 15


@contextmanager
def attached(mesh: MeshFile, *, drives: bool) -> Iterator[Host]:
    """The mesh's host, once it is ready. Unless `drives`, a supervisor that only reads will do."""
    attachment = _Attachment(mesh, drives)
    try:
        yield attachment.ready_host()
    finally:
        attachment.leave()


class _Attachment:
    def __init__(self, mesh: MeshFile, drives: bool) -> None:
        self._mesh = mesh
        self._drives = drives
        self._folder = Folder(mesh)
        self._log = self._folder.logs / "keeper.log"
        self._lease: BinaryIO | None = None
        self._keeper: subprocess.Popen[bytes] | None = None

    def ready_host(self) -> Host:
        while True:
            self._lease = self._lease or self._folder.join()
            if self._keeper and self._keeper.poll() is not None:
                raise CardmeshError(f"the mesh did not start{log_tail(self._log)}")
            with self._folder.mutex():
                if lock := self._folder.claim():
                    with lock:
                        self._start_keeper(lock)
                host = self._folder.announced()
            if self._drives and not host.drives:
                self.leave()  # A host that only reads ends with its last reader.
            elif host.ready and host.alive:
                return host
            time.sleep(_POLL_SECONDS)

    def leave(self) -> None:
        """If this was the last user of a temporary mesh, returns when its processes have ended."""
        lease, self._lease = self._lease, None
        if not lease or not (vacancy := self._folder.vacate(lease)):
            return
        with vacancy:
            host = self._folder.host()
            if not host or not host.temporary or self._folder.detached.exists():
                return
            with suppress(ProcessLookupError):
                os.kill(host.pid, signal.SIGTERM)
            give_up = time.monotonic() + _STOP_SECONDS
            while self._folder.host() and time.monotonic() < give_up:
                time.sleep(_POLL_SECONDS)
            if self._keeper:
                with suppress(subprocess.TimeoutExpired):
                    self._keeper.wait(1)

    def _start_keeper(self, lock: BinaryIO) -> None:
        arguments = ["keep", str(self._mesh.path), str(lock.fileno())]
        with open_log(self._log) as output:
            self._keeper = subprocess.Popen(
                [*CARDMESH, *arguments, "--drives" if self._drives else "--no-drives"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        self._folder.announce(Host(self._keeper.pid, temporary=True, drives=self._drives))
