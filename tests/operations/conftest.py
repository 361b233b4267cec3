import pytest

from tests.mesh import Mesh


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with Mesh(tmp_path_factory.mktemp("operations")) as mesh:
        yield mesh


@pytest.fixture
def configured(running):
    """Gives the shared mesh these `supervisor` settings for its next team."""

    def configure(**settings):
        running.settings["supervisor"] = settings
        return running

    return configure
