"""A team as a tool, through the `mcp` client."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from .shop import approve, guarded, linked_run, typed

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def connect(gateway, keyed_mesh):
    @asynccontextmanager
    async def connect(**options):
        headers = {"authorization": f"Bearer {keyed_mesh.key}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=90) as http:
            transport = streamable_http_client(f"{gateway.url}/mcp", http_client=http)
            async with Client(transport, **options) as client:
                yield client

    return connect


def text(result):
    return result.content[0].text


def run_id(result):
    return result.meta["cardmesh/request_id"]


@both_eras
async def test_a_call_reports_progress_and_remembers_its_conversation(connect, shop, mode):
    async def on_progress(progress, total, message):
        if message.endswith(("packing", "running")):
            shop.release.set()

    async with connect(mode=mode) as client:
        [tool] = (await client.list_tools()).tools
        arguments = {"goal": "slow", "conversation_id": f"mcp-{mode}", "answer": None}
        result = await client.call_tool(tool.name, arguments, progress_callback=on_progress)
        await client.call_tool(tool.name, arguments | {"goal": "more"})
    assert (text(result), result.is_error) == ("Ordered.", False)
    assert [message.text for message in shop.served[1].history] == ["slow", "Ordered."]


@typed
@both_eras
async def test_a_typed_team_has_its_schemas_and_a_structured_result(connect, shop, mode):
    good, bad = ({"goal": "some", "input": {"count": count}} for count in (3, 0))
    async with connect(mode=mode) as client:
        [tool] = (await client.list_tools()).tools
        assert (await client.call_tool("team", good)).structured_content == {"count": 3}
        refused = await client.call_tool("team", bad)
    assert refused.is_error and "count" in text(refused)
    schema = Draft202012Validator(tool.input_schema)
    assert schema.is_valid(good) and not schema.is_valid(bad)
    assert tool.output_schema["required"] == ["count"]


async def test_questions_are_elicited(connect, shop):
    async def reply(context, params):
        answer = {"Which colour?": "red", "Which size?": "large"}[params.message]
        return types.ElicitResult(action="accept", content={"answer": answer})

    async with connect(elicitation_callback=reply) as client:
        assert text(await client.call_tool("team", {"goal": "ask me"})) == "Ordered red large."


@pytest.mark.parametrize(("action", "state"), [("decline", "FAILED"), ("cancel", "WAITING")])
async def test_a_question_can_be_declined_or_left_open(connect, shop, http, action, state):
    async def reply(context, params):
        return types.ElicitResult(action=action)

    async with connect(elicitation_callback=reply) as client:
        result = await client.call_tool("team", {"goal": "ask me"})
    run = (await http.get(f"/v1/runs/{run_id(result)}")).json()["run"]
    assert (result.is_error, run["state"]) == (True, f"RUN_STATE_{state}")


async def test_a_client_that_cannot_elicit_answers_with_another_call(connect, shop):
    async with connect(mode="legacy") as client:
        result = await client.call_tool("team", {"goal": "ask me"})
        assert (text(result), result.is_error) == ("Which colour?", True)
        assert run_id(result) in result.content[1].text
        for answer in ("red", "large"):
            result = await client.call_tool(
                "team", {"request_id": run_id(result), "answer": answer}
            )
    assert text(result) == "Ordered red large."


@guarded
async def test_no_answer_grants_an_approval(connect, shop, http):
    async with connect() as client:
        held = {"request_id": linked_run(text(await client.call_tool("team", {"goal": "one"})))}
        result = await client.call_tool("team", held | {"answer": "yes"})
        assert result.is_error and shop.served == []
        await approve(http, held["request_id"])
        assert text(await client.call_tool("team", held)) == "Ordered."


@guarded
async def test_opening_an_approvals_page_waits_for_the_person(connect, shop, http):
    opened = asyncio.Queue()

    async def open_page(context, params):
        opened.put_nowait(params.url)
        return types.ElicitResult(action="accept")

    async with connect(elicitation_callback=open_page) as client:
        call = asyncio.create_task(client.call_tool("team", {"goal": "one"}))
        await approve(http, (await opened.get()).rpartition("/")[2])
        assert text(await call) == "Ordered."


@both_eras
async def test_cancelling_a_call_cancels_its_run(connect, shop, mode):
    async with connect(mode=mode) as client:
        call = asyncio.create_task(client.call_tool("team", {"goal": "slow"}))
        await shop.began.wait()
        call.cancel()
        if mode != "legacy":  # The earlier protocol cancels only by closing its connection.
            await shop.stopped.wait()
    await shop.stopped.wait()


async def test_the_run_joins_the_trace_in_meta(connect, shop, http):
    meta = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    async with connect() as client:
        result = await client.call_tool("team", {"goal": "one"}, meta=meta)
    assert (await http.get(f"/v1/runs/{run_id(result)}")).json()["run"]["trace_id"] == "ab" * 16


async def test_errors_name_their_cause(connect, shop, anonymous):
    async with connect() as client:
        with pytest.raises(MCPError, match="no team 'teem'"):
            await client.call_tool("teem", {"goal": "one"})
        for arguments, cause in [
            ({"goal": "fail"}, "the shelf is empty"),
            ({}, "the goal is empty"),
            ({"gaol": "one"}, "gaol"),
            ({"goal": 1}, "goal"),
            ({"answer": "red"}, "request_id"),
            ({"request_id": "none"}, "UNKNOWN_RUN"),
        ]:
            result = await client.call_tool("team", arguments)
            assert result.is_error and cause in text(result)
    refused = await anonymous.post("/mcp", json={})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
