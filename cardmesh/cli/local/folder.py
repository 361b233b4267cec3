"""A local mesh's folder: who hosts the mesh, and who is using it.

Three file locks keep commands in step, and the kernel frees them however a process ends:

- `host.lock` is held by the one process that runs the mesh. `host.json` describes that process.
- `users.lock` is shared by the commands that use the mesh. Whoever holds it alone may stop a
  temporary mesh, and newcomers wait until that is done.
- `gate.lock` is held for a moment around each test of the other two, since a test takes the lock.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import BinaryIO

from cardmesh.config import MeshFile

NOTE = "mesh.json"
SPANS_VARIABLE = "CARDMESH_SPANS"


@dataclass
class Host:
    pid: int = field(default_factory=os.getpid)
    temporary: bool = False
    """It ends when no command is using it."""
    drives: bool = True
    """False for a supervisor that was started only to read the records."""
    model: str = field(default_factory=lambda: os.environ.get("CARDMESH_MODEL", "").strip())
    ready: bool = False
    address: str = ""
    failures: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The reason and message of each service that did not start."""

    @property
    def alive(self) -> bool:
        try:
            os.kill(self.pid, 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass
        return True


class Folder:
    def __init__(self, mesh: MeshFile) -> None:
        self.path = mesh.folder
        self.logs = self.path / "logs"
        self.spans = self.path / "spans"
        self.detached = self.path / "detached"
        """Exists while a temporary mesh must stay for runs that no command is following."""
        self._mesh = mesh
        self.path.mkdir(parents=True, exist_ok=True, mode=0o700)

    @contextmanager
    def mutex(self) -> Iterator[None]:
        with self._open("gate.lock") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def claim(self) -> BinaryIO | None:
        """The host's lock, unless it is taken. Call it inside `mutex`, and `announce` there too."""
        if lock := self._alone("host.lock"):
            self.detached.unlink(missing_ok=True)
            url = self._mesh.database_url
            sqlite = url.removeprefix("sqlite:///") if url.startswith("sqlite:///") else ""
            self._mesh.write(NOTE, {"file": str(self._mesh.path.resolve()), "sqlite": sqlite})
        return lock

    def announce(self, host: Host) -> None:
        self._mesh.write("host.json", asdict(host))

    def announced(self) -> Host:
        return Host(**json.loads((self.path / "host.json").read_text()))

    def host(self) -> Host | None:
        """Who runs the mesh now."""
        with self.mutex():
            if lock := self._alone("host.lock"):
                lock.close()
                return None
            return self.announced()

    def join(self) -> BinaryIO:
        """Keeps a temporary mesh running until the returned file is closed."""
        lease = self._open("users.lock")
        fcntl.flock(lease, fcntl.LOCK_SH)
        return lease

    def vacate(self, lease: BinaryIO | None = None) -> BinaryIO | None:
        """Gives up `lease`. If no command is left, returns a lock that keeps new ones waiting."""
        with self.mutex():
            if lease:
                lease.close()
            return self._alone("users.lock")

    def keep_spans(self) -> None:
        """Has this process and its children keep their spans here, unless a collector is set."""
        os.environ.setdefault(SPANS_VARIABLE, str(self.spans))

    def _alone(self, name: str) -> BinaryIO | None:
        file = self._open(name)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def _open(self, name: str) -> BinaryIO:
        return (self.path / name).open("ab")
