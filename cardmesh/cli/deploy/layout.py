"""A mesh file cut into services, each with a mesh file that holds only what it needs.

Every service finds its own file at /app/mesh.yaml, where an image has the project's folder. So
`module:` paths and prompt files mean in a container what they mean on the author's machine.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml

from cardmesh.cli.deploy import files
from cardmesh.config import ConfigError, suggest
from cardmesh.config.adapters import AdapterKeys
from cardmesh.config.loading import VARIABLE, mesh_as_written
from cardmesh.transport.rpc import DRAIN_SECONDS, HEALTH_LISTEN

Kind = Literal["supervisor", "reporter", "worker", "gateway"]

PORTS: dict[Kind, int] = {"supervisor": 7400, "worker": 7401, "reporter": 7402, "gateway": 7480}
HEALTH_PORT = 7409
METRICS_PORT = 9464
USER_ID = 10001
STOCK_IMAGE = "cardmesh:dev"
MESH_PATH = "/app/mesh.yaml"
DATABASE_URL = "CARDMESH_DATABASE_URL"
_REQUIRE_KEYS = "CARDMESH_REQUIRE_KEYS"
PLAIN_TEXT = {"CARDMESH_INSECURE": "1", _REQUIRE_KEYS: "false"}
"""The environment of a mesh that leaves it to the network to keep others out."""
NAMESPACE = "CARDMESH_NAMESPACE"
_PUBLIC_HOST = "CARDMESH_INGRESS_HOST"
_NO_SECRETS = (_REQUIRE_KEYS, NAMESPACE, _PUBLIC_HOST)
UNUSED = "unused"
"""A worker's address in the file of a service that calls none, as every file must list one."""

_EXIT_SECONDS = 10
_RESERVED = {
    "supervisor",
    "reporter",
    "postgres",
    "jaeger",
    "prometheus",
    "grafana",
    "kubernetes",
    "kustomization",
}
_ROLES: dict[Kind, tuple[str, ...]] = {
    "supervisor": ("default", "planner", "router"),
    "reporter": ("default", "reporter"),
    "worker": ("default", "worker"),
}


@dataclass(frozen=True)
class Service:
    name: str
    """Also its host name."""
    kind: Kind
    image: str
    mesh: dict[str, Any]
    worker: str = ""
    """A worker's name in the mesh file."""
    certificates: dict[str, str] = field(default_factory=dict)
    """What to mount in files.CERTIFICATES: each name there, and the mesh file's own path for it."""
    drain_seconds: int = DRAIN_SECONDS

    @property
    def port(self) -> int:
        return PORTS[self.kind]

    @property
    def address(self) -> str:
        return _address(self.name, self.kind)

    @property
    def arguments(self) -> list[str]:
        """What follows `cardmesh`."""
        own = {
            "supervisor": ["--alone"],
            "reporter": [],
            "worker": [self.worker],
            "gateway": [f"--address={_address('supervisor', 'supervisor')}"],
        }[self.kind]
        return [self.kind, *own, f"--mesh={MESH_PATH}", f"--listen=0.0.0.0:{self.port}"]

    @property
    def environment(self) -> dict[str, str]:
        health = {} if self.kind == "gateway" else {HEALTH_LISTEN: f"0.0.0.0:{HEALTH_PORT}"}
        return health | {
            "CARDMESH_METRICS_LISTEN": f"0.0.0.0:{METRICS_PORT}",
            "CARDMESH_DRAIN_SECONDS": str(self.drain_seconds),
            "CARDMESH_LOG_FORMAT": "json",
        }

    @property
    def grace_seconds(self) -> int:
        """From SIGTERM to SIGKILL. After its tasks, a supervisor still has calls to finish."""
        calls = DRAIN_SECONDS if self.kind == "supervisor" else 0
        return self.drain_seconds + calls + _EXIT_SECONDS

    @property
    def variables(self) -> dict[str, bool]:
        """The `${VARIABLES}` of its mesh file, and whether each must be set."""
        found: dict[str, bool] = {}
        for _, text in texts(self.mesh):
            for match in VARIABLE.finditer(text):
                escaped, name, default = match.groups()
                if not escaped and name not in _NO_SECRETS:
                    found[name] = found.get(name, False) or default is None
        return found

    @property
    def mesh_text(self) -> str:
        return to_yaml([self.mesh])


