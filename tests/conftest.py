import os

import pytest

from tests.mesh import Mesh


def pytest_configure():
    # Workers served from a test's own process would otherwise wait out their running tasks.
    os.environ["CARDMESH_DRAIN_SECONDS"] = "0"


@pytest.fixture(scope="session")
def mesh(tmp_path_factory):
    """A supervisor and a reporter that tests share, one team at a time."""
    with Mesh(tmp_path_factory.mktemp("mesh")) as running:
        yield running


@pytest.fixture
def configured(mesh):
    """Gives the shared mesh these `supervisor` settings for its next team."""

    def configure(**settings):
        mesh.settings["supervisor"] = settings
        return mesh

    yield configure
    configure()


@pytest.fixture
def own_mesh(tmp_path):
    """A mesh for a test that stops its services."""
    with Mesh(tmp_path) as running:
        yield running


@pytest.fixture
def no_ambient_settings(monkeypatch, tmp_path):
    """Keeps a developer's own model and collector out of a test."""
    for name in list(os.environ):
        if name.startswith(("CARDMESH_", "OPENAI_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CARDMESH_HOME", str(tmp_path / "home"))
