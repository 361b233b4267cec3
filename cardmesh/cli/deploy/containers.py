"""Services as containers on a Docker engine. Needs the `docker` extra."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound, NotFound
from docker.models.containers import Container
from docker.types import Mount

from cardmesh.cli.deploy import files
from cardmesh.cli.deploy.layout import (
    DATABASE_URL,
    MESH_PATH,
    PLAIN_TEXT,
    STOCK_IMAGE,
    USER_ID,
    Service,
)
from cardmesh.config import ConfigError
from cardmesh.deploy import probe
from cardmesh.errors import CardmeshError, clip

LABEL = "cardmesh.mesh"
_SECOND = 10**9
_HEALTH_SECONDS = 120
_POLL_SECONDS = 0.25
# Of the caller's environment, a container gets these and what its own mesh file names.
_PASSED_ON = ("CARDMESH_MODEL", "CARDMESH_LOG_", "OTEL_", "OPENAI_", "ANTHROPIC_")
_OF_OBJECT_STORES = ("AWS_", "AZURE_", "GOOGLE_")


@contextmanager
def engine() -> Iterator[docker.DockerClient]:
    """The engine that DOCKER_HOST names, or the local one. Its errors become CardmeshErrors."""
    try:
        client = docker.from_env()
    except DockerException as error:
        raise CardmeshError(
            f"no Docker engine answers ({clip(str(error), 200)}); start one, or set DOCKER_HOST",
            reason="UNAVAILABLE",
        ) from None
    try:
        yield client
    except DockerException as error:
        cause = getattr(error, "explanation", None) or error
        raise CardmeshError(f"the Docker engine refused: {clip(str(cause), 500)}") from None
    finally:
        client.close()


class Containers:
    """One mesh's containers. The caller holds the mesh's lock, so any found are left over."""

    def __init__(
        self,
        client: docker.DockerClient,
        services: list[Service],
        folder: Path,
        environment: Mapping[str, str],
        project: Path = Path(),
    ) -> None:
        """`folder` is for the mesh's own state, and `project` is where its file is."""
        self._project = project
        self._client = client
        self._services = services
        self._folder = folder / "containers"
        self._environment = environment
        self._name = f"cardmesh-{_identity(folder)}"
        self._labels = {LABEL: self._name}
        self.volume = f"{self._name}-data"
        """Holds the SQLite database. It is never removed, as the runs are in it."""
        self.made: dict[str, Container] = {}

    @contextmanager
    def created(self, listen: str) -> Iterator[None]:
        """The network and the containers exist during the block. `listen` is on this machine."""
        self._check_images()
        self._remove()
        with ExitStack() as stack:
            stack.callback(self._remove)
            self._client.networks.create(self._name, driver="bridge", labels=self._labels)
            for service in self._services:
                self.made[service.name] = self._create(service, listen)
            yield

    def start(self, show: Callable[[str], None]) -> str:
        """Returns the supervisor's address once all are healthy. Log lines go to `show`."""
        supervisor, *members = self._services
        # The supervisor goes last, as it takes up unfinished runs at once.
        for group in (members, [supervisor]):
            for service in group:
                container = self.made[service.name]
                container.start()
                threading.Thread(target=_follow, args=(container, show), daemon=True).start()
            for service in group:
                wait_until_healthy(service.name, self.made[service.name])
        ports = self.made[supervisor.name].attrs["NetworkSettings"]["Ports"]
        published = ports[f"{supervisor.port}/tcp"][0]
        host = published["HostIp"] or "0.0.0.0"
        return f"{f'[{host}]' if ':' in host else host}:{published['HostPort']}"

    def _check_images(self) -> None:
        for image in dict.fromkeys(service.image for service in self._services):
            try:
                self._client.images.get(image)
            except ImageNotFound:
                where = "cardmesh's checkout" if image == STOCK_IMAGE else "the project's folder"
                raise ConfigError(
                    f"the engine has no image {image}; run `docker build -t {image} .` in {where},"
                    " or name another with --image"
                ) from None

    def _create(self, service: Service, listen: str) -> Container:
        mounts = [self._mount(service, MESH_PATH, service.mesh_text.encode())]
        for name, source in service.certificates.items():
            try:
                content = (self._project / source).read_bytes()
            except OSError as error:
                key = f"workers.{service.worker}.grpc.tls"
                raise ConfigError(f"{key}: {source}: {error.strerror}") from None
            mounts.append(self._mount(service, f"{files.CERTIFICATES}/{name}", content))
        environment = self._environment_of(service)
        ports: dict[str, Any] = {}
        if service.kind == "supervisor":
            host, _, port = listen.rpartition(":")
            host = "127.0.0.1" if host == "localhost" else host.strip("[]")
            ports[f"{service.port}/tcp"] = (host, int(port) or None)
            if DATABASE_URL in service.variables and DATABASE_URL not in environment:
                environment[DATABASE_URL] = "sqlite:////data/runs.sqlite"
                mounts.append(Mount("/data", self.volume))
        endpoint = self._client.api.create_endpoint_config(aliases=[service.name])
        return self._client.containers.create(
            service.image,
            service.arguments,
            entrypoint=["cardmesh"],
            name=f"{self._name}-{service.name}",
            labels=self._labels,
            environment=environment,
            network=self._name,
            networking_config={self._name: endpoint},
            ports=ports,
            mounts=mounts,
            tmpfs={"/tmp": "mode=1777"},
            user=f"{USER_ID}:{USER_ID}",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            # Not "always": if this process is killed, they must not come back after a reboot.
            restart_policy={"Name": "on-failure"},
            healthcheck={
                "test": ["CMD", *probe.COMMAND],
                "interval": 3 * _SECOND,
                "timeout": 10 * _SECOND,
                "start_period": _HEALTH_SECONDS * _SECOND,
            },
        )

    def _mount(self, service: Service, target: str, content: bytes) -> Mount:
        self._folder.mkdir(exist_ok=True)
        file = self._folder / f"{service.name}.{PurePosixPath(target).name}"
        file.write_bytes(content)
        file.chmod(0o644)  # For the container's user. The folder above keeps others out.
        return Mount(target, str(file), type="bind", read_only=True)

    def _environment_of(self, service: Service) -> dict[str, str]:
        own = service.variables
        prefixes = _PASSED_ON + (_OF_OBJECT_STORES if service.mesh.get("artifacts") else ())
        passed = {
            name: value
            for name, value in self._environment.items()
            if name in own or name.startswith(prefixes)
        }
        return service.environment | {"CARDMESH_LOG_FORMAT": "text"} | passed | PLAIN_TEXT

    def _remove(self) -> None:
        ours: dict[str, Any] = {"label": f"{LABEL}={self._name}"}
        found = self._client.containers.list(all=True, filters=ours, ignore_removed=True)
        grace = max(service.grace_seconds for service in self._services)

        def remove(container: Container) -> None:
            with suppress(NotFound):
                try:
                    if container.status in ("running", "restarting"):
                        container.stop(timeout=grace)
                finally:
                    container.remove(force=True)

        # The supervisor goes first, or it would record its workers' exits as failed attempts.
        first = [each for each in found if each.name == f"{self._name}-supervisor"]
        with ThreadPoolExecutor() as threads:
            for group in (first, [each for each in found if each not in first]):
                list(threads.map(remove, group))
        for network in self._client.networks.list(filters=ours):
            network.remove()
        self.made.clear()


def wait_until_healthy(name: str, container: Container) -> None:
    give_up = time.monotonic() + _HEALTH_SECONDS
    while True:
        container.reload()
        if container.health == "healthy":
            return
        ended = container.status != "running" or container.attrs.get("RestartCount")
        if ended or time.monotonic() > give_up:
            fault = "stopped" if ended else f"was not healthy after {_HEALTH_SECONDS} s"
            last = container.logs(tail=1).decode(errors="replace").strip().removeprefix("error: ")
            raise CardmeshError(f"the container of {name} {fault}: {last or 'it logged nothing'}")
        time.sleep(_POLL_SECONDS)


def _follow(container: Container, show: Callable[[str], None]) -> None:
    """Shows its log until it is removed. The engine ends the stream at each restart."""
    since: float | None = None
    with suppress(DockerException, OSError):
        while True:
            rest = b""
            for chunk in container.logs(stream=True, follow=True, since=since):
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    show(line.decode(errors="replace"))
            since = time.time()
            time.sleep(1)


def _identity(folder: Path) -> str:
    """Tells this mesh from any other on the engine, even another user's of the same file."""
    file = folder / "containers.id"
    if not file.exists():
        file.write_text(secrets.token_hex(6))
    return file.read_text()
