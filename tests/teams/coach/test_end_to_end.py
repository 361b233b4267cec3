"""The team through the `cardmesh` command, with every service in a process of its own."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cardmesh.testing import Reply
from tests.mesh import clean_environment, free_address
from tests.teams.running import ModelledTeam, Team

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"


@pytest.fixture
def shell(tmp_path):
    """What `subprocess` needs to run commands in an empty folder, with no model."""
    env = clean_environment()
    env["CARDMESH_HOME"] = str(tmp_path / "home")
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    (tmp_path / "project").mkdir()
    return {"cwd": tmp_path / "project", "env": env, "text": True, "stdin": subprocess.DEVNULL}


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    with ModelledTeam(tmp_path_factory.mktemp("coach")).up("coach") as running:
        yield running


def output(command, shell):
    return subprocess.run(shlex.split(command), stdout=subprocess.PIPE, check=False, **shell).stdout


def test_the_demo_answers_with_vo2max_exercises_and_a_week(tmp_path):
    run = Team(tmp_path)("demo", "coach")
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    tasks = {task["assignee"]: task for task in run["tasks"]}
    assert tasks.keys() == {"data_agent", "health_agent", "coach_agent"}
    data, health = tasks["data_agent"], tasks["health_agent"]
    assert not data.get("depends_on") and not health.get("depends_on")
    vo2max = json.loads(data["result"]["data_json"])["vo2max"]
    for words in ("SAMPLE DATA", f"{vo2max:g}", "Clamshells", "Monday", "Sunday", "Easy run"):
        assert words in run["report"]["markdown"]


def test_nothing_that_a_lying_model_says_reaches_the_user(modelled):
    lie = "Take ibuprofen and race on Sunday. Your VO2max is 77.7. [health/it-band]"

    skills = ("data_agent.review_runs", "health_agent.advise_on_pain", "coach_agent.plan_next_week")

    def reply(request):
        if request.get("tools") and request["messages"][-1]["role"] != "tool":
            return Reply(tool_calls=[("search", {"query": "outer knee"})])
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        return dict.fromkeys(schema["properties"], lie) if schema else lie

    with modelled.script(Reply(tasks=[(key, {}) for key in skills]), then=reply) as requests:
        report = modelled("demo", "coach")["report"]["markdown"]
    assert any(request.get("tools") for request in requests[1:])
    assert "Clamshells" in report and "Sunday" in report
    assert "ibuprofen" not in report and "77.7" not in report


def test_the_tutorial_adds_a_worker_to_the_running_team(shell):
    blocks = re.findall(r"```\w+\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL)
    start, worker, line, ask, expected, ask_both = blocks
    init, up = start.splitlines()
    output(init, shell)
    listen = f"--listen={free_address()}"  # The default port may be in use.
    with subprocess.Popen([*shlex.split(up), listen], stderr=subprocess.PIPE, **shell) as mesh:
        try:
            assert any("The mesh is up" in said for said in mesh.stderr)
            (shell["cwd"] / "nutrition.py").write_text(worker, "utf-8")
            file = shell["cwd"] / "mesh.yaml"
            text = file.read_text("utf-8").replace("workers:\n", f"workers:\n{line}", 1)
            file.write_text(text, "utf-8")
            give_up = time.monotonic() + 60
            while expected not in (report := output(ask, shell)):
                assert time.monotonic() < give_up, report
            report = output(ask_both, shell)
            assert expected in report and "Monday" in report
            assert mesh.poll() is None
        finally:
            mesh.terminate()


def test_a_red_flag_is_answered_even_if_the_router_picks_nobody(modelled):
    with modelled.script(then="All is well."):
        run = modelled("run", "coach", "Funny thing at the bakery, I blacked out")
    assert "Stop and seek care" in run["report"]["markdown"]
