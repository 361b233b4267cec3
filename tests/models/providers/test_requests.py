"""What reaches each provider, through its real LangChain package, and what comes back."""

import asyncio
import json
import threading
from datetime import date, time
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field

from cardmesh import Invalid
from cardmesh.models import ModelRejected
from cardmesh.models.prompts import Prompt, ToolCall
from tests.models.providers.standins import (
    Anthropic,
    Azure,
    Bedrock,
    Google,
    Ollama,
    OpenAI,
    Refuse,
    Responses,
    Say,
)

OPENAI = [OpenAI, Responses, Azure]
STRICT = [*OPENAI, Anthropic, Bedrock]
HI = [{"role": "user", "content": "hi"}]


def on(*kinds):
    return pytest.mark.parametrize("server", kinds, indirect=True)


class Span(BaseModel):
    first_day: date = Field(description="Where it starts")
    last_day: date | None = None


class Sales(BaseModel):
    period: Span
    against: Span | None = None
    unit: Literal["kg", "lb"] = "kg"
    rows: int = 17


class Limited(BaseModel):
    top: int = Field(ge=3, le=41)
    pair: tuple[int, str]
    anything: Any = None


class Free(BaseModel):
    labels: dict[str, Any]


class Tree(BaseModel):
    leaf_name: str
    children: list["Tree"] = []


class Patch(BaseModel):
    limit: int | None = 10


class Alarm(BaseModel):
    at: time


def tool(name, schema):
    schema = schema if isinstance(schema, dict) else schema.model_json_schema()
    return {"name": name, "description": f"Does {name}.", "parameters": schema}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


EITHER = {"anyOf": [record(by_id={"type": "integer"}), record(by_name={"type": "string"})]}
TOOLS = [
    tool("sales", Sales),
    tool("nothing", {"type": "object", "properties": {}}),
    tool("limited", Limited),
    tool("free", Free),
    tool("open", {"type": "object"}),
    tool("tree", Tree),
    tool("patch", Patch),
    tool("alarm", Alarm),
    tool("either", EITHER),
]
MOVE = record(
    move={
        "anyOf": [
            record(kind={"const": "ask"}, note={"type": ["string", "null"]}),
            record(kind={"const": "run"}, note={"type": "string"}) | {"required": ["kind"]},
        ]
    }
)


async def send(model, messages=HI, **parts):
    async def write(model, room):
        return Prompt(messages, **parts)

    return await model.complete(write)


async def decide(model):
    async def write(model, room):
        return Prompt(HI, tools=TOOLS[:1] if await model.calls_tools() else ())

    return await model.complete(write)


async def test_the_model_sees_all_of_every_tool_and_its_calls_come_back(server):
    calls = [("sales", {"period": {"first_day": "2026-01-01"}}), ("free", {"labels": {"aB": None}})]
    before = json.dumps(TOOLS)
    reply = await send(server.model(Say(calls=calls)), tools=TOOLS)

    assert reply.calls == [ToolCall(*call) for call in calls]
    assert (server.broken, len(server.requests), json.dumps(TOOLS)) == ([], 1, before)
    seen = {each["name"]: json.dumps(each) for each in server.tools(server.requests[0])}
    assert list(seen) == [each["name"] for each in TOOLS]
    for name, words in {
        "sales": ["first_day", "last_day", "Where it starts", "date", "lb", "17"],
        "limited": ["maximum", "41", "prefixItems"],
        "free": ["additionalProperties"],
        "open": ["additionalProperties"],
        "tree": ["leaf_name", "children"],
        "either": ["by_id", "by_name"],
    }.items():
        assert [word for word in words if word not in seen[name]] == []
    assert "$ref" not in seen["sales"]


