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
    for words in ("Sample data", f"{vo2max:g}", "Clamshells", "Monday", "Sunday", "Easy run"):
        assert words in run["report"]["markdown"]


def test_a_follow_up_to_a_question_that_was_read_in_part_is_degraded_too(tmp_path):
    with Team(tmp_path).up("coach") as team:
        for goal in ("How far did I run in the rain last month?", "and cycling?"):
            run = team("run", "coach", goal, "--conversation=rain")
    assert run["state"] == "RUN_STATE_DEGRADED"
    assert "“rain”" in run["report"]["markdown"].partition("\n## ")[0]


def test_the_answer_is_the_writers_with_its_advice_and_without_invented_figures(modelled, tmp_path):
    file = tmp_path / "runs.csv"
    file.write_text("Activity Type,Date,Distance,Time\nRunning,2026-03-08,18.33,01:44:49\n")
    decision = Reply(tasks=[("data_agent.query_activities", {"find": "longest"})])
    answer = "Your longest run was 18.33 km. Rest well after a run like that."

    with modelled.script(decision, f"{answer}\n{{evidence: none}}"):
        run = modelled("run", "coach", "My longest run?", f"--file=activities={file}")
    assert run["report"]["markdown"].strip() == answer

    with modelled.script(decision, then="Your longest run was 77.7 km."):
        report = modelled("run", "coach", "My longest run?")["report"]["markdown"]
    assert "18.33" in report.partition("\n## ")[0] and "77.7" not in report


def test_a_model_is_offered_only_flat_inputs(modelled):
    with modelled.script("Hello!") as requests:
        modelled("run", "coach", "Hello")
    tools = [tool["function"] for tool in requests[0]["tools"]]
    inputs = {name: of for tool in tools for name, of in tool["parameters"]["properties"].items()}
    assert {"first_day", "find", "race_date"} <= inputs.keys()
    assert '"object"' not in json.dumps(inputs)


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
