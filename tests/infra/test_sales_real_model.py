"""The sales demo under a small real model, whose plans and prose are mostly wrong."""

import pytest
from pptx import Presentation

from tests.teams.sales.pipeline import run_command


@pytest.mark.timeout(600)
def test_the_demo_makes_the_right_deck_under_the_test_model(ollama, tmp_path):
    model = {"CARDMESH_MODEL": f"ollama:{ollama.model}", "CARDMESH_MODEL_BASE_URL": ollama.base_url}
    run = run_command(tmp_path, "demo", "sales", "--out", "out", model=model)
    assert run["usage"]["model_calls"] > 0
    [deck] = (tmp_path / "out").rglob("*.pptx")
    assert "饮料、家电、生鲜" in Presentation(deck).slides[1].shapes.title.text
