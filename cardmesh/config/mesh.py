"""A mesh file as a running service sees it: always current, and with a folder for local state."""

import hashlib
import json
import logging
import os
from pathlib import Path

from cardmesh.config.loading import ConfigError, load_mesh
from cardmesh.config.settings import MeshSettings

log = logging.getLogger(__name__)

REPORTER = "(reporter)"
"""The reporter's key among the addresses. No worker can have this name."""


def home() -> Path:
    """Where local meshes keep their databases, spans and logs."""
    return Path(os.environ.get("CARDMESH_HOME") or Path.home() / ".cardmesh").expanduser().resolve()


class MeshFile:
    """Follows a mesh file as it is edited. A broken edit keeps the last good settings."""

    def __init__(self, path: Path) -> None:
        # Not resolved: Kubernetes updates a mounted file by pointing its link elsewhere.
        self.path = path.absolute()
        digest = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]
        self.folder = home() / "meshes" / digest
        """This mesh's own folder, so that two meshes never recover each other's runs."""
        self._stamp = _stamp(self.path)
        self._settings = load_mesh(path)
        self._started: dict[str, str] = {}
        self._started_stamp: tuple[int, ...] | None = None

    @property
    def settings(self) -> MeshSettings:
        if (stamp := _stamp(self.path)) != self._stamp:
            self._stamp = stamp
            try:
                self._settings = load_mesh(self.path)
            except ConfigError as error:
                log.warning("Keeping the last good configuration. %s", error)
        return self._settings

    @property
    def recent(self) -> MeshSettings:
        """The `settings` last given, with no look at the disk. For the many steps of a run.

        A supervisor looks for each call that it gets, and four times a second.
        """
        return self._settings

    @property
    def database_url(self) -> str:
        return self.settings.database or f"sqlite:///{self.folder / 'runs.sqlite'}"

    def address_of(self, service: str, settings: MeshSettings | None = None) -> str | None:
        """Where a worker or the REPORTER is: as the file says, or where it was started."""
        settings = settings or self.settings
        entry = settings.reporter if service == REPORTER else settings.workers.get(service)
        if entry is not None and entry.address:
            return entry.address
        return self._published().get(service) or None

    def is_starting(self, service: str) -> bool:
        """Whether the service has no address yet, but a process that should soon have one."""
        return self.address_of(service) is None and service in self._published()

    def _published(self) -> dict[str, str]:
        file = self.folder / "addresses.json"
        if (stamp := _stamp(file)) != self._started_stamp:
            self._started = json.loads(file.read_text()) if stamp else {}
            self._started_stamp = stamp
        return self._started

    def publish_addresses(self, addresses: dict[str, str]) -> None:
        """Tells the supervisor where the services started for it listen: "" if they soon will."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.write("addresses.json", addresses)

    def write(self, name: str, value: object) -> None:
        """Replaces a JSON file in `folder`, so that no reader sees half of it."""
        draft = self.folder / f"{name}.{os.getpid()}"
        draft.write_text(json.dumps(value))
        draft.replace(self.folder / name)


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
