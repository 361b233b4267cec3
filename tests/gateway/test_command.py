import asyncio
import re
import socket
import subprocess
import sys

import httpx
import pytest

from cardmesh.cli.commands import gateway as command
from cardmesh.cli.local import shipped
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError
from cardmesh.services.gateway.app import CONSOLE
from cardmesh.services.gateway.server import serve
from tests.mesh import free_address

from .test_api import refusal, start


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDMESH_HOME", str(tmp_path))
    monkeypatch.delenv("CARDMESH_INSECURE", raising=False)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(shipped, "missing_libraries", lambda extra: ["fastapi"])
    with pytest.raises(CardmeshError, match=r"needs fastapi.*'\.\[gateway\]'"):
        command.gateway()


async def test_an_open_supervisor_is_not_exposed_beyond_loopback(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    with pytest.raises(CardmeshError, match="require_keys"):
        async with serve(None, "0.0.0.0:0", "127.0.0.1:1"):
            pass


async def test_an_absent_supervisor_is_a_503_worth_retrying():
    async with (
        serve(None, "127.0.0.1:0", free_address()) as address,
        httpx.AsyncClient(trust_env=False, timeout=90) as http,
    ):
        response = await http.get(f"http://{address}/v1/usage")
    assert refusal(response) == (503, "UNAVAILABLE")
    assert response.headers["retry-after"] == "1"


def test_the_gateway_starts_without_importing_the_protocols_sdks():
    code = "import sys, cardmesh.services.gateway.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fastapi" in loaded and not {"mcp", "a2a", "openai"} & set(loaded)


async def test_a_protocol_whose_extra_is_missing_names_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "cardmesh.services.gateway.protocols.mcp", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    async with (
        serve(None, "127.0.0.1:0", free_address()) as address,
        httpx.AsyncClient(trust_env=False, timeout=90) as http,
    ):
        response = await http.post(f"http://{address}/mcp", json={})
    assert refusal(response) == (501, "UNIMPLEMENTED") and "'.[mcp]'" in response.text


async def test_stopping_ends_streams_cleanly_without_waiting_for_their_runs(
    http, worker, keyed_mesh, monkeypatch
):
    monkeypatch.setenv("CARDMESH_DRAIN_SECONDS", "3600")
    await start(http, request_id="for-days", approve_plan=True)
    async with serve(None, "127.0.0.1:0", keyed_mesh.supervisor.address) as address:
        request = http.build_request("GET", f"http://{address}/v1/runs/for-days/events")
        reading = asyncio.create_task((await http.send(request, stream=True)).aread())
    assert b"event: finished" not in await reading


async def test_the_shipped_teams_get_a_console_unasked_and_can_do_without(gateway, monkeypatch):
    monkeypatch.setattr(command, "_listen", lambda mesh: gateway.address)
    async with command.beside(MeshFile(shipped.write_combined()), free_address()) as line:
        assert line.startswith(f"There is no console: cannot listen on {gateway.address}")


def test_the_console_has_every_word_in_both_languages():
    en, zh = (
        set(re.findall(r'^  "?([\w.]+)"?:\s', path.read_text("utf-8"), re.MULTILINE))
        for path in sorted(CONSOLE.glob("scripts/words/*.js"))
    )
    scripts = "".join(path.read_text("utf-8") for path in CONSOLE.glob("scripts/**/*.js"))
    used = set(re.findall(r'\bt\("(\w+)"', scripts))
    assert used and used <= en == zh
