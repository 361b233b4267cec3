"""Today's code keeps its promises to every release: to its data, its workers and its clients."""

import pytest

from tests.releases.print_shop import TODAY, PrintShop, is_installed_with
from tests.releases.stored_format import restore, store
from tests.releases.test_released_data import assert_opens_whole_and_finishes

from .components.releases import RELEASES, NoHistory, release_python

# A release is installed by a fixture, which with a cold cache downloads all of its dependencies.
pytestmark = pytest.mark.timeout(180, func_only=True)


@pytest.fixture(params=RELEASES)
def version(request):
    return request.param


@pytest.fixture
def release(version):
    """The release's interpreter, or None in a checkout with no history to install it from."""
    try:
        return release_python(version)
    except NoHistory:
        return None


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'runs.sqlite'}"
    return request.getfixturevalue("database_url")


def test_what_a_release_stores_opens_whole_and_its_runs_finish(tmp_path, version, release, url):
    record = store(release, tmp_path / "release", url) if release else restore(version, url)
    assert_opens_whole_and_finishes(tmp_path / "today", url, record)


def test_a_released_worker_and_client_work_with_todays_services(tmp_path, version, release):
    if release is None:
        pytest.skip(f"Release {version} is installed from git history. Use a full clone.")
    with PrintShop(tmp_path, worker=release, jams=True) as shop:
        clients_library = shop.run(release, "caller.py")
    assert is_installed_with(release, clients_library)
    assert all(is_installed_with(release, call["library"]) for call in shop.calls())


def test_programs_written_against_a_release_work_with_todays_library(tmp_path):
    with PrintShop(tmp_path, jams=True) as shop:
        shop.run(TODAY, "caller.py")
