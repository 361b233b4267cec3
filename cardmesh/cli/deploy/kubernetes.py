"""Services as Kubernetes objects."""

import hashlib
from typing import Any

from cardmesh.cli.deploy import files, policies
from cardmesh.cli.deploy.layout import (
    HEALTH_PORT,
    MESH_PATH,
    METRICS_PORT,
    NAMESPACE,
    PLAIN_TEXT,
    USER_ID,
    Kind,
    Service,
    to_yaml,
)
from cardmesh.cli.deploy.policies import Object, labels_of
from cardmesh.transport.rpc import CONNECTION_AGE_SECONDS

SECRET = "cardmesh"
"""Has a key for each variable of the mesh file. A pod is given only those that it uses."""
_MODEL_SECRET = "cardmesh-model"
"""Optional, and given whole to all but the gateway: variables that a provider reads by itself."""
ARTIFACTS_SECRET = "cardmesh-artifacts"
"""Likewise for the object store, and given to the supervisor."""
INGRESS_SECRET = "cardmesh-ingress"
_SETTINGS = "cardmesh-settings"

_TLS_FOLDER = "/etc/cardmesh/tls"
_MUTUAL_TLS = {
    "CARDMESH_TLS_CA": f"{_TLS_FOLDER}/ca.crt",
    "CARDMESH_TLS_CERT": f"{_TLS_FOLDER}/tls.crt",
    "CARDMESH_TLS_KEY": f"{_TLS_FOLDER}/tls.key",
}
_DNS_CACHE_SECONDS = 30
DISCOVERY_SECONDS = _DNS_CACHE_SECONDS + CONNECTION_AGE_SECONDS + 5
"""The longest that a caller takes to find a new pod. It asks a cache, and only to reconnect."""
# What is streamed must pass at once, may be quiet for long, and may be a large file.
_STREAMING = {
    "nginx.ingress.kubernetes.io/proxy-buffering": "off",
    "nginx.ingress.kubernetes.io/proxy-request-buffering": "off",
    "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600",
    "nginx.ingress.kubernetes.io/proxy-body-size": "0",
}
# CPU request, memory request, memory limit. docs/deployment.md has the measurements.
_RESOURCES: dict[Kind, tuple[str, str, str]] = {
    "supervisor": ("500m", "256Mi", "1Gi"),
    "reporter": ("100m", "192Mi", "512Mi"),
    "worker": ("100m", "192Mi", "512Mi"),
    "gateway": ("100m", "192Mi", "512Mi"),
}
# Three supervisors fit within PostgreSQL's default of 100 connections.
_MAX_REPLICAS: dict[Kind, int] = {"supervisor": 3, "reporter": 6, "worker": 10, "gateway": 6}
HEADER = "# Written by `cardmesh k8s`. Change it with an overlay, or write it again.\n"


def manifests(services: list[Service], *, insecure: bool = False, host: str = "") -> str:
    """One stream for `kubectl apply`. With a `host`, an Ingress leads to the gateway."""
    settings = _object("v1", "ConfigMap", _SETTINGS, policies.MESH, data=_settings(insecure))
    objects = [settings, policies.shared()]
    for service in services:
        objects += _objects(service, services, host)
    return to_yaml(objects)


def kustomize_base(
    services: list[Service], *, insecure: bool = False, host: str = ""
) -> dict[str, str]:
    """The same objects, as the files of a kustomize base."""
    base = {f"{service.name}.yaml": _objects(service, services, host) for service in services}
    # No host name has an underscore, so no service's file has this name.
    base["shared_policy.yaml"] = [policies.shared()]
    literals = [f"{name}={value}" for name, value in _settings(insecure).items()]
    kustomization = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": list(base),
        "configMapGenerator": [{"name": _SETTINGS, "literals": literals}],
    }
    base["kustomization.yaml"] = [kustomization]
    return {name: HEADER + to_yaml(objects) for name, objects in base.items()}


