"""Agents of other frameworks as workers."""

import runpy

import pytest

from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import CHECKOUT


@pytest.mark.parametrize("name", ["pydantic_ai_worker.py", "openai_agents_worker.py"])
async def test_the_agent_has_its_history_streams_and_is_counted(name, mesh, monkeypatch):
    look_up = Reply(tool_calls=[("temperature", {"city": "Lisbon"})])
    with ScriptedModel("Which city?", look_up, Reply("It is 23 °C.", word_delay=0.1)) as model:
        monkeypatch.setenv("AGENT_MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "scripted")
        worker = runpy.run_path(f"{CHECKOUT}/examples/frameworks/{name}")["worker"]
        async with mesh.team(worker) as client:
            first = await client.run("team", "How warm is it?", conversation_id=name)
            stream = client.stream("team", "Lisbon", conversation_id=name)
            pieces = [piece async for piece in stream]
    said = [message["content"] for message in model.requests[1]["messages"][1:]]
    assert said == ["How warm is it?", "Which city?", "Lisbon"]
    assert len(pieces) > 1 and "".join(pieces) == stream.run.report.markdown == "It is 23 °C."
    assert stream.run.usage.model_calls == 2
    assert first.usage.input_tokens + stream.run.usage.input_tokens == model.input_tokens
