import pytest

from tests.infra.components.releases import RELEASES

from .stored_format import restore
from .upgrading import assert_opens_whole_and_finishes


@pytest.mark.parametrize("version", RELEASES)
def test_a_releases_sqlite_sample_opens_whole_and_its_runs_finish(tmp_path, version):
    url = f"sqlite:///{tmp_path / 'runs.sqlite'}"
    assert_opens_whole_and_finishes(tmp_path, url, restore(version, url))
