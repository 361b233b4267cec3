"""Services as Kubernetes objects."""

import hashlib
from typing import Any

from cardmesh.cli.deploy import policies
from cardmesh.cli.deploy.layout import (
    HEALTH_PORT,
    MESH_PATH,
    METRICS_PORT,
    PLAIN_TEXT,
    USER_ID,
    Kind,
    Service,
    to_yaml,
)
from cardmesh.cli.deploy.policies import Object, labels_of

SECRET = "cardmesh"
"""Has a key for each variable of the mesh file. A pod is given only those that it uses."""
_MODEL_SECRET = "cardmesh-model"
"""Optional, and given whole to every pod: variables that a provider reads by itself."""
_SETTINGS = "cardmesh-settings"

_TLS_FOLDER = "/etc/cardmesh/tls"
_MUTUAL_TLS = {
    "CARDMESH_TLS_CA": f"{_TLS_FOLDER}/ca.crt",
    "CARDMESH_TLS_CERT": f"{_TLS_FOLDER}/tls.crt",
    "CARDMESH_TLS_KEY": f"{_TLS_FOLDER}/tls.key",
}
# CPU request, memory request, memory limit. docs/deployment.md has the measurements.
_RESOURCES: dict[Kind, tuple[str, str, str]] = {
    "supervisor": ("500m", "256Mi", "1Gi"),
    "reporter": ("100m", "192Mi", "512Mi"),
    "worker": ("100m", "192Mi", "512Mi"),
}
# Three supervisors fit within PostgreSQL's default of 100 connections.
_MAX_REPLICAS: dict[Kind, int] = {"supervisor": 3, "reporter": 6, "worker": 10}
HEADER = "# Written by `cardmesh k8s`. Change it with an overlay, or write it again.\n"


def manifests(services: list[Service], *, insecure: bool = False) -> str:
    """One stream for `kubectl apply`."""
    settings = _object("v1", "ConfigMap", _SETTINGS, policies.MESH, data=_settings(insecure))
    objects = [settings, policies.shared()]
    for service in services:
        objects += _objects(service, services)
    return to_yaml(objects)


def kustomize_base(services: list[Service], *, insecure: bool = False) -> dict[str, str]:
    """The same objects, as the files of a kustomize base."""
    files = {f"{service.name}.yaml": _objects(service, services) for service in services}
    # No host name has an underscore, so no service's file has this name.
    files["shared_policy.yaml"] = [policies.shared()]
    literals = [f"{name}={value}" for name, value in _settings(insecure).items()]
    kustomization = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": list(files),
        "configMapGenerator": [{"name": _SETTINGS, "literals": literals}],
    }
    files["kustomization.yaml"] = [kustomization]
    return {name: HEADER + to_yaml(objects) for name, objects in files.items()}


def _settings(insecure: bool) -> dict[str, str]:
    return PLAIN_TEXT if insecure else _MUTUAL_TLS


def _objects(service: Service, peers: list[Service]) -> list[Object]:
    name, labels = service.name, labels_of(service)
    budget = {
        "maxUnavailable": 1,
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
        "selector": {"matchLabels": labels},
    }
    return [
        _object("v1", "ConfigMap", f"{name}-mesh", labels, data={"mesh.yaml": service.mesh_text}),
        _object("v1", "Service", name, labels, spec=_headless(service)),
        _object("apps/v1", "Deployment", name, labels, spec=_deployment(service)),
        _object("autoscaling/v2", "HorizontalPodAutoscaler", name, labels, spec=_scaling(service)),
        _object("policy/v1", "PodDisruptionBudget", name, labels, spec=budget),
        policies.of_service(service, peers),
    ]


def _object(version: str, kind: str, name: str, labels: dict[str, str], **body: Any) -> Object:
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def _headless(service: Service) -> Object:
    # Callers balance over the addresses in DNS and check each one's health themselves. A draining
    # supervisor must stay listed, as the tasks that it waits for still call its storage.
    return {
        "clusterIP": "None",
        "publishNotReadyAddresses": True,
        "selector": labels_of(service),
        "ports": [
            {"name": "grpc", "port": service.port, "appProtocol": "grpc"},
            {"name": "metrics", "port": METRICS_PORT},
        ],
    }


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
        "terminationGracePeriodSeconds": service.grace_seconds,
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
        "volumes": [
            {"name": "mesh", "configMap": {"name": f"{service.name}-mesh"}},
            {"name": "tls", "secret": {"secretName": f"{service.name}-tls", "optional": True}},
            {"name": "tmp", "emptyDir": {"sizeLimit": "2Gi"}},
        ],
    }
    # No `replicas`: each apply would undo the autoscaler's choice.
    return {
        "selector": selector,
        "strategy": {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "template": {
            "metadata": {"labels": labels_of(service), "annotations": annotations},
            "spec": pod,
        },
    }


def _container(service: Service) -> Object:
    cpu, memory, memory_limit = _RESOURCES[service.kind]
    env: list[Object] = [{"name": k, "value": v} for k, v in service.environment.items()]
    for name, required in service.variables.items():
        key = {"name": SECRET, "key": name, "optional": not required}
        env.append({"name": name, "valueFrom": {"secretKeyRef": key}})
    probe = {"grpc": {"port": HEALTH_PORT}, "timeoutSeconds": 5}
    return {
        "name": service.kind,
        "image": service.image,
        "command": ["cardmesh"],
        "args": service.arguments,
        "env": env,
        "envFrom": [
            {"configMapRef": {"name": _SETTINGS}},
            {"secretRef": {"name": _MODEL_SECRET, "optional": True}},
        ],
        "ports": [
            {"name": "grpc", "containerPort": service.port},
            {"name": "health", "containerPort": HEALTH_PORT},
            {"name": "metrics", "containerPort": METRICS_PORT},
        ],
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
        "volumeMounts": [
            {"name": "mesh", "mountPath": MESH_PATH, "subPath": "mesh.yaml", "readOnly": True},
            {"name": "tls", "mountPath": _TLS_FOLDER, "readOnly": True},
            {"name": "tmp", "mountPath": "/tmp"},
        ],
    }


def _scaling(service: Service) -> Object:
    target = {"type": "Utilization", "averageUtilization": 80}
    return {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": service.name},
        "minReplicas": 2,
        "maxReplicas": _MAX_REPLICAS[service.kind],
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
