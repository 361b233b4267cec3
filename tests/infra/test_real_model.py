"""Every shipped team, under a real model whose prose is mostly wrong."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.infra.conftest import CHECKOUT
from tests.live.demos import EXPECTED, check_demo, run_demo
from tests.mesh import clean_environment

# The model rambles until it is stopped, at a few words a second. These keep the test to minutes.
SHORT = {"temperature": 0, "context_tokens": 3072, "num_predict": 160, "timeout_seconds": 600}


def write_mesh(team, roles, calls, ollama, folder):
    mesh = yaml.safe_load((CHECKOUT / "services/workers" / team / "mesh.yaml").read_text("utf-8"))
    model = {"name": f"ollama:{ollama.model}", "base_url": ollama.base_url, **SHORT}
    mesh["models"] = dict.fromkeys(roles, model)
    mesh["teams"][team]["budget"] = {"max_model_calls": calls}
    (folder / "mesh.yaml").write_text(json.dumps(mesh, ensure_ascii=False), "utf-8")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("team", EXPECTED)
def test_the_demo_ends_with_the_right_figures_and_none_invented(team, ollama, tmp_path):
    # What a model decides or fills in is what runs, so this one is left only the writing.
    roles = ["reporter"] if team == "variety" else ["reporter", "worker"]
    write_mesh(team, roles, 1, ollama, tmp_path)
    check_demo(team, tmp_path, clean_environment(), "-f", "mesh.yaml")


@pytest.mark.timeout(900)
def test_a_model_that_calls_no_tools_is_held_to_json_and_the_teams_skills(ollama, tmp_path):
    write_mesh("variety", ["router"], 1, ollama, tmp_path)
    run = run_demo("variety", tmp_path, clean_environment(), "-f", "mesh.yaml")
    assert run["state"] != "RUN_STATE_FAILED", run["error"]

    show = [sys.executable, "-m", "cardmesh", "show", run["request_id"], "--prompts"]
    env = clean_environment(CARDMESH_HOME=str(tmp_path / "home"))
    calls = subprocess.check_output(show, cwd=tmp_path, env=env, text=True)
    # The prompt's own examples have no skill of this team, and no `answer` that is not a greeting.
    assert re.search(r'"skill":\s*"(field_inv|dus_exam|checklist_)|"answer":\s*"(?!Hello)', calls)
