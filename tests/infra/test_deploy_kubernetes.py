"""The manifests against a real API server, and their containers as local processes."""

import base64
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import grpc
import httpx
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from cardmesh.cli.deploy import kubernetes, layout
from cardmesh.cli.local import shipped
from cardmesh.transport import rpc
from tests.cli.deploy.commands import cardmesh
from tests.mesh import CHECKOUT

from .components.kubernetes import kustomize, serve_kubernetes
from .components.pods import Pod, named, pods_of, running
from .components.programs import program

K8S = CHECKOUT / "deploy" / "k8s"
OTLP = "OTEL_EXPORTER_OTLP_ENDPOINT"
DATABASE = "CARDMESH_DATABASE_URL"

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with serve_kubernetes(tmp_path_factory.mktemp("kubernetes")) as server:
        yield server


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.services = set()

    def Export(self, request, context):
        for spans in request.resource_spans:
            attributes = {each.key: each.value.string_value for each in spans.resource.attributes}
            self.services.add(attributes["service.name"])
        return trace_service_pb2.ExportTraceServiceResponse()


@pytest.fixture
def collector():
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    collector.url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield collector
    server.stop(None)


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def restricted_namespace(cluster, name):
    succeeds(cluster.kubectl("create", "namespace", name))
    succeeds(cluster.kubectl("label", "ns", name, "pod-security.kubernetes.io/warn=restricted"))


def secret(**values):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return {"kind": "Secret", "metadata": {"name": "cardmesh"}, "data": data}


def redirect(pods, variable, to):
    """Points at this test's server, and returns the hosts and ports that were named before."""
    before = set()
    for pod in pods.values():
        if variable in pod.env:
            url, pod.env[variable] = urlsplit(pod.env[variable]), to
            before.add((url.hostname, url.port))
    return before


def demo(folder, resolver, *arguments, **env):
    done = cardmesh(
        folder, "demo", *arguments, "--json", f"--address={resolver}supervisor:7400", **env
    )
    return json.loads(done.stdout)


def from_gateway(pods, path, **headers):
    return httpx.get(f"http://{pods['gateway'].host}:7480{path}", headers=headers, trust_env=False)


@pytest.mark.parametrize("overlay", sorted(path.name for path in (K8S / "overlays").iterdir()))
def test_every_overlay_applies_without_a_warning_and_holds_no_secret(cluster, overlay):
    applied = succeeds(cluster.kubectl("apply", "-k", K8S / "overlays" / overlay))
    assert "deployment.apps/supervisor created" in applied and "secret/" not in applied
    objects = kustomize(K8S / "overlays" / overlay)
    [namespace] = named(objects, "Namespace").values()
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/warn"] == "restricted"


def test_the_ingress_component_is_what_the_command_writes_and_tells_the_gateway_its_host(
    cluster, tmp_path
):
    overlay = {
        "resources": [os.path.relpath(K8S / "base", tmp_path)],
        "components": [os.path.relpath(K8S / "components" / "ingress", tmp_path)],
    }
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    restricted_namespace(cluster, "published")
    succeeds(cluster.kubectl("apply", "-n", "published", "-k", tmp_path))
    objects, host = kustomize(tmp_path), "mesh.example.com"
    gateway = pods_of([*objects, secret(**{DATABASE: ""})])["gateway"]
    assert gateway.env["CARDMESH_INGRESS_HOST"] == host
    assert b"${CARDMESH_INGRESS_HOST" in gateway.files[layout.MESH_PATH]
    for written in kubernetes.ingress(layout.Service("gateway", "gateway", "", {}), host):
        assert written in objects


def test_a_deployment_that_breaks_pod_security_would_be_noticed(cluster):
    restricted_namespace(cluster, "lax")
    deployment = named(kustomize(K8S / "base"), "Deployment")["reporter"]
    del deployment["spec"]["template"]["spec"]["securityContext"]
    done = cluster.kubectl("apply", "-n", "lax", "-f", "-", stdin=json.dumps(deployment))
    assert done.returncode and "PodSecurity" in done.stderr