def services_of(
    file: Path, image: str = "", worker_images: Mapping[str, str] | None = None
) -> list[Service]:
    """The supervisor, then the reporter and each worker unless it has an address elsewhere."""
    written = mesh_as_written(file)
    image, worker_images = image or _default_image(file), worker_images or {}
    workers = {str(name): worker for name, worker in written["workers"].items()}
    hosts = _host_names(name for name, worker in workers.items() if _is_started_here(worker))
    if unknown := sorted(worker_images.keys() - hosts.keys()):
        raise ConfigError(f"{file} starts no worker {unknown[0]!r}; {suggest(unknown[0], hosts)}")
    files.check_in_folder(file, files.in_image(written, hosts.keys() - worker_images.keys()))
    written["teams"] = files.with_plans(file, written["teams"])
    if with_defaults(written.get("artifacts") or "").startswith(("file:", "memory:")):
        raise ConfigError(
            f"{file}: artifacts: a container's own files go with it; name a bucket, or remove the"
            " key to keep files in the database"
        )

    addresses = {}
    for name, worker in workers.items():
        if worker.get("team"):  # The supervisor runs it.
            addresses[name] = worker
            continue
        address = _address(hosts[name], "worker") if name in hosts else worker["address"]
        if is_loopback(address):
            raise ConfigError(
                f"{file}: workers.{name}.address: a container cannot reach {address};"
                " give an address on the network, or a `module`"
            )
        addresses[name] = {"address": address}
    reporter = written.get("reporter", {}).get("address")
    if starts_reporter := not reporter or is_loopback(reporter):
        reporter = _address("reporter", "reporter")

    services = [Service("supervisor", "supervisor", image, _central(written, addresses, reporter))]
    if starts_reporter:
        listed = {name: {"address": UNUSED} for name in list(workers)[:1]}
        services.append(
            Service("reporter", "reporter", image, _member(written, "reporter", listed))
        )
    for name, host in hosts.items():
        entry = {key: value for key, value in workers[name].items() if key != "address"}
        entry, certificates = files.with_mounted_certificates(entry)
        mesh, own_image = _member(written, "worker", {name: entry}), worker_images.get(name, image)
        services.append(Service(host, "worker", own_image, mesh, name, certificates))
    return services


def gateway_of(file: Path, services: list[Service], public_host: str = "") -> Service:
    """The gateway in front of `services`. It answers to its names in a cluster, and one outside."""
    supervisor, name = services[0], "gateway"
    while name in (service.name for service in services):
        name += "-http"
    own = {k: v for k, v in (mesh_as_written(file).get("gateway") or {}).items() if k != "listen"}
    qualified = f"{name}.${{{NAMESPACE}:-default}}"
    own["hosts"] = [
        *own.get("hosts", ()),
        public_host or f"${{{_PUBLIC_HOST}:-localhost}}",
        name,
        *(qualified + domain for domain in ("", ".svc", ".svc.cluster.local")),
    ]
    if public_host:
        own.setdefault("url", f"https://{public_host}")
    mesh = {
        "gateway": own,
        "supervisor": _only(supervisor.mesh["supervisor"], ["require_keys", "oidc"]),
        "workers": {UNUSED: {"address": UNUSED}},
        "teams": {UNUSED: {}},
    }
    return Service(name, "gateway", supervisor.image, mesh)


def _default_image(file: Path) -> str:
    """A project with a Dockerfile is named for its folder. Any other runs on the stock image."""
    folder = file.resolve().parent
    return (
        f"{_label(folder.name) or 'mesh'}:dev" if (folder / "Dockerfile").exists() else STOCK_IMAGE
    )


