"""A mesh file, and ways to read the Kubernetes objects that are made of it."""

from pathlib import Path

import pytest

from cardmesh.cli.deploy.layout import DATABASE_URL
from cardmesh.config import load_mesh

MESH = """
database: postgresql://app:${DB_PASSWORD}@db:6432/runs
models:
  default: {name: "openai:small", api_key: "${MODEL_KEY}", max_tokens: 100}
  planner: {name: "openai:large", api_key: "${PLANNER_KEY}", base_url: "http://llm:8000/v1"}
supervisor:
  webhooks: [{url: "https://ops.example.com/in", secret: "${HOOK_SECRET}"}]
workers:
  bill_payer: {module: "billing.py:worker", env: {BANK: "${BANK_TOKEN}", ZONE: "${ZONE:-eu}"}}
  mailer: {module: "mailing:worker", env: {FORM: "$${NOT_A_VARIABLE}"}}
  legacy: {address: "dns:///legacy.other:9000"}
teams:
  office: {prompts: {worker: voice.md}}
"""


def containers(objects):
    return {
        name: each["spec"]["template"]["spec"]["containers"][0]
        for (kind, name), each in objects.items()
        if kind == "Deployment"
    }


def secrets_of(container):
    sources = [each.get("valueFrom", {}) for each in container["env"]]
    keys = [source["secretKeyRef"] for source in sources if "secretKeyRef" in source]
    return {key["key"] + "?" * key["optional"] for key in keys}


def loaded(objects, name):
    """The settings that a service reads, when it has only its own secrets."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in secrets_of(containers(objects)[name]):
            patch.setenv(variable, "sqlite:///a" if variable == DATABASE_URL else "a" * 32)
        Path("own.yaml").write_text(objects["ConfigMap", f"{name}-mesh"]["data"]["mesh.yaml"])
        return load_mesh(Path("own.yaml"))


def allows(objects, direction, pod, peer, port):
    """Whether the policies let `pod` call, or be called by, a pod of the namespace."""

    def labels(name):
        if isinstance(name, dict):
            return name
        return objects["Deployment", name]["spec"]["template"]["metadata"]["labels"]

    def selects(selector, name):
        return selector["matchLabels"].items() <= labels(name).items()

    return any(
        port in [each["port"] for each in rule["ports"]]
        and any(
            selects(each["podSelector"], peer)
            if "podSelector" in each
            else each.get("namespaceSelector") == {}
            for each in rule.get(
                "to" if direction == "egress" else "from", [{"namespaceSelector": {}}]
            )
        )
        for (kind, _), policy in objects.items()
        if kind == "NetworkPolicy" and selects(policy["spec"]["podSelector"], pod)
        for rule in policy["spec"].get(direction, ())
    )