def test_every_shipped_team_and_awkward_names_apply(cluster, tmp_path):
    names = ["查询", "Supervisor", "a_b", "a-b", "7up", "y", "1e3", "x" * 63, "gateway"]
    awkward = {
        "workers": {name: {"a2a": {"url": "https://a.test"}} for name in names},
        "teams": {"t": {}},
    }
    (tmp_path / "mesh.yaml").write_text(yaml.safe_dump(awkward))
    for number, file in enumerate([tmp_path / "mesh.yaml", *shipped.mesh_files().values()]):
        restricted_namespace(cluster, f"team-{number}")
        manifests = cardmesh(tmp_path, "k8s", "-f", file, "--ingress=mesh.example.com").stdout
        applied = succeeds(cluster.kubectl("apply", f"-nteam-{number}", "-f", "-", stdin=manifests))
        assert (
            applied.count("deployment.apps/")
            == len(yaml.safe_load(file.read_bytes())["workers"]) + 3
        )


def test_the_dev_overlay_runs_the_demo(tmp_path, database_url, collector):
    objects = kustomize(K8S / "overlays" / "dev")
    pods = pods_of(objects)
    called = redirect(pods, DATABASE, database_url) | redirect(pods, OTLP, collector.url)
    services = named(objects, "Service")
    assert {host for host, _ in called} == {"postgres", "jaeger"}
    for host, port in called:
        assert port in [each["port"] for each in services[host]["spec"]["ports"]]

    with running(pods, tmp_path) as resolver:
        run = demo(tmp_path, resolver)
        inside = "gateway.cardmesh-dev.svc:7480"
        assert from_gateway(pods, f"/v1/runs/{run['request_id']}", host=inside).is_success
        assert "<html" in from_gateway(pods, "/", host="localhost:7480").text
        assert from_gateway(pods, "/", host="gateway.elsewhere").status_code == 421
        for name, pod in pods.items():
            template = named(objects, "Deployment")[name]["spec"]["template"]
            port = template["metadata"]["annotations"]["prometheus.io/port"]
            assert httpx.get(f"http://{pod.host}:{port}/metrics", trust_env=False).is_success
    assert "SUCCEEDED" in run["state"].upper() and len(run["tasks"]) == 3
    assert {name.replace("_", "-") for name in collector.services} == pods.keys() - {"gateway"}


def test_the_production_overlay_runs_the_demo_under_tls_and_keys(
    cluster, tmp_path, database_url, collector
):
    objects = kustomize(K8S / "overlays" / "production")
    certificates = subprocess.check_output(
        [K8S / "make-certificates", *named(objects, "Deployment").keys() - {"gateway"}], text=True
    )
    succeeds(cluster.kubectl("create", "--dry-run=server", "-f", "-", stdin=certificates))
    pods = pods_of(
        [*objects, *yaml.safe_load_all(certificates), secret(**{DATABASE: database_url})]
    )
    assert redirect(pods, OTLP, collector.url)
    assert [name for name, pod in pods.items() if DATABASE in pod.env] == ["supervisor"]

    with running(pods, tmp_path) as resolver:
        root = tmp_path / "supervisor"
        key = cardmesh(root / "app", "keys", "create", "me", **{DATABASE: database_url}).stdout
        trust = {"CARDMESH_TLS_CA": str(root / "etc/cardmesh/tls/ca.crt")}
        address = f"--address={resolver}supervisor:7400"
        assert "key" in cardmesh(tmp_path, "list", address, status=2, **trust).stderr
        run = demo(tmp_path, resolver, CARDMESH_API_KEY=key, **trust)
        ask = partial(from_gateway, pods, "/v1/teams", host="gateway")
        assert ask().status_code == 401
        assert "variety" in ask(authorization=f"Bearer {key.strip()}").text
    assert "SUCCEEDED" in run["state"].upper() and len(run["tasks"]) == 3


STORING_WORKER = '''
import os

from pydantic import BaseModel

from cardmesh import Context, Worker

worker = Worker("clerk", "Files notes.")


class Note(BaseModel):
    text: str


@worker.skill
async def file_note(ctx: Context) -> Note:
    """Files a note."""
    await ctx.save("note.txt", b"filed")
    return Note(text=os.environ["CLERK_TOKEN"].upper())
'''