async def test_earlier_calls_and_their_results_are_sent(server):
    calls = [{"id": f"call_{n}", "name": "sales", "args": {"rows": 7700 + n}} for n in (1, 2)]
    messages = [
        {"role": "system", "content": "Be brief."},
        *HI,
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "content": '{"total": 8801}', "tool_call_id": "call_1"},
        {"role": "tool", "content": "8802", "tool_call_id": "call_2"},
    ]
    reply = await send(server.model(Say("done")), messages, tools=TOOLS[:1])

    assert (reply.text, server.broken) == ("done", [])
    sent = json.dumps(server.requests[0])
    assert all(word in sent for word in ("Be brief.", "7701", "7702", "8801", "8802"))


@on(*STRICT)
async def test_only_tools_that_keep_their_meaning_are_strict(server):
    await send(server.model(), tools=TOOLS)
    strict = [each["name"] for each in server.tools(server.requests[0]) if each.get("strict")]
    assert strict == (["nothing"] if type(server) in OPENAI else ["sales", "nothing", "patch"])


@on(*OPENAI)
async def test_the_nulls_of_strict_mode_do_not_come_back(server):
    period = {"first_day": "2026-01-01", "last_day": None}
    given = {"period": period, "against": None, "unit": None, "rows": 0}
    reply = await send(server.model(Say(json.dumps(given))), schema=Sales.model_json_schema())
    assert json.loads(reply.text) == {"period": {"first_day": "2026-01-01"}, "rows": 0}


@pytest.mark.parametrize(("kind", "left"), [("run", {}), ("ask", {"note": None})])
async def test_a_null_is_kept_in_the_option_that_means_it(openai, kind, left):
    model = openai.model(Say(json.dumps({"move": {"kind": kind, "note": None}})))
    reply = await send(model, schema=MOVE)
    assert json.loads(reply.text) == {"move": {"kind": kind, **left}}


@on(Anthropic)
async def test_more_tools_than_strict_mode_allows_are_sent_without_it(server):
    await send(
        server.model(), tools=[tool(f"t{n}", record(a={"type": "string"})) for n in range(21)]
    )
    assert (server.broken, len(server.tools(server.requests[0]))) == ([], 21)


@on(Ollama)
async def test_text_that_looks_like_json_stays_text(server):
    model = server.model(Say(calls=[("save", {"text": '{"a":1}'})]))
    reply = await send(model, tools=[tool("save", record(text={"type": "string"}))])
    assert reply.calls[0].arguments == {"text": '{"a":1}'}


async def test_a_schema_is_sent_in_the_providers_own_mode(server):
    answer = {"move": {"kind": "run"}}
    model = server.model(Say(json.dumps(answer)))
    assert json.loads((await send(model, schema=MOVE)).text) == answer
    await send(model, schema=Free.model_json_schema())

    choice, free = map(server.schema, server.requests)
    assert server.broken == [] and '"ask"' in json.dumps(choice)
    if isinstance(server, Anthropic):  # Its only mode would allow nothing but {}.
        assert free is None
    else:
        assert free["properties"]["labels"]["additionalProperties"] is True


async def test_no_temperature_is_sent_unless_one_is_set(server):
    await server.model().ask("hi")
    await server.model(temperature=0).ask("hi")
    assert ["temperature" in json.dumps(request) for request in server.requests] == [False, True]


@pytest.mark.parametrize(
    ("server", "cut_off", "withheld"),
    [
        (OpenAI, ["length"], ["content_filter", "refusal"]),
        (Azure, ["length"], ["content_filter", "refusal"]),
        (Responses, ["max_output_tokens"], ["content_filter", "refusal"]),
        (Anthropic, ["max_tokens", "model_context_window_exceeded"], ["refusal"]),
        (Bedrock, ["max_tokens"], ["guardrail_intervened", "content_filtered"]),
        (Google, ["MAX_TOKENS"], ["SAFETY", "RECITATION", "PROHIBITED_CONTENT", "blocked"]),
        (Ollama, ["length"], []),
    ],
    indirect=["server"],
)
async def test_cut_off_filtered_and_refused_answers_are_not_answers(server, cut_off, withheld):
    model = server.model(*(Say("The total is", ending=ending) for ending in cut_off + withheld))
    for reason in ["cut off"] * len(cut_off) + ["refused or filtered"] * len(withheld):
        with pytest.raises(Invalid, match=reason):
            await model.ask("hi")
    assert len(server.requests) == len(cut_off + withheld)


