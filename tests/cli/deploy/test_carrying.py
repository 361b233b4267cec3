"""What a mesh file names reaches the pod that needs it, and no other."""

from pathlib import Path

import pytest
import yaml

from cardmesh.config import load_mesh
from cardmesh.errors import CardmeshError

from .rendering import allows, containers, loaded, secrets_of

MESH = """
workers:
  desk: {module: "billing.py:worker"}
teams:
  office: {workers: [desk]}
"""


def written(objects, name):
    return yaml.safe_load(objects["ConfigMap", f"{name}-mesh"]["data"]["mesh.yaml"])


def with_worker(entry):
    return MESH.replace("teams:", f"  other: {entry}\nteams:")


def test_a_teams_files_reach_the_supervisor(render):
    objects = render(MESH.replace("[desk]", "[desk], files: {sales: {suffixes: [.csv]}}"))
    assert loaded(objects, "supervisor").teams["office"].files["sales"].suffixes == [".csv"]


def test_files_that_the_stock_image_lacks_are_named(render):
    assert "does not hold billing.py" in render(MESH).said
    assert "does not hold" not in render(MESH, image="office:1").said


def test_a_sub_team_has_no_pod(render):
    objects = render(with_worker("{team: office}") + "  front: {workers: [other]}")
    assert containers(objects).keys() == {"supervisor", "reporter", "gateway", "desk"}
    assert loaded(objects, "supervisor").workers["other"].team == "office"
    assert all(loaded(objects, name) for name in containers(objects))


@pytest.mark.parametrize(
    "text",
    [
        '// A\r\n{"plan": [{"task_id": "a", "assignee": "desk", "input": {"x": "${A} $${B}"}}]}',
        "- {task_id: a, assignee: desk, input: {x: '${A:-1}', day: 2026-01-01, size: 1e3, ok: n}}",
    ],
)
def test_the_supervisor_needs_no_plan_file_and_reads_the_same_plan(render, text):
    Path("plan.json").write_text(text, "utf-16")
    objects = render(MESH.replace("[desk]", "[desk], plan: plan.json"))
    meant = load_mesh(Path("mesh.yaml")).teams["office"].plan
    Path("plan.json").unlink()
    assert loaded(objects, "supervisor").teams["office"].plan == meant
    assert secrets_of(containers(objects)["supervisor"]) == {"CARDMESH_DATABASE_URL"}
    with pytest.raises(CardmeshError, match=r"teams\.office\.plan: plan\.json: No such file"):
        render(MESH.replace("[desk]", "[desk], plan: plan.json"))


def test_an_empty_plan_file_is_not_taken_for_a_team_with_no_plan(render):
    Path("plan.json").touch()
    with pytest.raises(CardmeshError, match=r"plan\.json: the plan has no tasks"):
        render(MESH.replace("[desk]", "[desk], plan: plan.json"))


GRPC = """{grpc: {address: "stock:9000", descriptor_set: stock.binpb, methods: [a.Stock/Get],
    tls: {ca: pki/ca.pem, cert: pki/me.pem, key: pki/me.key},
    headers: {authorization: "Bearer ${STOCK_TOKEN}"}}}"""


def test_a_grpc_worker_alone_gets_its_port_its_token_and_its_certificates(render):
    with pytest.raises(CardmeshError, match=r"descriptor_set: there is no file stock\.binpb"):
        render(with_worker(GRPC))
    Path("stock.binpb").touch()
    objects = render(with_worker(GRPC))
    for name, container in containers(objects).items():
        mounted = {mount["mountPath"] for mount in container["volumeMounts"]}
        assert allows(objects, "egress", name, {}, 9000) == (name == "other")
        assert ("STOCK_TOKEN" in secrets_of(container)) == (name == "other")
        assert ("/etc/cardmesh/grpc" in mounted) == (name == "other")
    assert loaded(objects, "other").workers["other"].grpc.tls.key == "/etc/cardmesh/grpc/tls.key"
    assert "other-grpc must hold pki/ca.pem as ca.crt" in objects.said
    with pytest.raises(CardmeshError, match="authorization: a secret"):
        render(with_worker(GRPC.replace("${STOCK_TOKEN}", "hunter2")))


def test_an_openapi_worker_may_reach_its_service_and_its_document(render):
    entry = "{openapi: {url: 'http://shop:8080', spec: 'SPEC', operations: [list]}}"
    objects = render(with_worker(entry.replace("SPEC", "http://docs:8081/shop.json")))
    assert all(allows(objects, "egress", "other", {}, port) for port in (8080, 8081))
    with pytest.raises(CardmeshError, match="only the mesh file's folder"):
        render(with_worker(entry.replace("SPEC", "../shop.json")))


def test_schedules_reach_the_supervisor_and_their_input_is_only_data(render):
    given = {"sort_key": "date", "base_url": "http://shop:8080", "address": "Main Street"}
    schedules = {"nightly": {"cron": "0 3 * * *", "team": "office", "goal": "Go", "input": given}}
    objects = render(MESH + yaml.safe_dump({"schedules": schedules}))
    assert written(objects, "supervisor")["schedules"] == schedules
    assert "schedules" not in written(objects, "desk")
    assert not allows(objects, "egress", "supervisor", {}, 8080)


def test_the_supervisor_alone_gets_the_object_store(render):
    objects = render(MESH + "artifacts: s3://files/mesh")
    assert written(objects, "supervisor")["artifacts"] == "s3://files/mesh"
    for name, container in containers(objects).items():
        assert ("cardmesh-artifacts" in str(container["envFrom"])) == (name == "supervisor")
        assert allows(objects, "egress", name, {}, 443) == (name == "supervisor")
    with pytest.raises(CardmeshError, match="name a bucket"):
        render(MESH + "artifacts: file:///var/files")


def test_the_supervisor_and_the_gateway_may_reach_the_issuer(render):
    oidc = {"issuer": "https://login.internal:8443/staff", "audience": "mesh"}
    objects = render(MESH + yaml.safe_dump({"supervisor": {"oidc": oidc}}))
    for name in containers(objects):
        signs_in = name in ("supervisor", "gateway")
        assert allows(objects, "egress", name, {}, 8443) == signs_in
        assert (written(objects, name).get("supervisor", {}).get("oidc") == oidc) == signs_in