def test_a_new_project_goes_from_init_to_applied_manifests_that_run(
    cluster, tmp_path, database_url
):
    project = tmp_path / "kitchen"
    cardmesh(tmp_path, "init", project)
    (project / "clerk.py").write_text(STORING_WORKER)
    (project / "voice.md").write_text("Be brief.")
    mesh = yaml.safe_load((project / "mesh.yaml").read_text())
    mesh["workers"]["clerk"] = {"module": "clerk.py:worker", "env": {"CLERK_TOKEN": "${TOKEN}"}}
    prompts = {"worker": "voice.md", "reporter": "voice.md"}
    mesh["teams"]["office"] = {"workers": ["clerk"], "prompts": prompts, "demo": ["file a note"]}
    (project / "mesh.yaml").write_text(yaml.safe_dump(mesh))

    manifests = cardmesh(project, "k8s", "--insecure").stdout
    restricted_namespace(cluster, "kitchen")
    succeeds(cluster.kubectl("apply", "-n", "kitchen", "-f", "-", stdin=manifests))
    stored = cluster.kubectl("get", "-n", "kitchen", "deploy,service,configmap", "-o", "json")
    objects = json.loads(succeeds(stored))["items"]
    for deployment in named(objects, "Deployment").values():
        assert deployment["spec"]["template"]["spec"]["containers"][0]["image"] == "kitchen:dev"

    pods = pods_of([*objects, secret(**{DATABASE: database_url}, TOKEN="from-the-secret")])
    assert [name for name, pod in pods.items() if "TOKEN" in pod.env] == ["clerk"]
    with running(pods, tmp_path / "pods", project) as resolver:
        assert "260" in json.dumps(demo(project, resolver, "kitchen", TOKEN="")["report"])
        filed = json.dumps(demo(project, resolver, "office", TOKEN=""))
    assert "FROM-THE-SECRET" in filed and "note.txt" in filed


def test_the_compose_file_is_valid_and_its_services_run_the_demo(tmp_path, database_url, collector):
    folder = CHECKOUT / "deploy" / "compose"
    command = [program("docker-compose"), "config", "--format=json"]
    rendered = subprocess.check_output(command, cwd=folder, env={"HOME": str(tmp_path)})
    services, pods = json.loads(rendered)["services"], {}
    generated = pods_of([*kustomize(K8S / "base"), secret(**{DATABASE: ""})])
    for name, service in services.items():
        binds = [each for each in service.get("volumes", ()) if each["type"] == "bind"]
        files = {each["target"]: (folder / each["source"]).read_bytes() for each in binds}
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        if service["image"].startswith("cardmesh:"):
            env = {key: value for key, value in service["environment"].items() if value}
            health = [int(port) for port in re.findall(r":(\d+)", env.get(rpc.HEALTH_LISTEN, ""))]
            pods[name] = Pod([name], ["cardmesh", *service["command"]], env, files, health)
            if name == "gateway":
                [url] = re.findall(r'http://[^"]+', service["healthcheck"]["test"][-1])
                pods[name].probe_urls = [url.replace("127.0.0.1", "{host}")]
            in_cluster = generated[name]
            assert pods[name].command == in_cluster.command
            assert env["CARDMESH_DRAIN_SECONDS"] == in_cluster.env["CARDMESH_DRAIN_SECONDS"]
        elif name == "prometheus":
            targets = json.loads(files["/etc/prometheus/targets.json"])
    assert redirect(pods, DATABASE, database_url) == {("postgres", 5432)}
    assert redirect(pods, OTLP, collector.url) == {("jaeger", 4317)}

    with running(pods, tmp_path) as resolver:
        assert "SUCCEEDED" in demo(tmp_path, resolver)["state"].upper()
        assert "variety" in from_gateway(pods, "/v1/runs", host="localhost:7480").text
        scraped = dict(target.split(":") for group in targets for target in group["targets"])
        for name, pod in pods.items():
            assert httpx.get(
                f"http://{pod.host}:{scraped[name]}/metrics", trust_env=False
            ).is_success
