"""ListRuns' filters on PostgreSQL, where commits take their own statements."""

import pytest

from tests.mesh import Mesh
from tests.supervisor.api.test_finding import assert_runs_are_found
from tests.supervisor.store.test_search import assert_released_runs_are_found

from .components.releases import RELEASES


async def test_runs_are_found_on_postgresql(tmp_path, database_url):
    with Mesh(tmp_path, database=database_url) as mesh:
        await assert_runs_are_found(mesh)


@pytest.mark.parametrize("version", RELEASES)
async def test_a_releases_runs_are_found_on_postgresql(database_url, version):
    await assert_released_runs_are_found(version, database_url)
