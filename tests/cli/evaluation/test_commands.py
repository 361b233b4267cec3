"""`eval` and `replay`, through the real command."""

import json

import pytest

from cardmesh.testing import ScriptedModel
from tests.cli.conftest import Project

CASES = """
- {goal: double 21, skills: [double], facts: {double/amount: 42}}
- {goal: double the amount, workers: desk, edges: []}
- {goal: 今天天气怎么样, workers: []}
- {id: wrong fact, goal: double 4, facts: {desk.double/amount: 9}}
- {id: wrong skill, goal: double 4, skill: desk.pay}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    made = Project(tmp_path_factory.mktemp("evaluation"))
    yield made
    made.close()


@pytest.fixture(scope="module")
def evaluated(project):
    (project.folder / "cases.yaml").write_text(CASES, encoding="utf-8")
    return project.json("eval", "office", "cases.yaml", "--threshold", "61%", status=1)


def test_only_cases_with_facts_run_and_each_failure_says_why(evaluated):
    results = evaluated["results"]
    assert (evaluated["accuracy"], evaluated["model_calls"]) == (0.6, 0)
    assert [bool(each["request_id"]) for each in results] == [True, False, False, True, False]
    assert {each["id"]: each["problems"] for each in results if not each["passed"]} == {
        "wrong fact": ["desk.double/amount is 8, not 9"],
        "wrong skill": ["missing desk.pay", "unexpected desk.double"],
    }


def test_a_replay_gives_the_stored_report_and_a_rewrite_starts_no_worker(project, evaluated):
    request_id = evaluated["results"][0]["request_id"]
    assert "42" in project("replay", request_id).stdout
    (project.folder / "prompt.md").write_text("Write like a pirate.", encoding="utf-16")
    seen = []

    def write(request):
        seen.extend(project.services().values())
        return "It came to 999."

    with ScriptedModel(then=write) as model:
        flags = ("--prompt", "prompt.md", "--model", model.name)
        env = {"CARDMESH_MODEL_BASE_URL": model.base_url}
        replayed = project.json("replay", request_id, *flags, env=env)
    assert "pirate" in json.dumps(model.requests[0])
    assert replayed["differences"] == [] and "42" in replayed["run"]["report"]["markdown"]
    assert seen and not any("desk.py" in command for command in seen)
    assert project.services() == {}
