"""The image under buildah, and the Docker launcher against podman. No container is started."""

import json

import docker
import pytest

from cardmesh.cli.deploy import layout
from cardmesh.cli.deploy.containers import Containers
from cardmesh.config import ConfigError
from cardmesh.errors import CardmeshError
from tests.cli.deploy.commands import cardmesh
from tests.mesh import CHECKOUT

from .components.images import BASE, image_store

pytestmark = pytest.mark.timeout(900)

MESH = """
workers:
  bill_payer: {module: "billing:worker", env: {BANK_TOKEN: "${BANK_TOKEN}"}}
  mailer: {module: "mailing:worker"}
teams:
  office: {}
"""


@pytest.fixture(scope="module")
def images():
    with image_store() as store:
        store.build(CHECKOUT, layout.STOCK_IMAGE, BASE=BASE)
        yield store


@pytest.fixture(scope="module")
def engine(images):
    with images.docker_api() as host:
        client = docker.DockerClient(host, timeout=300)
        yield client
        client.close()


def entry_point(images, image):
    """A function that runs the image's entry point as its user, and the working container."""
    container = images.buildah("from", "--pull-never", image)
    command = json.loads(images.buildah("inspect", container))["OCIv1"]["config"]["Entrypoint"]
    return lambda *arguments: images.buildah(
        "run", container, "--", *command, *arguments
    ), container


def test_the_entry_point_runs_the_demo_as_a_user_who_can_change_no_program(images):
    run, container = entry_point(images, layout.STOCK_IMAGE)
    assert "SUCCEEDED" in json.loads(run("demo", "--json"))["state"].upper()
    assert images.buildah("run", container, "--", "id", "-u") == str(layout.USER_ID)
    writable = ["find", "/opt", "/app", "/etc/passwd", "!", "-type", "l", "-writable"]
    assert images.buildah("run", container, "--", *writable) == ""


def test_a_new_projects_image_has_its_worker_and_none_of_its_secrets(images, tmp_path):
    project = tmp_path / "kitchen"
    cardmesh(tmp_path, "init", project)
    (project / ".env").write_text("TOKEN=private")
    (project / "nutrition.py").chmod(0o600)
    images.build(project, "kitchen:dev")
    run, container = entry_point(images, "kitchen:dev")
    assert (
        json.loads(run("call", "nutrition.py:nutrition", "energy", "100 g of egg"))["kcal"] == 155
    )
    files = images.buildah("run", container, "--", "ls", "-A", "/app").split()
    assert not {".env", "mesh.yaml"} & set(files)


def containers_of(engine, folder, image=""):
    folder.mkdir(exist_ok=True)
    (folder / "mesh.yaml").write_text(MESH)
    services = layout.services_of(folder / "mesh.yaml", image)
    return Containers(engine, services, folder, {"BANK_TOKEN": "private", "SSH_AUTH_SOCK": "x"})


def everything(engine):
    return {each.name for each in (*engine.containers.list(all=True), *engine.networks.list())}


def test_containers_are_locked_down_and_given_only_what_each_needs(engine, tmp_path):
    mesh = containers_of(engine, tmp_path)
    with mesh.created("127.0.0.1:7400"):
        made = {name: container.attrs for name, container in mesh.made.items()}
    assert list(made) == ["supervisor", "reporter", "bill-payer", "mailer"]
    for name, attrs in made.items():
        config, host = attrs["Config"], attrs["HostConfig"]
        env = dict(item.split("=", 1) for item in config["Env"])
        assert host["ReadonlyRootfs"] and host["CapDrop"] and config["User"] == "10001:10001"
        assert "cardmesh.deploy.probe" in " ".join(config["Healthcheck"]["Test"])
        assert ("BANK_TOKEN" in env) == (name == "bill-payer") and "SSH_AUTH_SOCK" not in env
        assert (layout.DATABASE_URL in env) == bool(host["PortBindings"]) == (name == "supervisor")
        [(network, endpoint)] = attrs["NetworkSettings"]["Networks"].items()
        assert network.startswith("cardmesh-") and name in endpoint["Aliases"]
        assert layout.MESH_PATH in [mount["Destination"] for mount in attrs["Mounts"]]
    published = made["supervisor"]["HostConfig"]["PortBindings"]
    assert published == {"7400/tcp": [{"HostIp": "127.0.0.1", "HostPort": "7400"}]}


def test_a_mesh_removes_what_it_made_and_keeps_its_runs_and_its_neighbours(engine, tmp_path):
    with containers_of(engine, tmp_path / "other").created("127.0.0.1:7500"):
        before = everything(engine)
        mesh = containers_of(engine, tmp_path / "own")
        with pytest.raises(CardmeshError, match="stopped"), mesh.created("127.0.0.1:7400"):
            assert len(everything(engine) - before) == 5
            raise CardmeshError("a container stopped")
        assert everything(engine) == before
    assert engine.volumes.get(mesh.volume)


def test_what_a_killed_launcher_left_is_replaced(engine, tmp_path):
    before = everything(engine)
    never_left = containers_of(engine, tmp_path).created("127.0.0.1:7400")
    never_left.__enter__()
    with containers_of(engine, tmp_path).created("127.0.0.1:7400"):
        assert len(everything(engine) - before) == 5
    assert everything(engine) == before
    never_left.__exit__(None, None, None)


def test_a_missing_image_is_named_with_how_to_build_it(engine, tmp_path):
    mesh = containers_of(engine, tmp_path, "absent:1")
    with pytest.raises(ConfigError, match="docker build -t absent:1"), mesh.created("127.0.0.1:0"):
        pass
