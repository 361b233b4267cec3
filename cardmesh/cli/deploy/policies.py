"""Who may call whom, as network policies. Whatever no rule allows is denied."""

import re
from typing import Any

from cardmesh.cli.deploy.layout import METRICS_PORT, PORTS, UNUSED, Kind, Service, texts
from cardmesh.config.loading import VARIABLE

Object = dict[str, Any]

MESH = {"app.kubernetes.io/part-of": "cardmesh"}
_CLIENT = {"cardmesh/client": "true"}
"""Lets a pod in the mesh's namespace, or every pod in another, call the supervisor."""
_SCRAPER = {"cardmesh/scraper": "true"}
"""Likewise, for reading metrics."""

_OTLP_PORTS = (4317, 4318)
_OLLAMA_PORT = 11434
_HTTPS_PORT = 443
_POSTGRES_PORT = 5432
_SCHEME_PORTS = {"http": 80, "postgres": _POSTGRES_PORT, "postgresql": _POSTGRES_PORT}
_URL_KEYS = (("webhooks", "url"), ("mcp", "url"), ("a2a", "url"))
_LINK_LOCAL = "169.254.0.0/16"
_PRIVATE = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"]
_IN_CLUSTER: Object = {"namespaceSelector": {}}


def labels_of(service: Service) -> dict[str, str]:
    return {"app.kubernetes.io/name": service.name} | _of_kind(service.kind)


def shared() -> Object:
    """For every service: DNS, telemetry, and a model that only the environment names."""
    dns = {
        "to": [
            {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}
        ],
        "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}],
    }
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


def of_service(service: Service, peers: list[Service]) -> Object:
    members: tuple[Kind, ...] = ("reporter", "worker")
    if service.kind == "supervisor":
        callers = [*map(_pods, members), *_labelled(_CLIENT)]
        egress = [_rule("to", [_pods(kind)], PORTS[kind]) for kind in members]
    else:
        callers = [_pods("supervisor")]
        # Back to the supervisor's storage, for files, large results and state.
        egress = [_rule("to", callers, PORTS["supervisor"])]
    if ports := _outside_ports(service, peers):
        egress.append(_rule("to", [_IN_CLUSTER, _anywhere_but(_LINK_LOCAL)], *ports))
    ingress = [_rule("from", callers, service.port)]
    return _policy(service.name, labels_of(service), ingress=ingress, egress=egress)


def _outside_ports(service: Service, peers: list[Service]) -> list[int]:
    """The ports of the servers that its mesh file names. A policy cannot name a host."""
    ports = set()
    within = {UNUSED, *(peer.address for peer in peers)}
    for where, text in texts(service.mesh):
        if where == ("database",):
            ports.add(_port(text, _POSTGRES_PORT))
        elif where[-1] == "base_url" or where[-2:] in _URL_KEYS:
            ports.add(_port(text, _HTTPS_PORT))
        elif where[-1] == "address" and where[0] != "teams" and text not in within:
            ports.add(_port(text, PORTS["worker"]))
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