def is_loopback(address: str) -> bool:
    """Whether a URL or a gRPC target names the machine that it is used on."""
    host = r"(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])"
    return bool(re.search(rf"(^|[/@]|^ipv[46]:){host}([:/]|$)|^unix:", address))


def with_defaults(text: str) -> str:
    """`text` as it is if no variable is set. One with no default stays as written."""
    return VARIABLE.sub(lambda found: found[0] if found[1] or found[3] is None else found[3], text)


def texts(value: Any, where: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every value in a mesh file as text, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from texts(item, (*where, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from texts(item, where)
    elif value is not None:
        yield where, str(value)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Go's YAML takes more words for booleans and numbers than Python's does.
        is_ambiguous = re.fullmatch(r"[yYnN]|\d+[eE]\d+|0o\d+", data)
        style = "|" if "\n" in data else "'" if is_ambiguous else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def to_yaml(documents: Iterable[Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=96)


def _central(written: dict[str, Any], addresses: dict[str, Any], reporter: str) -> dict[str, Any]:
    """The supervisor's file: of each worker only its address, and all that is no other's own."""
    own = {key: value for key, value in written.get("supervisor", {}).items() if key != "listen"}
    if not own.get("advertise") or is_loopback(own["advertise"]):
        own["advertise"] = _address("supervisor", "supervisor")
    own["require_keys"] = own.get("require_keys") or f"${{{_REQUIRE_KEYS}:-true}}"
    database = written.get("database")
    if not database or database.startswith("sqlite:"):
        database = f"${{{DATABASE_URL}}}"
    teams = {
        name: {key: value for key, value in team.items() if key != "models"}
        | _models(team, "supervisor")
        for name, team in written["teams"].items()
    }
    rest = {key: value for key, value in written.items() if key not in ("gateway", "models")}
    central = {
        "database": database,
        "supervisor": own,
        "reporter": {"address": reporter},
        **_models(written, "supervisor"),
        "workers": addresses,
        "teams": teams,
    }
    return central | {key: value for key, value in rest.items() if key not in central}


def _member(written: dict[str, Any], kind: Kind, workers: dict[str, Any]) -> dict[str, Any]:
    """A worker's or the reporter's file: its models and its prompt, in the teams that it serves."""
    teams: dict[str, Any] = {}
    for name, team in written["teams"].items():
        teams[name] = {}
        if kind == "reporter":
            teams[name] = _models(team, kind)
        elif workers.keys() <= set(map(str, team.get("workers") or workers)):
            prompts = _only(team.get("prompts", {}), ["worker"])
            teams[name] = _models(team, kind) | ({"prompts": prompts} if prompts else {})
    return {**_models(written, kind), "workers": workers, "teams": teams}


def _models(section: dict[str, Any], kind: Kind) -> dict[str, Any]:
    models = _only(section.get("models", {}), _ROLES[kind])
    return {"models": models} if models else {}


def _only(section: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: section[key] for key in keys if key in section}


def _is_started_here(worker: dict[str, Any]) -> bool:
    has_source = any(worker.get(key) for key in ("module", *AdapterKeys.model_fields))
    return has_source and is_loopback(worker.get("address") or "localhost")


def _address(host: str, kind: Kind) -> str:
    return f"dns:///{host}:{PORTS[kind]}"


def _label(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _host_names(workers: Iterable[str]) -> dict[str, str]:
    """A DNS label for each. A name that is unfit or taken gets a digest of itself."""
    hosts: dict[str, str] = {}
    for name in workers:
        host = _label(name)
        is_fit = name.isascii() and re.fullmatch(r"[a-z].{0,49}", host)
        if not is_fit or host in _RESERVED or host in hosts.values():
            host = _label(f"worker-{host[:30]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}")
        hosts[name] = host
    return hosts
