"""The coach's demo under a real model that is too small for the job."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.timeout(600)
def test_the_demo_finishes_under_the_test_model(ollama, tmp_path):
    env = os.environ | {
        "CARDMESH_HOME": str(tmp_path),
        "CARDMESH_MODEL": f"ollama:{ollama.model}",
        "CARDMESH_MODEL_BASE_URL": ollama.base_url,
    }
    command = [Path(sys.executable).with_name("cardmesh"), "demo", "coach", "--json"]
    run = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False).stdout)
    assert run["state"] in ("RUN_STATE_SUCCEEDED", "RUN_STATE_DEGRADED")
    assert int(run["usage"]["model_calls"]) > 0
    for words in ("SAMPLE DATA", "VO2max", "Clamshells", "Monday", "Sunday"):
        assert words in run["report"]["markdown"]
