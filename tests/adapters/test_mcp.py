"""The MCP adapter, against a server on the official SDK, over both transports."""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import contextmanager
from functools import partial

import pytest
import pytest_asyncio

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from tests.adapters import stockroom
from tests.adapters.driving import cardmesh_in, driven
from tests.infra.components.process import ServerProcess, free_ports
from tests.mesh import until

COMMAND = [sys.executable, stockroom.__file__]
TOOLS = {
    "count": {"examples": ["how many boxes are on shelf 3"]},
    "order": {"approval": True},
    "photograph": {"side_effects": True},
    "process": None,
    "audit": None,
}
module_loop = pytest.mark.asyncio(loop_scope="module")


@contextmanager
def over_http(folder):
    [port] = free_ports(1)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    options = {"log": folder / "http.log", "cwd": folder, "stop_signal": signal.SIGKILL}
    with ServerProcess([*COMMAND, str(port)], ready=listening, **options) as server:
        yield server, {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Key": "open\n"}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stockroom")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["stdio", "http"])
async def worker(request, folder):
    (folder / "stockroom.log").write_text("")
    if request.param == "stdio":
        async with driven(folder, mcp={"command": COMMAND, "tools": TOOLS}) as running:
            running.bring_back = lambda: None
            yield running
        return
    with over_http(folder) as (server, where):
        async with driven(folder, mcp={**where, "tools": TOOLS}) as running:
            running.bring_back = lambda: (server.stop(), server.start())
            yield running


def notes(folder):
    return (folder / "stockroom.log").read_text().splitlines()


@module_loop
async def test_only_allowed_tools_are_skills_and_keep_their_schemas(worker, folder):
    assert worker.skills.keys() == TOOLS.keys()
    [tool] = [tool for tool in await stockroom.server.list_tools() if tool.name == "count"]
    skill = worker.skills["count"]
    assert json.loads(skill.input_schema_json) == tool.input_schema
    assert json.loads(skill.output_schema_json) == tool.output_schema
    assert (skill.description, skill.examples) == (tool.description, TOOLS["count"]["examples"])
    assert (await worker("burn")).error.code == "UNKNOWN_SKILL"
    assert "burnt" not in notes(folder)


@module_loop
async def test_a_tool_has_side_effects_unless_it_is_declared_read_only(worker):
    assert {n for n, skill in worker.skills.items() if skill.side_effects} == {
        "order",
        "photograph",
    }
    assert {n for n, skill in worker.skills.items() if skill.approval} == {"order"}


@module_loop
async def test_input_is_given_or_read_from_words_or_asked_for(worker):
    assert await worker.data("count", {"shelf": 2}) == {"shelf": 2, "count": 12}
    assert await worker.data("count", goal="count shelf 7") == {"shelf": 7, "count": 42}
    assert (await worker("count", goal="count them")).question.field == "shelf"
    assert (await worker("count", {"shelf": "top"})).error.code == "INVALID_INPUT"


@module_loop
async def test_a_tools_error_is_a_failure_that_is_not_retried(worker):
    error = (await worker("count", {"shelf": 100})).error
    assert (error.code, error.retryable) == ("TOOL_ERROR", False)
    assert "there is no shelf 100" in error.message


@module_loop
async def test_images_become_artifacts(worker):
    result = await worker("photograph")
    assert json.loads(result.data_json) == {"text": "货架"}
    assert worker.saved(result) == {"photograph.png": b"left", "photograph-2.png": b"right"}


@module_loop
async def test_progress_comes_back_and_cancellation_goes_on(worker, folder):
    attempt = asyncio.create_task(worker("audit"))
    await until(lambda: pb.Progress(message="auditing", fraction=0.25) in worker.progress)
    attempt.cancel()
    await until(lambda: "audit stopped" in notes(folder))


@module_loop
async def test_a_server_that_died_while_idle_is_reconnected_before_a_side_effect(worker, folder):
    pid = (await worker.data("process"))["pid"]
    os.kill(pid, signal.SIGKILL)
    await asyncio.to_thread(worker.bring_back)
    assert await worker.data("order", {"boxes": 5}) == {"result": "ordered"}
    assert notes(folder).count("ordered 5") == 1


@module_loop
async def test_a_side_effect_that_the_server_died_in_is_not_repeated(worker, folder):
    assert (await worker("order", {"boxes": 13})).error.code == "OUTCOME_UNKNOWN"
    await asyncio.to_thread(worker.bring_back)
    assert (await worker.data("count", {"shelf": 1}))["count"] == 6
    assert notes(folder).count("ordered 13") == 1


async def test_a_server_that_stays_down_was_sent_nothing_and_may_be_retried(tmp_path):
    with over_http(tmp_path) as (server, where):
        async with driven(tmp_path, mcp={**where, "tools": TOOLS}) as worker:
            assert (await worker.data("process"))["key"] == "open"
            server.stop()
            error = (await worker("order", {"boxes": 1})).error
    assert (error.code, error.retryable) == ("UNAVAILABLE", True)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (COMMAND, "no tool 'cuont'; did you mean 'count'"),
        (["./no-such-program"], "no-such-program.*check its `command`"),
        ([sys.executable, "-c", "pass"], "does not answer.*check its `command`"),
    ],
)
async def test_a_wrong_entry_stops_the_worker_and_says_why(command, complaint, tmp_path):
    with pytest.raises(CardmeshError, match=complaint):
        async with driven(tmp_path, mcp={"command": command, "tools": ["cuont"]}):
            pass


def test_a_mesh_file_alone_makes_the_server_a_worker_that_sees_only_its_own_env(tmp_path):
    entry = {"mcp": {"command": COMMAND, "tools": TOOLS}, "env": {"OWN": "yes"}}
    mesh = {"workers": {"stock": entry}, "teams": {"shop": {}}}
    (tmp_path / "mesh.yaml").write_text(json.dumps(mesh))

    cardmesh = partial(cardmesh_in, tmp_path, OTHER_KEY="private")
    run = cardmesh("run", "shop", "How many boxes are on shelf 7?", "--json")
    assert json.loads(run["tasks"][0]["result"]["data_json"]) == {"shelf": 7, "count": 42}
    assert "42" in run["report"]["markdown"]
    seen = cardmesh("call", "stock", "process")["env"]
    assert seen["OWN"] == "yes" and "OTHER_KEY" not in seen
