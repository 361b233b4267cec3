"""The gateway in the manifests, and the Ingress in front of it."""

import pytest

from cardmesh.errors import CardmeshError

from .rendering import MESH, allows, containers, loaded


def test_the_gateway_keeps_its_settings_and_answers_to_its_names(render, monkeypatch):
    own = "gateway: {listen: '127.0.0.1:1', hosts: [old.example.com], trace_url: 'http://t/'}"
    objects = render(MESH + own, ingress="Mesh.example.com")
    monkeypatch.setenv("CARDMESH_NAMESPACE", "office")
    settings = loaded(objects, "gateway")
    names = {"old.example.com", "mesh.example.com", "gateway", "gateway.office.svc.cluster.local"}
    assert names <= set(settings.gateway.hosts) and settings.gateway.trace_url == "http://t/"
    assert settings.gateway.url == "https://mesh.example.com"
    assert settings.supervisor.require_keys and not settings.supervisor.webhooks


def test_the_gateway_has_no_key_of_any_kind(render):
    objects = render()
    assert "secretRef" not in str(containers(objects)["gateway"])
    volumes = objects["Deployment", "gateway"]["spec"]["template"]["spec"]["volumes"]
    [secret] = [volume["secret"] for volume in volumes if "secret" in volume]
    assert [item["key"] for item in secret["items"]] == ["ca.crt"]
    assert "gateway-tls" not in objects.said


def test_only_an_ingress_opens_the_gateway_to_anyone(render):
    closed, opened = render(), render(ingress="mesh.example.com")
    assert ("Ingress", "gateway") not in closed
    assert not allows(closed, "ingress", "gateway", {}, 7480)
    assert allows(opened, "ingress", "gateway", {}, 7480)
    assert not allows(opened, "ingress", "gateway", {}, 9464)
    assert not allows(opened, "ingress", "supervisor", {}, 7400)
    [rule] = opened["Ingress", "gateway"]["spec"]["rules"]
    backend = rule["http"]["paths"][0]["backend"]["service"]
    ports = opened["Service", backend["name"]]["spec"]["ports"]
    assert {port["name"]: port["port"] for port in ports}[backend["port"]["name"]] == 7480


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ingress": "https://mesh.example.com"}, "not a host name"),
        ({"ingress": "192.0.2.7"}, "not a host name"),
        ({"ingress": "mesh.example.com", "insecure": True}, "anyone could call"),
        ({"ingress": "mesh.example.com", "no_gateway": True}, "remove --no-gateway"),
    ],
)
def test_an_ingress_that_is_unsafe_or_could_not_work_is_refused(render, options, cause):
    with pytest.raises(CardmeshError, match=cause):
        render(**options)


def test_a_worker_called_gateway_keeps_its_name(render):
    found = containers(render(MESH.replace("mailer", "gateway")))
    assert (found["gateway"]["name"], found["gateway-http"]["name"]) == ("worker", "gateway")
