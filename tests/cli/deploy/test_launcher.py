"""`up --docker` up to the engine, its waits on a stand-in, and all of it on a real engine."""

import json
import os
import signal
import subprocess

import docker
import pytest

from cardmesh.cli.deploy import containers
from cardmesh.errors import CardmeshError
from tests.mesh import CHECKOUT

from .commands import COMMAND, cardmesh, environment

ENGINE = os.environ.get("CARDMESH_TEST_DOCKER_HOST")
MESH = "workers: {desk: {module: 'desk:worker'}}\nteams: {office: {}}\n"


@pytest.mark.parametrize(
    ("more", "arguments", "status", "cause"),
    [
        ("", ["--docker"], 1, "no Docker engine answers"),
        ("", ["--docker", "--listen=0.0.0.0:7400"], 2, "require_keys"),
        ("database: postgresql://me@localhost/runs", ["--docker"], 2, "the container itself"),
        ("", ["--image=a"], 2, "add --docker"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(tmp_path, more, arguments, status, cause):
    (tmp_path / "mesh.yaml").write_text(MESH + more)
    absent = f"unix://{tmp_path}/none"
    stderr = cardmesh(tmp_path, "up", *arguments, status=status, DOCKER_HOST=absent).stderr
    assert cause in stderr and stderr.count("\n") == 1


class Reported(docker.models.containers.Container):
    """A container whose engine reports each of `states` in turn."""

    def __init__(self, *states):
        super().__init__({})
        self.states = list(states)

    def reload(self):
        status, health, restarts = self.states.pop(0)
        state = {"Status": status, "Health": {"Status": health}}
        self.attrs = {"State": state, "RestartCount": restarts}

    def logs(self, **options):
        return b"error: desk.py does not exist\n"


def test_the_wait_lasts_until_the_engine_reports_health():
    container = Reported(("running", "starting", 0), ("running", "healthy", 0))
    containers.wait_until_healthy("desk", container)
    assert not container.states


@pytest.mark.parametrize("state", [("exited", "starting", 0), ("running", "starting", 1)])
def test_a_container_that_dies_at_its_start_ends_the_wait_with_its_last_words(state):
    with pytest.raises(CardmeshError, match=r"desk stopped: desk\.py does not exist"):
        containers.wait_until_healthy("desk", Reported(state))


@pytest.mark.skipif(not ENGINE, reason="set CARDMESH_TEST_DOCKER_HOST to a Docker engine's address")
@pytest.mark.timeout(900)
def test_a_new_project_runs_in_containers_and_leaves_only_its_runs(tmp_path):
    client, project = docker.DockerClient(ENGINE, timeout=600), tmp_path / "kitchen"
    cardmesh(tmp_path, "init", project)
    client.images.build(path=str(CHECKOUT), tag="cardmesh:test", rm=True)
    client.images.build(
        path=str(project), tag="kitchen:test", buildargs={"BASE": "cardmesh:test"}, rm=True
    )
    with subprocess.Popen(
        [*COMMAND, "up", "--docker", "--image=kitchen:test", "--listen=127.0.0.1:0"],
        cwd=project,
        env=environment(project, DOCKER_HOST=ENGINE),
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as up:
        try:
            lines = []
            while "The mesh is up" not in (line := up.stderr.readline()):
                assert line, "".join(lines)
                lines.append(line)
            run = json.loads(cardmesh(project, "demo", "kitchen", "--json").stdout)
        finally:
            up.send_signal(signal.SIGTERM)
            farewell = up.communicate()[1]
    assert "260" in json.dumps(run["report"]) and up.returncode == 0
    assert any("nutrition: Listening on" in line for line in lines)
    volume = farewell.split()[-1].rstrip(".")
    ours = {"label": f"{containers.LABEL}={volume.removesuffix('-data')}"}
    assert not client.containers.list(all=True, filters=ours)
    assert not client.networks.list(filters=ours)
    client.volumes.get(volume).remove()
