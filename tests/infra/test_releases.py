"""Today's code keeps its promises to every release: to its data, its workers and its clients."""

import asyncio

import pytest

from cardmesh import AsyncClient
from tests.desk import Desk, start
from tests.mesh import Mesh, state, until
from tests.receiver import Receiver
from tests.releases.print_shop import TODAY, PrintShop, ServiceOf, is_installed_with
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


async def test_a_release_is_upgraded_one_replica_at_a_time(
    tmp_path, version, release, database_url
):
    if release is None:
        pytest.skip(f"Release {version} is installed from git history. Use a full clone.")
    desk, hooks = Desk(), Receiver()
    mesh = Mesh(tmp_path, database=database_url, supervisor={"webhooks": [hooks.settings]})
    new = mesh.supervisor
    old = mesh.supervisor = ServiceOf(
        release, ["supervisor", "-f", mesh.file], tmp_path / "old.log", mesh.env
    )
    mesh.services, hooks.status = [old], 503
    with hooks, mesh:
        async with mesh.team(desk.worker) as at_old, AsyncClient(new.address) as at_new:
            await start(at_old, "unannounced", "quick", wait=True)
            await start(at_old, "running", "quick", "slow")
            for request_id in ("waiting", "resumed-at-new"):
                await start(at_old, request_id, "quick", approve_plan=True)
            mesh.services.append(new)
            await asyncio.to_thread(new.start().wait_until_ready)

            assert state(await at_new.resume("resumed-at-new", approve=True)) == "succeeded"
            await start(at_new, "resumed-at-old", "quick", approve_plan=True, wait=True)
            assert state(await at_old.resume("resumed-at-old", approve=True)) == "succeeded"
            await start(at_new, "new", "slow")
            await until(lambda: desk.count("new", "slow"))
            assert state(await start(at_old, "old", "quick", wait=True)) == "succeeded"

            old.kill()
            hooks.status = 204
            desk.open.set()
            assert state(await at_new.resume("waiting", approve=True)) == "succeeded"
            everything = {request_id for request_id, _ in desk.calls}
            await until(lambda: all("succeeded" in hooks.states_of(each) for each in everything))
    assert len(everything) == 7
    assert [call for call in set(desk.calls) if desk.calls.count(call) > 1] == [("running", "slow")]


def test_programs_written_against_a_release_work_with_todays_library(tmp_path):
    with PrintShop(tmp_path, jams=True) as shop:
        shop.run(TODAY, "caller.py")
