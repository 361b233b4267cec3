"""Every shipped team, against the model in CARDMESH_MODEL."""

import os

import pytest

from tests.live.demos import EXPECTED, check_demo


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("team", EXPECTED)
def test_the_demo_ends_with_the_right_figures(team, tmp_path):
    check_demo(team, tmp_path, dict(os.environ))
