"""Who may call whom, as network policies. Whatever no rule allows is denied."""

import re
from typing import Any

from cardmesh.cli.deploy.layout import METRICS_PORT, PORTS, UNUSED, Kind, Service, texts
from cardmesh.config.adapters import AdapterKeys
from cardmesh.config.loading import VARIABLE

Object = dict[str, Any]

MESH = {"app.kubernetes.io/part-of": "cardmesh"}
_CLIENT = {"cardmesh/client": "true"}
"""Lets a pod in the mesh's namespace, or every pod in another, call the supervisor and gateway."""
_SCRAPER = {"cardmesh/scraper": "true"}
"""Likewise, for reading metrics."""

_OTLP_PORTS = (4317, 4318)
_OLLAMA_PORT = 11434
_HTTPS_PORT = 443
_POSTGRES_PORT = 5432
_SCHEME_PORTS = {"http": 80, "postgres": _POSTGRES_PORT, "postgresql": _POSTGRES_PORT}
_LINK_LOCAL = "169.254.0.0/16"
_PRIVATE = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"]
_IN_CLUSTER: Object = {"namespaceSelector": {}}


def labels_of(service: Service) -> dict[str, str]:
    return {"app.kubernetes.io/name": service.name} | _of_kind(service.kind)


def shared() -> Object:
    """For every service: DNS, telemetry, and a model that only the environment names."""
    # To any host: a node-local cache is not a pod, and its address differs between clusters.
    dns = {"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}
    return _policy(
        "cardmesh.shared",
        MESH,
        ingress=[_rule("from", _labelled(_SCRAPER), METRICS_PORT)],
        egress=[
            dns,
            _rule("to", [_IN_CLUSTER], *_OTLP_PORTS, _OLLAMA_PORT),
            _rule("to", [_anywhere_but(*_PRIVATE, _LINK_LOCAL)], _HTTPS_PORT),
        ],
    )


def from_outside(gateway: Service) -> Object:
    """Lets an ingress call the gateway. It may be a pod, a node or a cloud's load balancer."""
    anyone = {"ports": [{"port": gateway.port}]}
    return _policy(f"{gateway.name}.ingress", labels_of(gateway), ingress=[anyone])


def of_service(service: Service, peers: list[Service]) -> Object:
    members: tuple[Kind, ...] = ("reporter", "worker")
    if service.kind == "supervisor":
        callers = [*map(_pods, members), _pods("gateway"), *_labelled(_CLIENT)]
        egress = [_rule("to", [_pods(kind)], PORTS[kind]) for kind in members]
    else:
        callers = _labelled(_CLIENT) if service.kind == "gateway" else [_pods("supervisor")]
        # Workers and the reporter call its storage, for files, large results and state.
        egress = [_rule("to", [_pods("supervisor")], PORTS["supervisor"])]
    if ports := _outside_ports(service, peers):
        egress.append(_rule("to", [_IN_CLUSTER, _anywhere_but(_LINK_LOCAL)], *ports))
    ingress = [_rule("from", callers, service.port)]
    return _policy(service.name, labels_of(service), ingress=ingress, egress=egress)


def _outside_ports(service: Service, peers: list[Service]) -> list[int]:
    """The ports of the servers that its mesh file names. A policy cannot name a host."""
    ports = set()
    within = {UNUSED, *(peer.address for peer in peers)}
    for where, text in texts(service.mesh):
        match where:
            case ["database"]:
                ports.add(_port(text, _POSTGRES_PORT))
            case ["workers", _, "address"] | ["reporter", "address"] if text not in within:
                ports.add(_port(text, PORTS["worker"]))
            case ["workers", _, adapter, "url" | "address"] if adapter in AdapterKeys.model_fields:
                ports.add(_port(text, _HTTPS_PORT))
            case ["workers", _, "openapi", "spec"] if "://" in text:
                ports.add(_port(text, _HTTPS_PORT))
            case (
                ["artifacts"]
                | ["supervisor", "webhooks", "url"]
                | ["supervisor", "oidc", "issuer"]
                | ["models" | "embeddings" | "workers", *_, "base_url"]
                | ["teams", _, "models", *_, "base_url"]
            ):
                ports.add(_port(text, _HTTPS_PORT))
    return sorted(ports)


def _port(address: str, usual: int) -> int:
    address = VARIABLE.sub(lambda match: match[3] or "", address)
    scheme, _, rest = address.rpartition("://")
    host = re.split(r"[/?]", rest.lstrip("/"))[0].rpartition("@")[2]
    if given := re.search(r":(\d+)$", host):
        return int(given[1])
    return _SCHEME_PORTS.get(scheme, usual)


def _policy(name: str, pods: dict[str, str], **rules: list[Object]) -> Object:
    spec = {"podSelector": {"matchLabels": pods}, "policyTypes": ["Ingress", "Egress"], **rules}
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": name, "labels": pods},
        "spec": spec,
    }


def _rule(direction: str, peers: list[Object], *ports: int) -> Object:
    return {direction: peers, "ports": [{"port": port} for port in ports]}


def _of_kind(kind: Kind) -> dict[str, str]:
    return {"app.kubernetes.io/component": kind} | MESH


def _pods(kind: Kind) -> Object:
    return {"podSelector": {"matchLabels": _of_kind(kind)}}


def _labelled(labels: dict[str, str]) -> list[Object]:
    return [{key: {"matchLabels": labels}} for key in ("podSelector", "namespaceSelector")]


def _anywhere_but(*ranges: str) -> Object:
    return {"ipBlock": {"cidr": "0.0.0.0/0", "except": list(ranges)}}
