"""The LangChain example, before and after its move, on the same agents and the same model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import clean_environment

EXAMPLE = Path(__file__).parents[2] / "examples" / "langchain_supervisor"
GOAL = "Find a flight to Lisbon, find a hotel there, and tell me the weather"
FOUND = {
    "flights": {"airline": "Swift Air", "fare_eur": 129.0},
    "hotels": {"hotel": "Harbour Inn", "night_eur": 88.0},
    "weather": {"sky": "clear", "high_celsius": 23.0},
}


def think(request):
    """Calls the agent's tools, and then answers with what they returned."""
    tools = {tool["function"]["name"]: tool["function"] for tool in request["tools"]}
    returned = [json.loads(m["content"]) for m in request["messages"] if m["role"] == "tool"]
    if tools.keys() == FOUND.keys():
        calls = [(name, {"request": GOAL}) for name in tools]
        return json.dumps(returned) if returned else Reply(tool_calls=calls)
    look_up, answer = tools
    if not returned:
        return Reply(tool_calls=[(look_up, {"city": "Lisbon"})])
    fields = list(tools[answer]["parameters"]["properties"])
    [found] = returned
    if found.keys() != set(fields):
        found = dict(zip(fields, min(found.items(), key=lambda offer: offer[1]), strict=True))
    return Reply(tool_calls=[(answer, found)])


@pytest.fixture
def model():
    with ScriptedModel(then=think) as running:
        yield running


def python(*arguments, model, folder):
    env = clean_environment(
        CARDMESH_HOME=str(folder),
        AGENT_MODEL=model.name,
        OPENAI_BASE_URL=model.base_url,
        OPENAI_API_KEY="scripted",
    )
    command = [sys.executable, *arguments]
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def test_the_original_script_asks_its_three_agents(model, tmp_path):
    answer = python(EXAMPLE / "supervisor.py", GOAL, model=model, folder=tmp_path)
    assert (answer, len(model.requests)) == (list(FOUND.values()), 8)


def test_the_mesh_gets_the_same_results_from_the_same_agents(model, tmp_path):
    arguments = ["-m", "cardmesh", "run", "trips", GOAL, "-f", EXAMPLE / "mesh.yaml", "--json"]
    run = python(*arguments, model=model, folder=tmp_path)
    assert {t["assignee"]: json.loads(t["result"]["data_json"]) for t in run["tasks"]} == FOUND
    assert all(figure in run["report"]["markdown"] for figure in ("129", "88", "23"))
    assert run["usage"]["model_calls"] == len(model.requests) == 6
