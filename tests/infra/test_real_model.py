"""Every shipped team, under a real model whose plans and prose are mostly wrong."""

import json

import pytest
import yaml

from tests.infra.conftest import CHECKOUT
from tests.live.demos import EXPECTED, check_demo
from tests.mesh import clean_environment

# The model rambles until it is stopped, at a few words a second. These keep the test to minutes.
SHORT = {"temperature": 0, "context_tokens": 3072, "num_predict": 160, "timeout_seconds": 600}
CALLS = {"variety": 7, "sales": 2, "coach": 2, "concierge": 2}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("team", EXPECTED)
def test_the_demo_ends_with_the_right_figures_and_none_invented(team, ollama, tmp_path):
    mesh = yaml.safe_load((CHECKOUT / "services/workers" / team / "mesh.yaml").read_text("utf-8"))
    model = {"name": f"ollama:{ollama.model}", "base_url": ollama.base_url, **SHORT}
    mesh["models"] = {"default": model}
    mesh["teams"][team]["budget"] = {"max_model_calls": CALLS[team]}
    (tmp_path / "mesh.yaml").write_text(json.dumps(mesh, ensure_ascii=False), "utf-8")

    run = check_demo(team, tmp_path, clean_environment(), "-f", "mesh.yaml")

    if team == "variety":
        assert [each["maker"] for each in run["decisions"][:3]] == ["MAKER_MODEL"] * 3
