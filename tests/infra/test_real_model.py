"""Every shipped team, under a real model whose plans and prose are mostly wrong."""

import pytest

from tests.live.demos import EXPECTED, check_demo
from tests.mesh import clean_environment


@pytest.mark.timeout(900)
@pytest.mark.parametrize("team", EXPECTED)
def test_the_demo_ends_with_the_right_figures_and_none_invented(team, ollama, tmp_path):
    model = {"CARDMESH_MODEL": f"ollama:{ollama.model}", "CARDMESH_MODEL_BASE_URL": ollama.base_url}
    check_demo(team, tmp_path, clean_environment(**model))