@pytest.mark.parametrize(
    ("server", "say"),
    [
        (Google, Say("call sales", ending="MALFORMED_FUNCTION_CALL")),
        (Bedrock, Say("call sales", ending="malformed_tool_use")),
        (OpenAI, Say(calls=[("sales", [1])])),
        (Responses, Say(calls=[("sales", [1])])),
    ],
    indirect=["server"],
)
async def test_a_malformed_tool_call_is_not_an_answer(server, say):
    with pytest.raises(Invalid, match=r"malformed|not a JSON object"):
        await send(server.model(say), tools=TOOLS[:1])


async def test_a_server_without_strict_mode_still_gets_the_schema(openai):
    model = openai.model(lambda r: Refuse(422) if openai.format(r).get("strict") else Say("{}"))
    for _ in range(2):
        await send(model, schema=MOVE)
    assert [openai.format(r).get("strict") for r in openai.requests] == [True, None, None]


async def test_a_server_that_refuses_schemas_is_asked_without_one_from_then_on(server):
    model = server.model(lambda request: Refuse(400) if server.schema(request) else Say("{}"))
    await send(model, schema=MOVE)
    server.requests.clear()
    assert (await send(model, schema=MOVE)).text == "{}"
    assert len(server.requests) == 1


async def test_calls_that_are_refused_together_all_fall_back(openai):
    together = threading.Barrier(6)

    def answer(request):
        if not openai.schema(request):
            return Say("{}")
        together.wait(30)
        return Refuse(400)

    model = openai.model(answer)
    replies = await asyncio.gather(
        *(send(model, schema=Free.model_json_schema()) for _ in range(6))
    )
    assert [reply.text for reply in replies] == ["{}"] * 6


async def test_another_fault_costs_neither_schemas_nor_tools(openai):
    model = openai.model(Refuse(400, "missing information about the format"))
    for call in (send(model, schema=MOVE), decide(model)):
        with pytest.raises(ModelRejected, match="missing information"):
            await call
    openai.script = [Say("{}")]
    await send(model, schema=MOVE)
    assert openai.format(openai.requests[-1])["strict"] and await model.calls_tools()


async def test_one_refused_schema_does_not_cost_the_others_theirs(openai):
    model = openai.model(Say("{}"))
    free = Free.model_json_schema()
    for schema in (free, EITHER, free):
        await send(model, schema=schema)
    assert [openai.schema(request) for request in openai.requests] == [free, EITHER, None, free]


async def test_a_server_that_takes_no_tools_gets_a_prompt_written_without_them(server):
    model = server.model(lambda request: Refuse(400) if server.tools(request) else Say("plain"))
    assert (await decide(model)).text == "plain"
    assert not await model.calls_tools()


async def test_one_refused_tool_is_an_error_and_does_not_turn_tools_off(openai):
    model = openai.model(lambda request: Refuse(400) if "sales" in str(request) else Say("OK"))
    with pytest.raises(ModelRejected, match="`calls_tools: false`"):
        await decide(model)
    assert await model.calls_tools()


async def test_a_set_calls_tools_is_not_overruled(openai):
    model = openai.model(lambda r: Refuse(400) if openai.tools(r) else Say("OK"), calls_tools=True)
    with pytest.raises(ModelRejected):
        await decide(model)


@on(Azure)
async def test_azure_takes_the_address_of_a_deployment_too(server):
    model = server.model(base_url=f"{server.url}/openai/deployments/gpt-4o-mini")
    assert await model.ask("hi") == "ok"
