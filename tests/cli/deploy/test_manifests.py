"""What `cardmesh k8s` prints, and what it refuses to."""

from pathlib import Path

import pytest
import yaml

from cardmesh.cli.deploy import layout
from cardmesh.errors import CardmeshError
from deploy import generate

from .rendering import MESH, allows, containers, loaded, secrets_of


def test_the_shipped_files_are_what_the_generator_writes():
    committed = {path: path.read_text(encoding="utf-8") for path in generate.committed()}
    assert committed == generate.generated(), "run `python -m deploy.generate`"


def test_each_service_is_given_only_its_own_secrets(render, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "never-printed")
    objects = render()
    assert "never-printed" not in str(objects)
    assert {name: secrets_of(each) for name, each in containers(objects).items()} == {
        "supervisor": {"DB_PASSWORD", "MODEL_KEY", "PLANNER_KEY", "HOOK_SECRET"},
        "reporter": {"MODEL_KEY"},
        "bill-payer": {"MODEL_KEY", "BANK_TOKEN", "ZONE?"},
        "mailer": {"MODEL_KEY"},
        "gateway": set(),
    }


def test_each_services_file_loads_with_only_those_secrets(render):
    objects = render(no_gateway=True)
    for name in containers(objects):
        settings = loaded(objects, name)
        assert settings.models["default"].name == "openai:small"
        assert settings.supervisor.require_keys == bool(settings.database) == (name == "supervisor")


def test_policies_allow_the_real_calls_and_no_others(render):
    objects = render()
    ports = {name: each["ports"][0]["containerPort"] for name, each in containers(objects).items()}
    for caller in ports:
        for callee, port in ports.items():
            is_real = (caller == "supervisor") != (callee == "supervisor") and callee != "gateway"
            assert allows(objects, "egress", caller, callee, port) == is_real
            assert allows(objects, "ingress", callee, caller, port) == is_real
        is_supervisor = caller == "supervisor"
        for port in (6432, 8000, 9000):  # The database, the planner's model, the outside worker.
            assert allows(objects, "egress", caller, {}, port) == is_supervisor
        assert allows(objects, "egress", caller, {}, 4317)
        assert not allows(objects, "ingress", caller, {}, ports[caller])
        client = {"cardmesh/client": "true"}
        assert allows(objects, "ingress", caller, client, ports[caller]) == (
            caller in ("supervisor", "gateway")
        )


def test_dns_may_be_served_by_something_that_is_not_a_pod(render):
    rules = render()["NetworkPolicy", "cardmesh.shared"]["spec"]["egress"]
    [anywhere] = [rule["ports"] for rule in rules if "to" not in rule]
    assert anywhere == [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]


@pytest.mark.parametrize(
    ("entry", "port"),
    [
        ("mcp: {url: 'http://tools:8080/mcp', tools: [send]}", 8080),
        ("a2a: {url: 'https://agent.internal'}", 443),
    ],
)
def test_an_adapted_worker_alone_may_call_the_server_that_it_stands_for(render, entry, port):
    objects = render(MESH.replace('module: "mailing:worker"', entry))
    assert allows(objects, "egress", "mailer", {}, port)
    assert not allows(objects, "egress", "bill-payer", {}, port)


def test_a_worker_may_have_an_image_of_its_own(render):
    found = containers(render(image="team:1", worker_images=["bill_payer=billing:2"]))
    assert found.pop("bill-payer")["image"] == "billing:2"
    assert {each["image"] for each in found.values()} == {"team:1"}


def test_a_change_replaces_only_the_pods_that_it_concerns(render):
    before, after = render(), render(MESH.replace("ZONE:-eu", "ZONE:-us"))
    changed = {name for kind, name in before if before[kind, name] != after[kind, name]}
    assert changed == {"bill-payer", "bill-payer-mesh"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("${DB_PASSWORD}", "hunter2", "database: a secret"),
        ("${MODEL_KEY}", "hunter2", "models.default.api_key: a secret"),
        ("${MODEL_KEY}", "${MODEL_KEY:-hunter2}", "models.default.api_key: a secret"),
        ("${HOOK_SECRET}", "hunter2x" * 4, "supervisor.webhooks.secret: a secret"),
        ("com/in", "com/in?token=hunter2", "supervisor.webhooks.url: a secret"),
        ("com/in", "com/in?access_token=hunter2", "supervisor.webhooks.url: a secret"),
        (
            'module: "mailing:worker"',
            "mcp: {command: [mail, --api-key=hunter2], tools: [send]}",
            "mailer.mcp.command: a secret",
        ),
        ("FORM:", "SMTP_PASSWORD: hunter2, FORM:", "mailer.env.SMTP_PASSWORD: a secret"),
        ("FORM:", "SMTP: 'smtp://me:hunter2@mail', FORM:", "mailer.env.SMTP: a secret"),
        ("billing.py", "../billing.py", "only the mesh file's folder"),
        ("voice.md", "absent.md", "there is no file absent.md"),
        ("dns:///legacy.other", "127.0.0.1", "cannot reach 127.0.0.1:9000"),
        ("prompts:", "promts:", "did you mean 'prompts'"),
    ],
)
def test_what_would_leak_or_could_not_run_is_refused(render, old, new, cause):
    with pytest.raises(CardmeshError, match=cause) as refusal:
        render(MESH.replace(old, new))
    assert "hunter2" not in str(refusal.value)


def test_an_image_for_an_unknown_worker_is_refused(render):
    with pytest.raises(CardmeshError, match="did you mean 'mailer'"):
        render(worker_images=["mailr=a:1"])


def test_every_worker_name_gets_a_host_name_of_its_own(tmp_path):
    names = ["查询", "统计", "supervisor", "a_b", "a-b", "7up", "kubernetes"]
    mesh = {"workers": {name: {"module": "m:w"} for name in names}, "teams": {"t": {}}}
    (tmp_path / "mesh.yaml").write_text(yaml.safe_dump(mesh))
    hosts = {service.name for service in layout.services_of(tmp_path / "mesh.yaml")}
    assert len(hosts) == len(names) + 2 and all(h.isascii() and h[0].isalpha() for h in hosts)
    assert "kubernetes" not in hosts  # The API server's own Service.


def test_a_base_is_written_again_without_touching_other_files(render):
    base = Path("base")
    render(out=base)
    (base / "own.yaml").write_text("kind: Ingress")
    render(MESH.replace("mailer", "sender"), out=base)
    assert (base / "own.yaml").exists() and not (base / "mailer.yaml").exists()
    with pytest.raises(CardmeshError, match="is not from"):
        render(MESH.replace("mailer", "own"), out=base)
    assert (base / "own.yaml").read_text() == "kind: Ingress"