def ingress(gateway: Service, host: str) -> list[Object]:
    backend = {"service": {"name": gateway.name, "port": {"name": "http"}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    spec = {
        "tls": [{"hosts": [host], "secretName": INGRESS_SECRET}],
        "rules": [{"host": host, "http": {"paths": paths}}],
    }
    route = _object("networking.k8s.io/v1", "Ingress", gateway.name, labels_of(gateway), spec=spec)
    route["metadata"]["annotations"] = _STREAMING
    return [route, policies.from_outside(gateway)]


def certificates_secret(service: Service) -> str:
    """Holds the files that a `grpc` worker's `tls` names."""
    return f"{service.name}-grpc"


def _settings(insecure: bool) -> dict[str, str]:
    return PLAIN_TEXT if insecure else _MUTUAL_TLS


def _objects(service: Service, peers: list[Service], host: str) -> list[Object]:
    name, labels = service.name, labels_of(service)
    budget = {
        "maxUnavailable": 1,
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
        "selector": {"matchLabels": labels},
    }
    return [
        _object("v1", "ConfigMap", f"{name}-mesh", labels, data={"mesh.yaml": service.mesh_text}),
        _object("v1", "Service", name, labels, spec=_service(service)),
        _object("apps/v1", "Deployment", name, labels, spec=_deployment(service)),
        _object("autoscaling/v2", "HorizontalPodAutoscaler", name, labels, spec=_scaling(service)),
        _object("policy/v1", "PodDisruptionBudget", name, labels, spec=budget),
        policies.of_service(service, peers),
        *(ingress(service, host) if host and service.kind == "gateway" else ()),
    ]


def _object(version: str, kind: str, name: str, labels: dict[str, str], **body: Any) -> Object:
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def _service(service: Service) -> Object:
    protocol = _protocol(service)
    ports = [
        {"name": protocol, "port": service.port, "appProtocol": protocol},
        {"name": "metrics", "port": METRICS_PORT},
    ]
    spec = {"selector": labels_of(service), "ports": ports}
    if service.kind == "gateway":
        return spec
    # Callers balance over the addresses in DNS and check each one's health themselves. A draining
    # supervisor must stay listed, as the tasks that it waits for still call its storage.
    return {"clusterIP": "None", "publishNotReadyAddresses": True} | spec


def _protocol(service: Service) -> str:
    return "http" if service.kind == "gateway" else "grpc"


def _deployment(service: Service) -> Object:
    selector = {"matchLabels": labels_of(service)}
    annotations = {
        # A file mounted by subPath is never updated, so a change must replace the pods.
        "cardmesh/mesh-digest": "sha256:" + hashlib.sha256(service.mesh_text.encode()).hexdigest(),
        "prometheus.io/scrape": "true",
        "prometheus.io/port": str(METRICS_PORT),
    }
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": DISCOVERY_SECONDS + service.grace_seconds,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER_ID,
            "runAsGroup": USER_ID,
            "fsGroup": USER_ID,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "topologySpreadConstraints": [
            {
                "maxSkew": 1,
                "topologyKey": "kubernetes.io/hostname",
                "whenUnsatisfiable": "ScheduleAnyway",
                "labelSelector": selector,
            }
        ],
        "containers": [_container(service)],
        "volumes": _volumes(service),
    }
    # No `replicas`: each apply would undo the autoscaler's choice.
    return {
        "selector": selector,
        # An update goes on only once callers have found the new pod, and it has lasted.
        "minReadySeconds": DISCOVERY_SECONDS,
        "strategy": {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "template": {
            "metadata": {"labels": labels_of(service), "annotations": annotations},
            "spec": pod,
        },
    }


def _volumes(service: Service) -> list[Object]:
    tls: Object = {"secretName": f"{service.name}-tls", "optional": True}
    if service.kind == "gateway":  # It is a caller like any other, with no certificate of its own.
        tls |= {"secretName": "supervisor-tls", "items": [{"key": "ca.crt", "path": "ca.crt"}]}
    volumes: list[Object] = [
        {"name": "mesh", "configMap": {"name": f"{service.name}-mesh"}},
        {"name": "tls", "secret": tls},
        {"name": "tmp", "emptyDir": {"sizeLimit": "2Gi"}},
    ]
    if service.certificates:
        volumes.append({"name": "grpc", "secret": {"secretName": certificates_secret(service)}})
    return volumes


def _environment(service: Service) -> Object:
    env: list[Object] = [{"name": k, "value": v} for k, v in service.environment.items()]
    for name, required in service.variables.items():
        key = {"name": SECRET, "key": name, "optional": not required}
        env.append({"name": name, "valueFrom": {"secretKeyRef": key}})
    secrets = (
        [_MODEL_SECRET, ARTIFACTS_SECRET] if service.mesh.get("artifacts") else [_MODEL_SECRET]
    )
    if service.kind == "gateway":
        namespace = {"fieldRef": {"fieldPath": "metadata.namespace"}}
        env.append({"name": NAMESPACE, "valueFrom": namespace})
        secrets = []
    whole = [{"secretRef": {"name": name, "optional": True}} for name in secrets]
    return {"env": env, "envFrom": [{"configMapRef": {"name": _SETTINGS}}, *whole]}


def _container(service: Service) -> Object:
    cpu, memory, memory_limit = _RESOURCES[service.kind]
    ports = {_protocol(service): service.port, "metrics": METRICS_PORT}
    probe: Object = {"timeoutSeconds": 5}
    if service.kind == "gateway":
        probe["httpGet"] = {"path": "/healthz", "port": service.port}
    else:
        probe["grpc"], ports["health"] = {"port": HEALTH_PORT}, HEALTH_PORT
    mounts = [
        {"name": "mesh", "mountPath": MESH_PATH, "subPath": "mesh.yaml", "readOnly": True},
        {"name": "tls", "mountPath": _TLS_FOLDER, "readOnly": True},
        {"name": "tmp", "mountPath": "/tmp"},
    ]
    if service.certificates:
        mounts.append({"name": "grpc", "mountPath": files.CERTIFICATES, "readOnly": True})
    return {
        "name": service.kind,
        "image": service.image,
        "command": ["cardmesh"],
        "args": service.arguments,
        **_environment(service),
        "ports": [{"name": name, "containerPort": port} for name, port in ports.items()],
        # An eviction does not wait for minReadySeconds, so the old pod itself serves that long.
        "lifecycle": {"preStop": {"exec": {"command": ["sleep", str(DISCOVERY_SECONDS)]}}},
        "startupProbe": probe | {"periodSeconds": 2, "failureThreshold": 60},
        "readinessProbe": probe | {"periodSeconds": 5},
        "livenessProbe": probe | {"periodSeconds": 10, "failureThreshold": 6},
        "resources": {
            "requests": {"cpu": cpu, "memory": memory},
            "limits": {"memory": memory_limit},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": mounts,
    }


def _scaling(service: Service) -> Object:
    target = {"type": "Utilization", "averageUtilization": 80}
    return {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": service.name},
        "minReplicas": 2,
        "maxReplicas": _MAX_REPLICAS[service.kind],
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
